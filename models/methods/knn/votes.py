"""What the methods with user neighbours share: how the neighbours' ratings add up, and how that is explained."""

from abc import abstractmethod

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import Explanation, Profile, top
from models.methods.knn.nearest import keep_highest
from models.methods.knn.similarity import Comparison, OverlapIndex
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries
from models.ranking.contributions import strongest_contributions


class NeighbourProfile(Profile):
    """A profile that scores items from similar users, and explains a score in two steps.

    Each neighbour contributed to the item's score, and each history item to that neighbour's similarity.
    """

    sources: Ints  # the history items that were compared
    weights: Floats  # one for each trained user

    @abstractmethod
    def neighbour_contributions(self, items: Ints) -> Entries:
        """Return how much each neighbour raised each item's score, as items × users."""

    @abstractmethod
    def similarity_contributions(self) -> Entries:
        """Return how much each history item added to each neighbour's similarity, as sources × users."""

    def explain(self, items: Ints) -> list[Explanation]:
        n_users = len(self.weights)
        parts = self.similarity_contributions()
        totals = np.bincount(parts.columns, abs(parts.values), n_users) + 1e-30
        shares = parts._replace(values=parts.values / totals[parts.columns])
        contributions = self.neighbour_contributions(items).to_csr(n_users) @ shares.to_csr(n_users).T
        return strongest_contributions(self.sources, contributions.toarray())


def has_other_items(index: OverlapIndex, comparison: Comparison) -> Bools:
    """Mark the users who have an item beyond the history. The rest, such as the user's own row, offer nothing."""
    return comparison.n_shared < index.sizes


def weighted_values(by_user: CsrArrays, neighbours: Ints, weights: Floats, items: Ints) -> Entries:
    """Return each neighbour's weight times its value for each item, as items × users."""
    values = entries(by_user, neighbours).in_columns(items).tocoo()
    users = neighbours[values.row]
    return Entries(values.col, users, values.data * weights[users], len(items))


def top_positive(scores: Floats, eligible: Bools) -> Ints:
    """Return as candidates the eligible items with the highest positive scores."""
    positive = scores[: len(eligible)] > 0
    return top(scores, eligible[: len(scores)] & positive)


def mean_deviations(raters: CsrArrays, weights: Floats, items: Ints, count: int) -> tuple[Floats, Floats]:
    """Return Σ w·deviation / Σ |w| over each item's `count` raters of highest weight, and the lowest of those weights.

    Both are NaN for an item that no user with a weight has rated.
    """
    items = np.ascontiguousarray(items, np.int32)
    return _mean_deviations(raters.starts, raters.columns, raters.values, weights, items, count)


@kernel
def _mean_deviations(
    starts: Ints, users: Ints, deviations: Floats, weights: Floats, items: Ints, count: int
) -> tuple[Floats, Floats]:
    means = np.empty(len(items), np.float32)
    lowest_weights = np.empty(len(items), np.float32)
    rater_weights = np.empty(len(weights) + 1, np.float32)
    rater_entries = np.empty(len(weights) + 1, np.int32)
    for at in range(len(items)):
        means[at] = np.nan
        lowest_weights[at] = np.nan
        item = items[at]
        if item >= len(starts) - 1:
            continue
        n_raters = 0
        for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
            weight = weights[np.uint32(users[entry])]
            rater_weights[n_raters] = weight
            rater_entries[n_raters] = entry
            n_raters += weight != 0  # a rater without a weight is overwritten by the next
        if not n_raters:
            continue

        n_nearest = keep_highest(rater_weights[:n_raters], rater_entries[:n_raters], count)
        total = 0.0
        total_weight = 0.0
        lowest = rater_weights[0]
        for rater in range(n_nearest):
            total += rater_weights[rater] * deviations[rater_entries[rater]]
            total_weight += abs(rater_weights[rater])
            lowest = min(lowest, rater_weights[rater])
        means[at] = total / total_weight
        lowest_weights[at] = lowest
    return means, lowest_weights
