"""Ratings as classes, for the methods that give each level a probability."""

import numpy as np
from scipy.special import softmax

from models.core.data import Dataset, Floats, Ints

MAX_LEVELS = 11


def rating_levels(data: Dataset) -> Floats:
    """Return the distinct ratings, ascending, or even steps over the scale if there are too many."""
    levels = np.unique(data.ratings[~np.isnan(data.ratings)])
    if len(levels) > MAX_LEVELS:
        return np.linspace(data.scale.low, data.scale.high, MAX_LEVELS, dtype=np.float32)
    return levels


def nearest_level(levels: Floats, ratings: Floats) -> Ints:
    """Return the index of the level that is nearest to each rating."""
    midpoints = (levels[1:] + levels[:-1]) / 2
    return np.searchsorted(midpoints, ratings).astype(np.int32)


def level_probabilities(logits: Floats) -> Floats:
    """Return the probability of each level for each item. Both it and the logits are levels × items."""
    return softmax(logits, axis=0)


def expectation(levels: Floats, logits: Floats) -> Floats:
    """Return each item's expected rating, E[r] = Σ l·P(l)."""
    return (levels[:, None] * level_probabilities(logits)).sum(axis=0)


def expectation_slopes(levels: Floats, logits: Floats) -> Floats:
    """Return how the expected rating moves with each logit: ∂E[r] / ∂logit(l) = P(l)·(l − E[r]), as levels × items."""
    deviations = levels[:, None] - expectation(levels, logits)
    return level_probabilities(logits) * deviations
