"""Every metric is a ratio of two sums over users, so one formula serves a user, a batch and a data set.

Users are the independent units: a user's ratings, and their results in several batches, go together.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from models.core.data import Floats, Ints

CONFIDENCE = 0.95

Interval = tuple[float, float]


class Ratio(NamedTuple):
    """Each user's part of the numerator and of the denominator. A user with no denominator is not measured."""

    above: Floats
    below: Floats
    root: bool = False  # whether the metric is the square root of the ratio

    @classmethod
    def of_rows(cls, owners: Ints, users: int, above: ArrayLike, below: ArrayLike, root: bool = False) -> "Ratio":
        sums = (np.bincount(owners, np.asarray(part, float), users).astype(float) for part in (above, below))
        return cls(next(sums), next(sums), root)

    @classmethod
    def mean(cls, values: Floats, measured: ArrayLike = True) -> "Ratio":
        """The mean over users of the values that are measured and not NaN."""
        counted = ~np.isnan(values) & np.asarray(measured)
        return cls(np.where(counted, values, 0.0), counted.astype(float))

    @property
    def users(self) -> int:
        return int(np.count_nonzero(self.below))

    def by_user(self) -> Floats:
        values = np.divide(self.above, self.below, out=np.full(len(self.below), np.nan), where=self.below > 0)
        return np.sqrt(values) if self.root else values

    def value(self) -> float | None:
        total = Ratio(self.above.sum(keepdims=True), self.below.sum(keepdims=True), self.root)
        return float(total.by_user()[0]) if self.users else None

    def influence(self) -> Floats:
        """How far each user moves the value, to first order: (a(u) − R·b(u)) / Σ b, with R = Σ a / Σ b."""
        ratio = self.above.sum() / self.below.sum()
        slope = 0.5 / np.sqrt(ratio) if self.root and ratio else 1
        return slope * (self.above - ratio * self.below) / self.below.sum()

    def interval(self) -> Interval | None:
        """By the delta method. For a plain mean it is Student's interval."""
        value = self.value()
        return None if value is None else _around(value, self.influence(), self.users)


Tally = Mapping[str, Ratio]


def total(tallies: Iterable[Tally]) -> Tally:
    """Several batches of the same users as one. A metric that some batch lacks is left out."""
    first, *rest = tallies
    return {
        name: Ratio(
            sum((tally[name].above for tally in rest), ratio.above),
            sum((tally[name].below for tally in rest), ratio.below),
            ratio.root,
        )
        for name, ratio in first.items()
        if all(name in tally for tally in rest)
    }


def difference(one: Ratio, other: Ratio) -> tuple[float, Interval | None] | None:
    """`one` less `other`. Users whom both measure are paired, which takes their own level out of the interval."""
    first, second = one.value(), other.value()
    if first is None or second is None:
        return None
    return first - second, _around(first - second, one.influence() - other.influence(), min(one.users, other.users))


def _around(value: float, influence: Floats, users: int) -> Interval | None:
    if users < 2:
        return None
    error = np.sqrt(np.square(influence).sum() * users / (users - 1))
    reach = float(stdtrit(users - 1, (1 + CONFIDENCE) / 2) * error)
    return value - reach, value + reach
