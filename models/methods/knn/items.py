"""`item-knn`: score an item by its similarity to the items in the user's history."""

from functools import cached_property

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, lookup
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.knn.nearest import nearest_rows
from models.methods.knn.similarity import SIMILARITY_PARAMS, Similarity
from models.methods.knn.users import like_sets
from models.methods.linear.weights import ItemWeights, ItemWeightsProfile
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse_slices import rows_by_user, transposed


class ItemNeighbours(ItemWeights):
    """Ranks an item by its summed similarity w(i, j) to the user's likes, and rates it from their ratings.

    r(u, i) = baseline(u, i) + Σ w(i, j)·(r(u, j) − baseline(u, j)) / Σ w(i, j), over i's nearest that u rated.
    """

    def fold_in(self, history: History) -> Profile:
        if self.base_rates.biases:
            return _ItemRatingsProfile(self, history)
        return ItemWeightsProfile(self, history)


class _ItemRatingsProfile(ItemWeightsProfile):
    """Also predicts ratings. Dislikes alone give no list, but they still move the ratings."""

    @cached_property
    def mean_residuals(self) -> Floats:
        base_rates = self.model.base_rates
        weights = self.model.weights
        items, ratings = base_rates.ratings(self.history)
        residuals = ratings - base_rates.baseline(self.history, items)
        totals = neighbour_scores(weights, items, residuals, len(weights))
        total_weights = neighbour_scores(weights, items, np.ones(len(items)), len(weights))
        return totals / (total_weights + np.float32(1e-30))

    def predict(self, items: Ints) -> Floats:
        return self.model.base_rates.baseline(self.history, items) + lookup(self.mean_residuals, items)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    similarity = Similarity.from_params(params)
    if similarity.on_sets:
        by_user = like_sets(data)
        base_rates = BaseRates.for_rating(data) if data.has_ratings else BaseRates.for_ranking(data)
    else:
        rated = rated_rows(data)
        biases, residuals = fit_biases(rated)
        by_user = rows_by_user(rated, residuals)
        base_rates = BaseRates.for_rating(data, biases)
    by_item = transposed(by_user, data.n_items)
    nearest = nearest_rows(by_item, data.n_users, similarity, params["neighbours"])
    return ItemNeighbours(base_rates, transposed(nearest, data.n_items))


ITEM_KNN = Method(
    "item-knn",
    "Items that go with the ones in the history: quick to serve and easy to explain, from ratings or plain likes.",
    _fit,
    (Param("neighbours", int, 100, "How many nearest items each item keeps.", 1, 500), *SIMILARITY_PARAMS),
)
