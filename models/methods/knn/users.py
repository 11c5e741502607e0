"""`pearson`, `vector` and `user-knn`: ask the users most like this one."""

from functools import cached_property, partial

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores, lookup, top
from models.core.params import Param, Params
from models.core.requirements import need_likes, rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.knn.similarity import CHOICE, ON_SETS, SHRINKAGE, Index, Similarity
from models.methods.knn.votes import Voted, best_supported, has_more, mean_deviations, votes_of
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.numerics.sparse_slices import Entries, entries, rows_by_user, transposed

NEIGHBOURS = Param("neighbours", int, 50, "How many of the nearest users have a say.", 1, 2000)


class UserNeighbours(Model):
    """r(u, i) = centre(u, i) + Σ w(u, v)·(r(v, i) − centre(v, i)) / Σ |w(u, v)|, over the nearest who rated i.

    The centre is the user's mean, and lists are sorted by r. With `on_baseline` the centre is the baseline rating,
    only positive weights count, and lists are sorted by Σ w(u, v) over the nearest users who liked i.
    """

    prior: BaseRates
    index: Index
    deviations: CsrArrays  # by item
    likes: CsrArrays  # by user
    neighbours: int
    on_baseline: bool

    def fold_in(self, history: History) -> Profile:
        values: Floats
        if self.index.similarity.name in ON_SETS:
            items, values = history.liked, np.ones(len(history.liked), np.float32)
        else:
            items, values = self.prior.ratings(history)
            if self.on_baseline:
                values = values - self.prior.baseline(history, items)
            elif self.index.similarity.name == "pearson" and len(items):
                values = values - values.mean()
        profile = _Neighbourhood(self, history, items, values)
        return profile if profile.weights.any() else self.prior.fallback(history)


class _Neighbourhood(Voted):
    def __init__(self, model: UserNeighbours, history: History, items: Ints, values: Floats) -> None:
        self.model, self.history, self.sources, self.values = model, history, items, values
        self.comparison = model.index.compare(items, values)
        self.weights = np.maximum(self.comparison.weights, 0) if model.on_baseline else self.comparison.weights

    @cached_property
    def nearest(self) -> Ints:
        useful = (self.weights > 0) & has_more(self.model.index, self.comparison)
        return top(self.weights, useful, self.model.neighbours)

    @cached_property
    def support(self) -> Floats:
        return neighbour_scores(self.model.likes, self.nearest, self.weights[self.nearest], len(self.model.deviations))

    def candidates(self, eligible: Bools) -> Ints:
        return best_supported(self.support, eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(lookup(self.support, items) if self.model.on_baseline else self._ratings(items))

    def predict(self, items: Ints) -> Floats | None:
        return self._ratings(items) if self.model.prior.biases else None

    def _ratings(self, items: Ints) -> Floats:
        model = self.model
        shifts, _ = mean_deviations(model.deviations, self.weights, items, model.neighbours)
        baseline = model.prior.baseline(self.history, items)
        centre = baseline if model.on_baseline else model.prior.ratings(self.history)[1].mean()
        return np.where(np.isnan(shifts), baseline, centre + shifts)

    def votes(self, items: Ints) -> Entries:
        model = self.model
        if model.on_baseline:
            return votes_of(model.likes, self.nearest, self.weights, items)
        _, floors = mean_deviations(model.deviations, self.weights, items, model.neighbours)
        rated = entries(model.deviations, items)
        weights = self.weights[rated.columns]
        return rated._replace(values=rated.values * weights * (weights >= floors[rated.owners]))

    def agreements(self) -> Entries:
        shared = entries(self.model.index.by_column, self.sources)
        return shared._replace(
            values=shared.values * self.values[shared.owners] * np.sign(self.weights[shared.columns])
        )


def from_user_means(rated: Dataset) -> Floats:
    """r(u, i) − mean(u) for each row."""
    means = np.bincount(rated.users, rated.ratings, rated.n_users) / np.maximum(np.diff(rated.starts), 1)
    return (rated.ratings - means[rated.users]).astype(np.float32)


def likes_by_user(data: Dataset) -> CsrArrays:
    return CsrArrays.of(user_item_matrix(data, data.likes))


def like_sets(data: Dataset) -> CsrArrays:
    need_likes(data)
    return CsrArrays.of(user_item_matrix(data, np.sign(data.likes)))


def _fit_on_means(name: str, data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    deviations = rows_by_user(rated, from_user_means(rated))
    compared = deviations if name == "pearson" else rows_by_user(rated, rated.ratings)
    index = Index.of(compared, data.n_items, Similarity(name, params.get("shrinkage", 0.0)))
    by_item = transposed(deviations, data.n_items)
    return UserNeighbours(BaseRates.for_rating(data), index, by_item, likes_by_user(rated), params["neighbours"], False)


def _fit_on_baseline(data: Dataset, params: Params, run: Run) -> Model:
    similarity = Similarity.chosen(params)
    on_sets = similarity.name in ON_SETS
    rated = data.select(~np.isnan(data.ratings)) if on_sets else rated_rows(data)
    biases, residuals = fit_biases(rated)
    deviations = rows_by_user(rated, residuals)
    return UserNeighbours(
        BaseRates.for_rating(data, biases) if len(rated) else BaseRates.for_ranking(data),
        Index.of(like_sets(data) if on_sets else deviations, data.n_items, similarity),
        transposed(deviations, data.n_items),
        likes_by_user(data if on_sets else rated),
        params["neighbours"],
        True,
    )


PEARSON = Method(
    "pearson",
    "Ratings from the users whose ratings correlate with this user's: the classic reference, for dense ratings.",
    partial(_fit_on_means, "pearson"),
    (NEIGHBOURS, SHRINKAGE),
)
VECTOR = Method(
    "vector",
    "Ratings from the users with the closest rating vectors: finds neighbours where histories overlap little.",
    partial(_fit_on_means, "vector"),
    (NEIGHBOURS,),
)
USER_KNN = Method(
    "user-knn",
    "What the most similar users liked: good lists from ratings or plain likes, with almost no training.",
    _fit_on_baseline,
    (NEIGHBOURS, *CHOICE),
)
