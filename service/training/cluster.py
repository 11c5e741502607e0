"""Run the jobs of `parallel_map` on a Dask cluster, if the settings name one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from cascade_errors import InvalidError, UnavailableError
from models.numerics.parallel import mapping_with
from service.settings import Settings

_TIMEOUT_SECONDS = 30
_JOBS_PER_THREAD = 3  # how far submitting runs ahead of the results, which bounds the memory in use


@contextmanager
def on_cluster(settings: Settings) -> Iterator[None]:
    """Send the jobs of every `parallel_map` in this context to the cluster. Without a scheduler, do nothing."""
    if not settings.scheduler:
        yield
        return
    try:
        import dask.config
        import distributed
    except ImportError:
        raise InvalidError("needs Dask: install Cascade with its [cluster] extra", "CASCADE_SCHEDULER") from None
    try:
        client = distributed.Client(settings.scheduler, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(str(error), "CASCADE_SCHEDULER") from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client.wait_for_workers(1, _TIMEOUT_SECONDS)
        except TimeoutError:
            raise UnavailableError("the cluster has no worker", "CASCADE_SCHEDULER") from None
        with mapping_with(partial(_map_on_cluster, client)):
            yield


class _Argument:
    """Hides a value from Dask, which would look for tasks inside it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value


class _Sent(NamedTuple):
    """An argument that is on the cluster."""

    value: Any  # kept alive, so that no other object gets its `id`
    future: Any


def _map_on_cluster(client: Any, function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    """Yield `function(*job)` for each job, in order. An argument that consecutive jobs share is sent once."""
    # Each argument is a task, which the scheduler can run again. joblib's Dask backend scatters arguments instead, and
    # so cancels the whole run when the worker that holds one dies.
    most_running = _JOBS_PER_THREAD * sum(client.nthreads().values())
    running: deque[Any] = deque()
    sent: dict[int, _Sent] = {}
    for job in jobs:
        sent = _send_arguments(client, job, sent)
        arguments = [sent[id(value)].future for value in job]
        running.append(client.submit(function, *arguments, pure=False))
        if len(running) > most_running:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _send_arguments(client: Any, job: tuple[Any, ...], previous: dict[int, _Sent]) -> dict[int, _Sent]:
    """Return the job's arguments on the cluster, by their `id`. Those of the previous job are not sent again."""
    sent = {}
    for value in job:
        if id(value) in previous:
            sent[id(value)] = previous[id(value)]
        else:
            future = client.submit(_Argument.get, _Argument(value), pure=False)
            sent[id(value)] = _Sent(value, future)
    return sent
