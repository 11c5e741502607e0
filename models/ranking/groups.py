"""One list for several people."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL, Explanation, Profile, Scores
from models.numerics.kernels import kernel
from models.ranking.ordering import rank
from models.ranking.reranking import normalised_scores

_REASONS = 5


class Group(Profile):
    def __init__(self, members: Sequence[Profile], strategy: str) -> None:
        self.members, self._strategy = members, strategy
        self.fallback = members[0].fallback if all(member.fallback for member in members) else None

    def candidates(self, eligible: Bools) -> Ints:
        """Half from each member's favourites, and half from what most members would consider."""
        pools = [rank(member, member.candidates(eligible)).items for member in self.members]
        items, owners = np.unique(np.concatenate(pools), return_inverse=True)
        places = np.concatenate([np.arange(len(pool)) for pool in pools])
        votes = np.bincount(owners, 2 * places.max(initial=0) + 1 - places, len(items))
        shared = items[np.argsort(-votes, kind="stable")[: POOL // 2]]
        return np.union1d(shared, np.concatenate([pool[: POOL // 2 // len(pools)] for pool in pools]))

    def score(self, items: Ints) -> Scores:
        scored = [member.score(items) for member in self.members]
        utilities = np.array([normalised_scores(scores.values) for scores in scored])
        verdicts: Any = None
        if any(scores.accepted is not None for scores in scored):
            verdicts = np.array(
                [np.ones(len(items), bool) if each.accepted is None else each.accepted for each in scored]
            )
            utilities = (utilities + verdicts) / 2  # what a member's level 1 rejects is in their lower half
        if self._strategy == "least-misery":
            return Scores(utilities.min(axis=0), None if verdicts is None else verdicts.all(axis=0))
        values = utilities.mean(axis=0) if self._strategy == "average" else _bargain(utilities)
        return Scores(values, None if verdicts is None else verdicts.any(axis=0))

    def explain(self, items: Ints) -> list[Explanation]:
        """The members' strongest reasons, in turn."""
        return [
            Explanation(_in_turn([each.items for each in theirs]), _in_turn([each.attributes for each in theirs]))
            for theirs in zip(*(member.explain(items) for member in self.members), strict=True)
        ]


def _in_turn(reasons: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    mixed = (reason for reason in chain.from_iterable(zip_longest(*reasons)) if reason is not None)
    return tuple(dict.fromkeys(mixed))[:_REASONS]


@kernel
def _bargain(utilities: Floats) -> Floats:
    """Nash: take the item that most raises the product of the members' totals. Its score is the log of that rise."""
    members, count = utilities.shape
    totals, values, rises, left = np.full(members, 1e-3), np.empty(count), np.empty(count), np.ones(count)
    for _ in range(count):
        for item in range(count):
            rises[item] = left[item]
        for member in range(members):
            inverse = 1 / totals[member]
            for item in range(count):
                rises[item] *= 1 + utilities[member, item] * inverse
        best = 0
        for item in range(count):
            if rises[item] > rises[best]:
                best = item
        values[best], left[best] = np.log(rises[best]), 0
        for member in range(members):
            totals[member] += utilities[member, best]
    return values
