"""`item-knn`: an item is as good as the history items that are most like it."""

from functools import cached_property

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, lookup
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.knn.similarity import CHOICE, ON_SETS, Similarity, nearest_rows
from models.methods.knn.users import like_sets
from models.methods.linear.weights import ItemWeights, Summed
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse_slices import rows_by_user, transposed


class ItemNeighbours(ItemWeights):
    """r(u, i) = baseline(u, i) + Σ w(i, j)·(r(u, j) − baseline(u, j)) / Σ w(i, j), over i's nearest that u rated.

    Lists are sorted by Σ w(i, j) over those that u liked.
    """

    def fold_in(self, history: History) -> Profile:
        return (_Rated if self.prior.biases else Summed)(self, history)


class _Rated(Summed):
    """Dislikes alone give no list, but they still move the ratings."""

    @cached_property
    def shifts(self) -> Floats:
        prior, weights = self.model.prior, self.model.weights
        items, ratings = prior.ratings(self.history)
        total = neighbour_scores(weights, items, ratings - prior.baseline(self.history, items), len(weights))
        return total / (neighbour_scores(weights, items, np.ones(len(items)), len(weights)) + np.float32(1e-30))

    def predict(self, items: Ints) -> Floats:
        return self.model.prior.baseline(self.history, items) + lookup(self.shifts, items)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    similarity = Similarity.chosen(params)
    if similarity.name in ON_SETS:
        by_user, prior = (
            like_sets(data),
            BaseRates.for_rating(data) if data.has_ratings else BaseRates.for_ranking(data),
        )
    else:
        rated = rated_rows(data)
        biases, residuals = fit_biases(rated)
        by_user, prior = rows_by_user(rated, residuals), BaseRates.for_rating(data, biases)
    nearest = nearest_rows(transposed(by_user, data.n_items), data.n_users, similarity, params["neighbours"])
    return ItemNeighbours(prior, transposed(nearest, data.n_items))


ITEM_KNN = Method(
    "item-knn",
    "Items that go with the ones in the history: quick to serve and easy to explain, from ratings or plain likes.",
    _fit,
    (Param("neighbours", int, 100, "How many nearest items each item keeps.", 1, 500), *CHOICE),
)
