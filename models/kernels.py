"""How loops are compiled, and how blocks of work are spread."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import joblib
import numba

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
Spreader = Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]

_spreader = ContextVar[Spreader | None]("spreader", default=None)


def kernel(function: F, nogil: bool = True) -> F:
    """Compile on first use and cache on disk. Sums may be reordered, but NaN keeps its meaning."""
    flags = {"reassoc", "contract", "nsz", "arcp"}
    return cast(F, numba.njit(cache=True, nogil=nogil, fastmath=flags, error_model="numpy")(function))


def brief_kernel(function: F) -> F:
    """A kernel that keeps the interpreter, as handing it to another thread would take longer than the work."""
    return kernel(function, nogil=False)


def blocks(count: int, size: int) -> list[tuple[int, int]]:
    """Ranges that cover `count` things. They do not depend on the machine, so neither do the results."""
    return [(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def spread(
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], prefer: str | None = "threads", most: int = -1
) -> Iterator[T]:
    """`function(*job)` for each job, in order: on up to `most` "threads" or "processes", or with None right here.

    Within `spread_by`, the jobs go to that spreader whatever the preference.
    """
    if spreader := _spreader.get():
        return spreader(function, jobs)
    if prefer is None:
        return (function(*job) for job in jobs)
    parallel = joblib.Parallel(n_jobs=most, prefer=prefer, return_as="generator", batch_size=1)
    return cast(Iterator[T], parallel(joblib.delayed(function)(*job) for job in jobs))


@contextmanager
def spread_by(spreader: Spreader | None) -> Iterator[None]:
    """With None, the jobs stay on this machine."""
    token = _spreader.set(spreader)
    try:
        yield
    finally:
        _spreader.reset(token)
