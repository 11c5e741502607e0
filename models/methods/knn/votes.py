"""What the methods with user neighbours share: whom to ask, how their ratings add up, and how that is explained."""

from abc import abstractmethod

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import Explanation, Profile, top
from models.methods.knn.similarity import Comparison, Index, N, keep_highest
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries
from models.ranking.contributions import strongest_contributions


class Voted(Profile):
    """Neighbours vote on an item, and each owes its say to the history items on which it agrees with the user."""

    sources: Ints  # the history items that were compared
    weights: Floats  # one for each trained user

    @abstractmethod
    def votes(self, items: Ints) -> Entries:
        """Items × users: how much each neighbour raised the item's score."""

    @abstractmethod
    def agreements(self) -> Entries:
        """Sources × users: how much each history item gave the neighbour its say."""

    def explain(self, items: Ints) -> list[Explanation]:
        users, agreed = len(self.weights), self.agreements()
        totals = np.bincount(agreed.columns, abs(agreed.values), users) + 1e-30
        parts = agreed._replace(values=agreed.values / totals[agreed.columns])
        return strongest_contributions(
            self.sources, (self.votes(items).to_csr(users) @ parts.to_csr(users).T).toarray()
        )


def has_more(index: Index, comparison: Comparison) -> Bools:
    """Which users have an item beyond the history. The others, the user's own trained row among them, offer nothing."""
    return comparison.sums[:, N] < index.sizes


def votes_of(by_user: CsrArrays, voters: Ints, weights: Floats, items: Ints) -> Entries:
    """Items × users: each voter's weight times its value for the item."""
    cast = entries(by_user, voters).in_columns(items).tocoo()
    return Entries(cast.col, voters[cast.row], cast.data * weights[voters[cast.row]], len(items))


def best_supported(support: Floats, eligible: Bools) -> Ints:
    """The candidates with the highest positive support."""
    return top(support, eligible[: len(support)] & (support[: len(eligible)] > 0))


def mean_deviations(raters: CsrArrays, weights: Floats, items: Ints, count: int) -> tuple[Floats, Floats]:
    """Σ w·deviation / Σ |w| over each item's `count` raters of highest weight, and the lowest weight among them.

    Both are NaN for an item that no user with a weight has rated.
    """
    items = np.ascontiguousarray(items, np.int32)
    return _mean_deviations(raters.starts, raters.columns, raters.values, weights, items, count)


@kernel
def _mean_deviations(
    starts: Ints, users: Ints, deviations: Floats, weights: Floats, items: Ints, count: int
) -> tuple[Floats, Floats]:
    means, floors = np.empty(len(items), np.float32), np.empty(len(items), np.float32)
    found, places = np.empty(len(weights) + 1, np.float32), np.empty(len(weights) + 1, np.int32)
    for at in range(len(items)):
        means[at] = floors[at] = np.nan
        if items[at] >= len(starts) - 1:
            continue
        size = 0
        for entry in range(np.uint64(starts[items[at]]), np.uint64(starts[items[at] + 1])):
            weight = weights[np.uint32(users[entry])]
            found[size], places[size] = weight, entry
            size += weight != 0
        if size:
            total, mass, floor = 0.0, 0.0, found[0]
            for rater in range(keep_highest(found[:size], places[:size], count)):
                total += found[rater] * deviations[places[rater]]
                mass += abs(found[rater])
                floor = found[rater] if rater == 0 else min(floor, found[rater])
            means[at], floors[at] = total / mass, floor
    return means, floors
