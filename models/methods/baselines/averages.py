"""`global-average`, `user-average`, `item-average` and `baseline`: the simple ratings that any model should beat."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import PopularityFallback
from models.methods.baselines.biases import Biases, fit_biases
from models.methods.baselines.popularity import like_counts


class Averages(Model):
    """Predicts the mean rating plus the user's and the item's bias. Either bias may be left out or unregularised.

    r(u, i) = μ + b(u) + b(i)
    """

    biases: Biases
    has_user_bias: bool
    scores: Floats  # what lists are sorted by: b(i), or popularity where every item has the same rating
    popularity: Floats  # for an empty history

    def fold_in(self, history: History) -> Profile:
        if not len(history):
            return PopularityFallback(self.popularity, self.biases, user_bias=0.0)
        user_bias = self.biases.of_user(history) if self.has_user_bias else 0.0
        return _AveragesProfile(self.scores, self.biases, user_bias)


@dataclass
class _AveragesProfile(ScoredCatalogue):
    biases: Biases
    user_bias: float

    def predict(self, items: Ints) -> Floats:
        return self.biases.predict(self.user_bias, items)


def _mean_rating(data: Dataset) -> float:
    return float(rated_rows(data).ratings.mean(dtype=np.float64))


def _without_item_biases(data: Dataset, has_user_bias: bool) -> Model:
    biases = Biases(_mean_rating(data), items=np.zeros(0, np.float32), user_penalty=0.0)
    popularity = like_counts(data)
    return Averages(biases, has_user_bias, scores=popularity, popularity=popularity)


def _fit_global(data: Dataset, params: Params, run: Run) -> Model:
    return _without_item_biases(data, has_user_bias=False)


def _fit_user(data: Dataset, params: Params, run: Run) -> Model:
    return _without_item_biases(data, has_user_bias=True)


def _fit_item(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    mean = _mean_rating(data)
    counts = np.bincount(rated.items, minlength=data.n_items)
    totals = np.bincount(rated.items, rated.ratings - np.float64(mean), data.n_items)
    item_biases = (totals / np.maximum(counts, 1)).astype(np.float32)
    biases = Biases(mean, item_biases, user_penalty=0.0)
    return Averages(biases, has_user_bias=False, scores=item_biases, popularity=like_counts(data))


def _fit_baseline(data: Dataset, params: Params, run: Run) -> Model:
    biases, _ = fit_biases(rated_rows(data), params["user_regularisation"], params["item_regularisation"])
    return Averages(biases, has_user_bias=True, scores=biases.items, popularity=like_counts(data))


METHODS = (
    Method("global-average", "The mean of all ratings: the error to beat. Lists by popularity.", _fit_global),
    Method("user-average", "Each user's mean rating: shows how far raters differ. Lists by popularity.", _fit_user),
    Method("item-average", "Each item's mean rating: a plain chart of the best rated.", _fit_item),
    Method(
        "baseline",
        "The mean plus a user's and an item's bias: good ratings at almost no cost, even on sparse data.",
        _fit_baseline,
        (
            Param("user_regularisation", float, 5.0, "Shrinks a user's bias like this many average ratings.", 0, 1000),
            Param("item_regularisation", float, 5.0, "Shrinks an item's bias like this many average ratings.", 0, 1000),
        ),
    ),
)
