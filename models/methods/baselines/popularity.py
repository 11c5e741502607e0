"""`popular` and `trending`: the same list for everyone, less what they have seen."""

import numpy as np

from models.core.data import Dataset, Floats, History
from models.core.method import Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Param, Params
from models.features.trend import ages_at, decayed_totals, undated_as_oldest


class FixedScores(Model):
    """A model that gives each item the same score for every user."""

    scores: Floats

    def fold_in(self, history: History) -> Profile:
        return ScoredCatalogue(self.scores)


def like_counts(data: Dataset) -> Floats:
    """Return each item's number of likes."""
    return np.bincount(data.items, data.likes, data.n_items).astype(np.float32)


def trend(data: Dataset, half_life: float) -> Floats:
    """Return each item's number of likes, in which a like counts half for every `half_life` of its age."""
    times = undated_as_oldest(data.times)
    # Looking up sorted, distinct times is much faster than looking up every row's.
    distinct_times, time_of_row = np.unique(times, return_inverse=True)
    ages = ages_at(distinct_times, clock=np.sort(times))[time_of_row]
    return decayed_totals(data, data.likes, ages, half_life).astype(np.float32)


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
