"""Run blocks of work on threads, on processes or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import joblib

T = TypeVar("T")
Mapper = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]  # like itertools.starmap

_mapper = ContextVar[Mapper | None]("mapper", default=None)


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """Return the start and end of each block of `size` things, out of `count`. There is always at least one block.

    The blocks do not depend on the machine, so neither do the results.
    """
    return [(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def parallel_map(
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], prefer: str | None = "threads", most: int = -1
) -> Iterator[T]:
    """Yield `function(*job)` for each job, in order.

    `prefer` is "threads" or "processes", of which up to `most` run at once (−1 is one for each core), or None to run
    the jobs one by one in this thread. Within `mapping_with`, the jobs go to that mapper whatever the preference.
    """
    mapper = _mapper.get()
    if mapper is not None:
        return mapper(function, jobs)
    if prefer is None:
        return (function(*job) for job in jobs)
    parallel = joblib.Parallel(n_jobs=most, prefer=prefer, return_as="generator", batch_size=1)
    return cast(Iterator[T], parallel(joblib.delayed(function)(*job) for job in jobs))


@contextmanager
def mapping_with(mapper: Mapper | None) -> Iterator[None]:
    """Hand the jobs of every `parallel_map` in this context to the mapper. With None, they stay on this machine."""
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)
