"""Weigh the rows of a history. Most signals are computed once for each of four weightings, called views."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints, Scale
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.svm import newest_like_rows

# Every row; the likes alone; and every row, halved in weight for each 3 or 15 newer rows.
VIEWS = ("all", "liked", "last 3", "last 15")
ALL, LIKED, LAST_3, LAST_15 = range(len(VIEWS))
N_VIEWS = len(VIEWS)
MAX_ROWS = 1000


class WeightedHistory(NamedTuple):
    """A history's newest rows, with a weight for each in each of the `VIEWS`."""

    items: Ints
    times: Floats
    weights: Floats  # rows × views; each column has about unit length
    dislikes: Floats  # 0 for a like, rising to 1 for an outright dislike
    liked_rows: Ints  # the rows that the SVM is fitted on

    @classmethod
    def of(cls, history: History, scale: Scale) -> "WeightedHistory":
        newest = slice(-MAX_ROWS, None)
        likes = history.likes[newest]
        times = history.times[newest]
        outright_gap = max(2 / 3 * (scale.like - scale.low), 1e-9)
        weights, dislikes = _weigh(history.ratings[newest], likes, times, scale.like, outright_gap)
        return cls(history.items[newest], times, weights, dislikes, newest_like_rows(likes))


def tried(rows: History | Dataset) -> Bools:
    """Mark what the user chose to try: every like, and every rating however low, but no skip or unrated dislike."""
    return (rows.likes > 0) | ~np.isnan(rows.ratings)


def svm_likes(data: Dataset) -> Iterator[Ints]:
    """Yield for each user the items in the `liked_rows` of their weighted history, without weighing it."""
    for start, end in pairwise(data.starts.tolist()):
        newest = slice(max(start, end - MAX_ROWS), end)
        yield data.items[newest][newest_like_rows(data.likes[newest])]


@brief_kernel
def _weigh(ratings: Floats, likes: Floats, times: Floats, like: float, outright_gap: float) -> tuple[Floats, Floats]:
    """Return each row's weights and how much it is disliked.

    A rating just under a like still shows what the user chooses to try, so it counts in part. One that is
    `outright_gap` or more under a like does not count, and nor does a dislike that has no rating.
    """
    weights = np.zeros((len(likes), N_VIEWS), np.float32)
    dislikes = np.zeros(len(likes), np.float32)
    fast_decay = decay(times, 3.0)
    slow_decay = decay(times, 15.0)
    squares = np.full(N_VIEWS, 0.1, np.float32)
    for row in range(len(likes)):
        strength = likes[row]
        if strength == 0 and np.isnan(ratings[row]):
            dislikes[row] = 1
        elif strength == 0:
            dislikes[row] = min((like - ratings[row]) / outright_gap, 1.0)
            strength = 1 - dislikes[row]
        weights[row, ALL] = strength
        weights[row, LIKED] = likes[row]
        weights[row, LAST_3] = strength * fast_decay[row]
        weights[row, LAST_15] = strength * slow_decay[row]
        for view in range(N_VIEWS):
            squares[view] += weights[row, view] ** 2
    for row in range(len(likes)):
        for view in range(N_VIEWS):
            weights[row, view] /= np.sqrt(squares[view])
    return weights, dislikes


@kernel
def decay(times: Floats, half_life: float) -> Floats:
    """Return 2^(−newer rows / half_life) for each row. Rows of one time have no order, so they share their weights."""
    weights = np.zeros(len(times), np.float32)
    ratio = 0.5 ** (1 / half_life)
    weight = 1.0
    end = len(times)
    while end and weight > 1e-6:
        start = end
        total = 0.0
        while start and _same_time(times[start - 1], times[end - 1]):
            start -= 1
            total += weight
            weight *= ratio
        for row in range(start, end):
            weights[row] = total / (end - start)
        end = start
    return weights


@kernel
def _same_time(one: float, other: float) -> bool:
    both_undated = np.isnan(one) and np.isnan(other)
    return one == other or both_undated
