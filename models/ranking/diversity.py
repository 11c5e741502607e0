"""Reorder a pool so that its items differ from each other, and stand for all that the user likes."""

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.features.taste import TasteSpace
from models.numerics.kernels import kernel
from models.ranking.ordering import Ranking
from models.ranking.reranking import normalised_scores

_MAX_LIKES = 100
_NEAR = 0.5  # the cosine from which two items belong to one interest
_MIN_SHARE = 0.1  # of the likes, for an interest to get candidates of its own
_MIN_CANDIDATES = 5  # an interest with fewer is neglected
_MAX_NEGLECTED = 4


def like_vectors(taste: TasteSpace, likes: Ints) -> Floats:
    """Return the vectors of the likes, or of an even sample of many, without those that have no direction."""
    vectors = taste.take(likes[:: 1 + len(likes) // (_MAX_LIKES + 1)])
    return vectors[vectors.any(axis=1)]


def near_neglected_likes(taste: TasteSpace, likes: Ints, candidates: Ints, eligible: Bools) -> list[Bools]:
    """Mark the eligible items of each large interest that has too few candidates. An interest is a like's vicinity."""
    vectors = like_vectors(taste, likes)
    together = vectors @ vectors.T >= _NEAR
    n_candidates = (vectors @ taste.take(candidates).T >= _NEAR).sum(axis=1)
    shares = together.sum(axis=1) / len(vectors) * (n_candidates < _MIN_CANDIDATES)
    vicinities: list[Bools] = []
    while len(vicinities) < _MAX_NEGLECTED and shares.max(initial=0) >= _MIN_SHARE:
        like = shares.argmax()
        vicinities.append(eligible & (taste.similarities(vectors[like], len(eligible)) >= _NEAR))
        shares[together[like]] = 0
    return vicinities


def diversify(pool: Ranking, vectors: Floats, likes: Floats, diversity: float, count: int) -> Ranking:
    """Return `count` items, given the unit vectors of the pool and of the user's likes.

    With p items placed, the next place goes to the item with the most

        (1 − d)·relevance − d·(highest closeness to a placed item) + d/2·shortfall
        shortfall = p·(mean closeness to the likes) − Σ closeness to the placed items

    Closeness is the square of a positive cosine. The first two terms are maximal marginal relevance. The third is
    kernel herding: it grows while an interest has less than its share of the list. Without likes it is left out.

    A rejected item's relevance is below every accepted one's, but enough diversity can still put it first.
    """
    relevance = normalised_scores(pool.scores) - pool.tiers
    relevance *= max(1 - diversity, 1e-6)
    shares = (np.maximum(vectors @ likes.T, 0) ** 2).sum(axis=1) / max(len(likes), 1)
    herding = diversity / 2 if len(likes) else 0.0
    order, scores = _greedy(relevance, vectors, shares, diversity, herding, min(count, len(relevance)))
    return Ranking(pool.items[order], scores, pool.tiers[order])


@kernel
def _greedy(
    relevance: Floats, vectors: Floats, shares: Floats, diversity: float, herding: float, count: int
) -> tuple[Ints, Floats]:
    """Return the positions of the chosen items, and the margin with which each was chosen."""
    # The same steps in NumPy take 0.6 ms for a list of 100, against 0.1 ms. A usual request takes under 2 ms.
    order = np.empty(count, np.int64)
    scores = np.empty(count)
    gains = relevance.copy()
    highest = np.zeros(len(relevance))
    for place in range(count):
        margins = gains - diversity * highest
        best = margins.argmax()
        order[place] = best
        scores[place] = margins[best]
        gains[best] = -np.inf
        for other in range(len(gains)):
            cosine = np.float32(0)
            for axis in range(vectors.shape[1]):
                cosine += vectors[best, axis] * vectors[other, axis]
            closeness = max(cosine, np.float32(0)) ** 2
            gains[other] += herding * (shares[other] - closeness)
            highest[other] = max(highest[other], closeness)
    return order, scores
