"""Reorder a ranked pool of candidates, for boosts, diversity and exploration.

Whatever the length asked for, each stage gives the start of the same list.
"""

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.numerics.kernels import kernel
from models.ranking.ordering import Ranking, Tier

_WORST = 0.05  # the lowest normalised score: above zero, so that a factor can lift it
_EXPLORE_TEMPERATURE = 0.25


def normalised_scores(scores: Floats) -> Floats:
    """Return any method's scores stretched linearly, from almost 0 to 1. Scores that are all equal become 1."""
    low = scores.min()
    high = scores.max()
    if high <= low:
        return np.ones(len(scores))
    stretched = _WORST + (1 - _WORST) * (scores - low) / (high - low)
    return stretched.astype(float)


def boost(pool: Ranking, factors: Floats) -> Ranking:
    """Multiply each item's normalised score by its factor, and sort again. No item leaves its tier."""
    boosted = normalised_scores(pool.scores) * factors
    return Ranking(pool.items, boosted, pool.tiers).sorted()


def diversify(pool: Ranking, vectors: Floats, diversity: float, count: int) -> Ranking:
    """Return `count` items chosen by maximal marginal relevance, given their unit vectors.

    Each place goes to the item with the most (1 − d)·relevance − d·(cosine with the nearest item already taken). A
    rejected item's relevance is below every accepted one's, but enough diversity can still put it first.
    """
    relevance = normalised_scores(pool.scores) - pool.tiers
    relevance *= max(1 - diversity, 1e-6)
    order, scores = _greedy_marginal(relevance, vectors, diversity, min(count, len(relevance)))
    return Ranking(pool.items[order], scores, pool.tiers[order])


@kernel
def _greedy_marginal(relevance: Floats, vectors: Floats, diversity: float, count: int) -> tuple[Ints, Floats]:
    """Return the positions of the chosen items, and the marginal relevance with which each was chosen."""
    # The same steps in NumPy add 0.27 ms to a list of 100, which is a fifth of a usual request.
    order = np.empty(count, np.int64)
    scores = np.empty(count)
    margins = relevance.copy()
    for place in range(count):
        best = margins.argmax()
        order[place] = best
        scores[place] = margins[best]
        margins[best] = -np.inf
        for other in range(len(margins)):
            cosine = np.float32(0)
            for axis in range(vectors.shape[1]):
                cosine += vectors[best, axis] * vectors[other, axis]
            margins[other] = min(margins[other], relevance[other] - diversity * cosine)
    return order, scores


def draw(pool: Ranking, wanted: Bools, random: np.random.Generator) -> Ranking:
    """Return the wanted items in a random order that favours high scores.

    Sorting by score plus Gumbel noise is sampling without replacement from the softmax of the scores.
    """
    logits = normalised_scores(pool.scores) / _EXPLORE_TEMPERATURE
    noisy = logits + random.gumbel(size=len(wanted))
    tiers = np.full(len(wanted), Tier.EXPLORED, np.int8)
    positions = np.flatnonzero(wanted)
    order = positions[np.argsort(-noisy[positions])]
    return Ranking(pool.items, noisy, tiers).take(order)


def interleave(listed: Ranking, drawn: Ranking, share: float) -> Ranking:
    """Return the list with `share` of its places, evenly spaced, given to drawn items while there are any.

    An item that is both listed and drawn appears once, at the earlier place.
    """
    both = listed.followed_by(drawn)
    items = both.items.tolist()
    length = len(listed.items)
    taken: dict[int, int] = {}  # each chosen item's position in `both`
    # These are lazy, so each skips what has been taken by the time that it is asked.
    next_listed = (position for position in range(length) if items[position] not in taken)
    next_drawn = (position for position in range(length, len(items)) if items[position] not in taken)
    for place in range(length):
        position = None
        if _drawn_places(place + 1, share) > _drawn_places(place, share):
            position = next(next_drawn, None)
        if position is None:
            position = next(next_listed)
        taken[items[position]] = position
    return both.take(np.fromiter(taken.values(), np.intp))


def _drawn_places(length: int, share: float) -> int:
    """Return how many of the first `length` places go to drawn items."""
    return int(length * share + 1e-9)  # 100 × 0.29 is just under 29 in floating point
