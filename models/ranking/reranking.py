"""Reorder a pool of candidates, for boosts, ignored impressions and exploration."""

from collections.abc import Mapping

import numpy as np

from models.core.data import Bools, Floats
from models.core.method import Scores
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


def boost(scores: Scores, factors: Floats) -> Scores:
    """Multiply each item's normalised score by its factor. Level 1's verdicts stand."""
    return Scores(normalised_scores(scores.values) * factors, scores.accepted)


def sink(pool: Ranking, places: Mapping[int, float]) -> Ranking:
    """Move each of these items down by so many places. The scores stay where they are, so that they still fall."""
    drops = np.array([places.get(item, 0) for item in pool.items.tolist()])
    order = np.argsort(np.arange(len(drops)) + drops, kind="stable")
    return Ranking(pool.items[order], pool.scores, pool.tiers[order])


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
