"""How much each row of a history counts."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats, History, Ints, Scale
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.svm import MAX_LIKES

VIEWS = ("all", "liked", "last 3", "last 15")
MAX_ROWS = 1000


class Interest(NamedTuple):
    """A history's newest rows, weighted in each of the `VIEWS`."""

    items: Ints
    times: Floats
    weights: Floats  # rows × views; each column has about unit length
    aversions: Floats  # 0 for a like, rising to 1 for an outright dislike
    liked: Ints  # the rows that the SVM is fitted on

    @classmethod
    def of(cls, history: History, scale: Scale) -> "Interest":
        rows = slice(-MAX_ROWS, None)
        outright = max(2 / 3 * (scale.like - scale.low), 1e-9)
        weighed = _weigh(history.ratings[rows], history.likes[rows], history.times[rows], scale.like, outright)
        return cls(history.items[rows], history.times[rows], *weighed)


@brief_kernel
def _weigh(ratings: Floats, likes: Floats, times: Floats, like: float, outright: float) -> tuple[Floats, Floats, Ints]:
    """A near miss still shows what the user chooses to try, so it counts in part. An outright dislike does not."""
    weights, aversions = np.zeros((len(likes), 4), np.float32), np.zeros(len(likes), np.float32)
    fast, slow = decay(times, 3.0), decay(times, 15.0)
    squares = np.full(4, 0.1, np.float32)
    for row in range(len(likes)):
        interest = likes[row]
        if interest == 0 and ratings[row] < like:
            aversions[row] = min((like - ratings[row]) / outright, 1.0)
            interest = 1 - aversions[row]
        weights[row, 0], weights[row, 1] = interest, likes[row]
        weights[row, 2], weights[row, 3] = interest * fast[row], interest * slow[row]
        for view in range(4):
            squares[view] += weights[row, view] ** 2
    for row in range(len(likes)):
        for view in range(4):
            weights[row, view] /= np.sqrt(squares[view])
    return weights, aversions, np.flatnonzero(likes)[-MAX_LIKES:]


@kernel
def decay(times: Floats, half_life: float) -> Floats:
    """2^(−newer rows / half_life). Rows of one moment have no order, so they share their weights equally."""
    weights, ratio = np.zeros(len(times), np.float32), 0.5 ** (1 / half_life)
    end, weight = len(times), 1.0
    while end and weight > 1e-6:
        start, total = end, 0.0
        while start and (start == end or same_moment(times[start - 1], times[end - 1])):
            start, total, weight = start - 1, total + weight, weight * ratio
        for row in range(start, end):
            weights[row] = total / (end - start)
        end = start
    return weights


@kernel
def same_moment(one: float, other: float) -> bool:
    return one == other or (one != one and other != other)
