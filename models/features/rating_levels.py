"""Ratings as classes, for the methods that give each level a probability."""

import numpy as np

from models.core.data import Dataset, Floats, Ints

MAX_LEVELS = 11


def rating_levels(data: Dataset) -> Floats:
    """The distinct ratings, ascending; even steps over the scale where there are too many."""
    levels = np.unique(data.ratings[~np.isnan(data.ratings)])
    if len(levels) > MAX_LEVELS:
        return np.linspace(data.scale.low, data.scale.high, MAX_LEVELS, dtype=np.float32)
    return levels


def nearest_level(levels: Floats, ratings: Floats) -> Ints:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, ratings).astype(np.int32)


def chances(logits: Floats) -> Floats:
    """The softmax of each column of levels × items."""
    weights = np.exp(logits - logits.max(axis=0))
    return weights / weights.sum(axis=0)


def expectation(levels: Floats, logits: Floats) -> Floats:
    return (levels[:, None] * chances(logits)).sum(axis=0)


def expectation_slopes(levels: Floats, logits: Floats) -> Floats:
    """∂E[r] / ∂logit(l) = P(l)·(l − E[r]), as levels × items."""
    return chances(logits) * (levels[:, None] - expectation(levels, logits))
