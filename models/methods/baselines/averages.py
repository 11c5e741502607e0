"""The averages and the bias baseline, which any rating model should beat."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import Popular
from models.methods.baselines.biases import Biases, fit_biases
from models.methods.baselines.popularity import like_counts


@dataclass
class _Averaged(ScoredCatalogue):
    biases: Biases
    user_bias: float

    def predict(self, items: Ints) -> Floats:
        return self.biases.predict(self.user_bias, items)


class Averages(Model):
    """r(u, i) = μ + b(u) + b(i), with either bias left out or unregularised."""

    biases: Biases
    personal: bool  # whether b(u) counts
    order: Floats  # b(i), or popularity where every item has the same rating
    popularity: Floats | None = None  # for an empty history; an artifact may lack it

    def fold_in(self, history: History) -> Profile:
        if not len(history) and self.popularity is not None:
            return Popular(self.popularity, self.biases, 0.0)
        return _Averaged(self.order, self.biases, self.biases.of_user(history) if self.personal else 0.0)


def _mean_alone(data: Dataset) -> Biases:
    return Biases(float(rated_rows(data).ratings.mean(dtype=np.float64)), np.zeros(0, np.float32), 0.0)


def _fit_global(data: Dataset, params: Params, run: Run) -> Model:
    likes = like_counts(data)
    return Averages(_mean_alone(data), False, likes, likes)


def _fit_user(data: Dataset, params: Params, run: Run) -> Model:
    likes = like_counts(data)
    return Averages(_mean_alone(data), True, likes, likes)


def _fit_item(data: Dataset, params: Params, run: Run) -> Model:
    rated, mean = rated_rows(data), _mean_alone(data).mean
    counts = np.maximum(np.bincount(rated.items, minlength=data.n_items), 1)
    offsets = (np.bincount(rated.items, rated.ratings - np.float64(mean), data.n_items) / counts).astype(np.float32)
    return Averages(Biases(mean, offsets, 0.0), False, offsets, like_counts(data))


def _fit_baseline(data: Dataset, params: Params, run: Run) -> Model:
    biases, _ = fit_biases(rated_rows(data), params["user_regularisation"], params["item_regularisation"])
    return Averages(biases, True, biases.items, like_counts(data))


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
