"""`popular` and `trending`: the same list for everyone, less what they have seen."""

import numpy as np

from models.core.data import Dataset, Floats, History
from models.core.method import Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Param, Params


class FixedScores(Model):
    scores: Floats

    def fold_in(self, history: History) -> Profile:
        return ScoredCatalogue(self.scores)


def like_counts(data: Dataset) -> Floats:
    return np.bincount(data.items, data.likes, data.n_items).astype(np.float32)


def trend(data: Dataset, half_life: float) -> Floats:
    """trend(i) = Σ 2^(−age / half_life) over the likes of i, where age is the share of all rows that are newer.

    Age counts rows, not seconds, so that one stray timestamp cannot erase a trend.
    """
    _, moment, rows = np.unique(np.fmax(data.times, -np.inf), return_inverse=True, return_counts=True)
    age = 1 - np.cumsum(rows) / max(len(data), 1)
    return np.bincount(data.items, data.likes * np.exp2(-age / half_life)[moment], data.n_items).astype(np.float32)


def _fit_popular(data: Dataset, params: Params, run: Run) -> Model:
    return FixedScores(like_counts(data))


def _fit_trending(data: Dataset, params: Params, run: Run) -> Model:
    return FixedScores(trend(data, params["half_life"]))


POPULAR = Method("popular", "The items with the most likes.", _fit_popular)
TRENDING = Method(
    "trending",
    "The items with the most recent likes.",
    _fit_trending,
    (Param("half_life", float, 0.05, "The share of all ratings after which a like counts half.", 0.0001, 10),),
)
