"""Blend what a user says they like, such as "jazz", into any method's list."""

from collections.abc import Sequence

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL, Explanation, Profile, Scores, lookup, top
from models.features.taste import TasteSpace
from models.numerics.linear_algebra import unit
from models.ranking.reranking import normalised_scores

_HALF_WEIGHT_LIKES = 10  # with so many likes, the history gets as many places as the stated interests


class StatedInterests(Profile):
    """Each interest ranks its own items, and the rankings take turns with the method's.

    score(i) = Σ weight(r) / (rank(r, i) + ½), over the rankings r that hold i

    That gives each ranking places in proportion to its weight. The interests share 10 / (10 + likes) between them.
    """

    def __init__(
        self, profile: Profile, n_likes: int, interests: Sequence[Bools], popularity: Floats, taste: TasteSpace | None
    ) -> None:
        """`interests` marks the items of each."""
        self._profile = profile
        self._share = _HALF_WEIGHT_LIKES / (_HALF_WEIGHT_LIKES + n_likes)
        self._interests = interests
        self._popularity = lookup(popularity, np.arange(len(interests[0])))
        self._taste = taste

    def candidates(self, eligible: Bools) -> Ints:
        each = POOL // len(self._interests)
        proposed = [top(self._popularity, eligible & members, each) for members in self._interests]
        if self._share < 1:
            proposed.append(self._profile.candidates(eligible))
        return np.unique(np.concatenate(proposed)).astype(np.int32)

    def score(self, items: Ints) -> Scores:
        """Score the items. Level 1 rejects none that the user has asked for."""
        own = self._profile.score(items)
        accepted = np.ones(len(items), bool) if own.accepted is None else own.accepted.copy()
        own_scores = normalised_scores(own.values)
        scores = max(1 - self._share, 1e-6) * _reciprocal_ranks(own_scores + accepted)
        for interest in self._interests:
            members = np.flatnonzero(interest[items])
            if len(members):
                merits = self._share * self._typicality(items[members]) + (1 - self._share) * own_scores[members]
                scores[members] += self._share / len(self._interests) * _reciprocal_ranks(merits)
                accepted[members] = True
        return Scores(scores, None if own.accepted is None else accepted)

    def _typicality(self, items: Ints) -> Floats:
        """Return how well each item stands for them all: well liked, and near their centre in taste space.

        By popularity alone, "jazz" would start with the pop star who once made a jazz record.
        """
        merits = np.log1p(self._popularity[items])
        if self._taste:
            vectors = self._taste.take(items)
            merits *= np.maximum(vectors @ unit(vectors.sum(axis=0)), 0.01)
        return normalised_scores(merits)

    def predict(self, items: Ints) -> Floats | None:
        return self._profile.predict(items)

    def explain(self, items: Ints) -> list[Explanation]:
        return self._profile.explain(items)


def _reciprocal_ranks(scores: Floats) -> Floats:
    ranks = np.argsort(np.argsort(-scores, kind="stable"))
    return 1 / (ranks + 0.5)
