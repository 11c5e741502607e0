"""Spread blocks of work over a Dask cluster, if the settings name one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from cascade_errors import InvalidError, UnavailableError
from models.numerics.parallel import mapping_with
from service.settings import Settings

_PATIENCE = 30  # seconds


@contextmanager
def spreading(settings: Settings) -> Iterator[None]:
    if not settings.scheduler:
        yield
        return
    try:
        import dask.config
        import distributed
    except ImportError:
        raise InvalidError("needs Dask: install Cascade with its [cluster] extra", "CASCADE_SCHEDULER") from None
    try:
        client = distributed.Client(settings.scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(str(error), "CASCADE_SCHEDULER") from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise UnavailableError("the cluster has no worker", "CASCADE_SCHEDULER") from None
        with mapping_with(partial(_spread, client)):
            yield


class _Argument:
    """Hides a value from Dask, which would look for tasks inside it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value


def _spread(client: Any, function: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    """An argument that jobs share is sent once. It is a task, as scattered data dies with its worker."""
    running, sent = deque[Any](), dict[int, tuple[Any, Any]]()
    ahead = 3 * sum(client.nthreads().values())
    for job in jobs:
        sent = {
            id(value): sent.get(id(value)) or (value, client.submit(_Argument.get, _Argument(value), pure=False))
            for value in job
        }
        running.append(client.submit(function, *(sent[id(value)][1] for value in job), pure=False))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
