"""Run blocks of work on threads, on processes or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import joblib

T = TypeVar("T")
Spreader = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]

_spreader = ContextVar[Spreader | None]("spreader", default=None)


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """Ranges that cover `count` things. They do not depend on the machine, so neither do the results."""
    return [(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def parallel_map(
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], prefer: str | None = "threads", most: int = -1
) -> Iterator[T]:
    """`function(*job)` for each job, in order: on up to `most` "threads" or "processes", or with None right here.

    Within `mapping_with`, the jobs go to that spreader whatever the preference.
    """
    if spreader := _spreader.get():
        return spreader(function, jobs)
    if prefer is None:
        return (function(*job) for job in jobs)
    parallel = joblib.Parallel(n_jobs=most, prefer=prefer, return_as="generator", batch_size=1)
    return cast(Iterator[T], parallel(joblib.delayed(function)(*job) for job in jobs))


@contextmanager
def mapping_with(spreader: Spreader | None) -> Iterator[None]:
    """With None, the jobs stay on this machine."""
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)
