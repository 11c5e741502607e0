"""Combine several users' profiles into one, for a list that the whole group shares."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL, Explanation, Profile, Scores
from models.numerics.kernels import kernel
from models.ranking.ordering import rank
from models.ranking.reranking import normalised_scores

_REASONS = 5  # the most history items, and the most attributes, in a group's explanation


class Group(Profile):
    """The profile of a group. Each member's normalised scores are their utilities, and a strategy combines those.

    "average" takes their mean, "least-misery" their minimum, and "nash" balances the members over the whole list.
    """

    def __init__(self, members: Sequence[Profile], strategy: str) -> None:
        self.members = members
        self._strategy = strategy
        if all(member.fallback for member in members):
            self.fallback = members[0].fallback

    def candidates(self, eligible: Bools) -> Ints:
        """Return half a pool of the members' own favourites, and half of what most members would consider."""
        pools = [rank(member, member.candidates(eligible)).items for member in self.members]
        each = POOL // 2 // len(pools)
        favourites = np.concatenate([pool[:each] for pool in pools])

        # Each pool votes for its items. Its first counts about twice as much as the last of the longest pool.
        items, item_indexes = np.unique(np.concatenate(pools), return_inverse=True)
        places = np.concatenate([np.arange(len(pool)) for pool in pools])
        points = 2 * places.max(initial=0) + 1 - places
        votes = np.bincount(item_indexes, points, len(items))
        most_voted = np.argsort(-votes, kind="stable")[: POOL // 2]
        return np.union1d(items[most_voted], favourites)

    def score(self, items: Ints) -> Scores:
        """Combine the members' scores. An item is accepted if any member accepts it; under least misery, all must."""
        scored = [member.score(items) for member in self.members]
        utilities = np.array([normalised_scores(scores.values) for scores in scored])
        if all(scores.accepted is None for scores in scored):
            return Scores(self._combine(utilities))
        everything = np.ones(len(items), bool)
        verdicts = np.array([everything if scores.accepted is None else scores.accepted for scores in scored])
        utilities = (utilities + verdicts) / 2  # what a member's filter rejects is in their lower half
        accepted = verdicts.all(axis=0) if self._strategy == "least-misery" else verdicts.any(axis=0)
        return Scores(self._combine(utilities), np.asarray(accepted))

    def _combine(self, utilities: Floats) -> Floats:
        """Return one score for each item, from members × items utilities."""
        if self._strategy == "least-misery":
            return utilities.min(axis=0)
        if self._strategy == "average":
            return utilities.mean(axis=0)
        return _nash_scores(utilities)

    def explain(self, items: Ints) -> list[Explanation]:
        """Return the members' strongest reasons for each item, taken in turn."""
        by_member = [member.explain(items) for member in self.members]
        explanations = []
        for of_item in zip(*by_member, strict=True):
            history_items = _in_turn([explanation.items for explanation in of_item])
            attributes = _in_turn([explanation.attributes for explanation in of_item])
            explanations.append(Explanation(history_items, attributes))
        return explanations


def _in_turn(reasons: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    """Return every member's first reason, then every member's second, and so on, without repeats."""
    in_turn = chain.from_iterable(zip_longest(*reasons))
    distinct = dict.fromkeys(reason for reason in in_turn if reason is not None)
    return tuple(distinct)[:_REASONS]


@kernel
def _nash_scores(utilities: Floats) -> Floats:
    """Score items by Nash bargaining: keep taking the item that most raises the product of the members' totals.

    An item's score is the logarithm of the factor by which it raised the product.
    """
    # The same steps in NumPy add 1.1 ms to a group's list, which takes about 4 ms.
    n_members, n_items = utilities.shape
    totals = np.full(n_members, 1e-3)
    scores = np.empty(n_items)
    available = np.ones(n_items)
    for _ in range(n_items):
        rises = available.copy()
        for member in range(n_members):
            inverse_total = 1 / totals[member]
            for item in range(n_items):
                rises[item] *= 1 + utilities[member, item] * inverse_total
        best = rises.argmax()
        scores[best] = np.log(rises[best])
        available[best] = 0
        for member in range(n_members):
            totals[member] += utilities[member, best]
    return scores
