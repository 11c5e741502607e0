"""Stages that reorder a ranked pool. Whatever the length asked for, each gives the start of the same list."""

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.numerics.kernels import kernel
from models.ranking.ordering import Ranking, Tier

_WORST = 0.05  # the merit of the pool's last item: above zero, so that a factor can lift it
_EXPLORE_TEMPERATURE = 0.25


def normalised_scores(scores: Floats) -> Floats:
    """Any method's scores, stretched from almost 0 to 1."""
    low, high = scores.min(), scores.max()
    return (_WORST + (1 - _WORST) * (scores - low) / (high - low) if high > low else np.ones(len(scores))).astype(float)


def boost(pool: Ranking, factors: Floats) -> Ranking:
    """Multiply each item's merit by its factor. Level 1's verdicts stand."""
    return Ranking(pool.items, normalised_scores(pool.scores) * factors, pool.tiers).sorted()


def diversify(pool: Ranking, vectors: Floats, diversity: float, count: int) -> Ranking:
    """Maximal marginal relevance: take the item with the most (1 − d)·relevance − d·(cosine with the nearest taken).

    A rejected item's relevance is below every accepted one's, so enough diversity reaches past level 1.
    """
    relevance = (normalised_scores(pool.scores) - pool.tiers) * max(1 - diversity, 1e-6)
    order, values = _greedy_marginal(relevance, vectors, diversity, min(count, len(relevance)))
    return Ranking(pool.items[order], values, pool.tiers[order])


@kernel
def _greedy_marginal(relevance: Floats, vectors: Floats, diversity: float, count: int) -> tuple[Ints, Floats]:
    order, values, margins = np.empty(count, np.int64), np.empty(count), relevance.copy()
    for place in range(count):
        best = 0
        for other in range(len(margins)):
            if margins[other] > margins[best]:
                best = other
        order[place], values[place], margins[best] = best, margins[best], -np.inf
        for other in range(len(margins)):
            cosine = np.float32(0)
            for axis in range(vectors.shape[1]):
                cosine += vectors[best, axis] * vectors[other, axis]
            margins[other] = min(margins[other], relevance[other] - diversity * cosine)
    return order, values


def draw(pool: Ranking, wanted: Bools, random: np.random.Generator) -> Ranking:
    """The wanted items in a random order that favours merit (sampling without replacement, by Gumbel noise)."""
    keys = (normalised_scores(pool.scores) / _EXPLORE_TEMPERATURE + random.gumbel(size=len(wanted)))[wanted]
    order = np.argsort(-keys)
    return Ranking(pool.items[wanted][order], keys[order], np.full(len(keys), Tier.EXPLORED, np.int8))


def interleave(listed: Ranking, drawn: Ranking, share: float) -> Ranking:
    """Give evenly spaced places, `share` of all, to drawn items while there are any."""
    both = listed.followed_by(drawn)
    items, taken = both.items.tolist(), dict[int, int]()
    usual = (at for at in range(len(listed.items)) if items[at] not in taken)
    unusual = (at for at in range(len(listed.items), len(items)) if items[at] not in taken)
    for place in range(len(listed.items)):
        at = next(unusual, None) if int((place + 1) * share + 1e-9) > int(place * share + 1e-9) else None
        at = next(usual) if at is None else at
        taken[items[at]] = at
    return both.take(np.fromiter(taken.values(), np.intp))
