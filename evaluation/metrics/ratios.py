"""A metric as a ratio of two sums over users, with its confidence interval.

In that form, one formula serves a user, a batch and a data set. Users are the independent units: a user's ratings, and
their results in several batches, go together.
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
    """Each user's part of a metric's numerator and denominator. A user whose denominator is 0 is not measured."""

    numerators: Floats
    denominators: Floats
    root: bool = False  # whether the metric is the square root of the ratio

    @classmethod
    def of_rows(
        cls, row_users: Ints, n_users: int, numerators: ArrayLike, denominators: ArrayLike, root: bool = False
    ) -> "Ratio":
        """Add up each user's rows. `row_users` gives the user of each row."""
        return cls(_sum_by_user(row_users, n_users, numerators), _sum_by_user(row_users, n_users, denominators), root)

    @classmethod
    def mean(cls, values: Floats, measured: ArrayLike = True) -> "Ratio":
        """Return the mean over users of one value each, counting those that are measured and not NaN."""
        counted = ~np.isnan(values) & np.asarray(measured)
        return cls(np.where(counted, values, 0.0), counted.astype(float))

    @property
    def n_measured(self) -> int:
        """The number of users who are measured."""
        return int(np.count_nonzero(self.denominators))

    def by_user(self) -> Floats:
        """Return each user's own value, or NaN where they are not measured."""
        values = np.full(len(self.denominators), np.nan)
        np.divide(self.numerators, self.denominators, out=values, where=self.denominators > 0)
        return np.sqrt(values) if self.root else values

    def value(self) -> float | None:
        """Return the metric over all users, or None if nobody is measured."""
        if not self.n_measured:
            return None
        ratio = self.numerators.sum() / self.denominators.sum()
        return float(np.sqrt(ratio) if self.root else ratio)

    def influence(self) -> Floats:
        """Return how far each user moves the value, to first order.

        With numerators a, denominators b and R = Σ a / Σ b, that is (a(u) − R·b(u)) / Σ b.
        """
        ratio = self.numerators.sum() / self.denominators.sum()
        slope = 0.5 / np.sqrt(ratio) if self.root and ratio else 1  # of the square root
        return slope * (self.numerators - ratio * self.denominators) / self.denominators.sum()

    def interval(self) -> Interval | None:
        """Return the confidence interval, by the delta method. For a plain mean it is Student's interval."""
        value = self.value()
        if value is None:
            return None
        return _interval(value, self.influence(), self.n_measured)


Ratios = Mapping[str, Ratio]  # by the name of the metric


class Difference(NamedTuple):
    """One value of a metric less another, with the confidence interval of that difference."""

    value: float
    interval: Interval | None


def combine(batches: Iterable[Ratios]) -> Ratios:
    """Add up several batches of the same users. A metric that some batch lacks is left out."""
    first, *rest = batches
    combined = {}
    for name, ratio in first.items():
        if all(name in batch for batch in rest):
            numerators = sum((batch[name].numerators for batch in rest), ratio.numerators)
            denominators = sum((batch[name].denominators for batch in rest), ratio.denominators)
            combined[name] = Ratio(numerators, denominators, ratio.root)
    return combined


def difference(one: Ratio, other: Ratio) -> Difference | None:
    """Return `one` less `other`, or None if either measures nobody.

    Users whom both measure are paired, which takes their own level out of the interval.
    """
    first = one.value()
    second = other.value()
    if first is None or second is None:
        return None
    value = first - second
    influence = one.influence() - other.influence()
    n_users = min(one.n_measured, other.n_measured)
    return Difference(value, _interval(value, influence, n_users))


def _sum_by_user(row_users: Ints, n_users: int, values: ArrayLike) -> Floats:
    sums = np.bincount(row_users, np.asarray(values, float), n_users)
    return sums.astype(float)  # without any rows, bincount returns integers


def _interval(value: float, influence: Floats, n_users: int) -> Interval | None:
    if n_users < 2:
        return None
    standard_error = np.sqrt(np.square(influence).sum() * n_users / (n_users - 1))
    t_quantile = stdtrit(n_users - 1, (1 + CONFIDENCE) / 2)
    margin = float(t_quantile * standard_error)
    return value - margin, value + margin
