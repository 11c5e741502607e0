"""`pearson`, `vector` and `user-knn`: score an item from the most similar users' ratings of it."""

from functools import cached_property, partial

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores, lookup, top
from models.core.params import Param, Params
from models.core.requirements import need_likes, rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.knn.similarity import SHRINKAGE, SIMILARITY_PARAMS, OverlapIndex, Similarity
from models.methods.knn.votes import NeighbourProfile, has_other_items, mean_deviations, top_positive, weighted_values
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.numerics.sparse_slices import Entries, entries, rows_by_user, transposed

NEIGHBOURS = Param("neighbours", int, 50, "How many of the nearest users count.", 1, 2000)


class UserNeighbours(Model):
    """Predicts a rating from how far the nearest users' ratings lie from their own centres.

    r(u, i) = centre(u, i) + Σ w(u, v)·(r(v, i) − centre(v, i)) / Σ |w(u, v)|, over the nearest who rated i.
    The centre is the user's mean, and lists are sorted by r. With `on_baseline` the centre is the baseline rating,
    only positive weights count, and lists are sorted by Σ w(u, v) over the nearest users who liked i.
    """

    base_rates: BaseRates
    index: OverlapIndex
    deviations: CsrArrays  # by item
    likes: CsrArrays  # by user
    neighbours: int
    on_baseline: bool

    def fold_in(self, history: History) -> Profile:
        items, values = self._row_of(history)
        profile = _UserNeighboursProfile(self, history, items, values)
        return profile if profile.weights.any() else self.base_rates.fallback(history)

    def _row_of(self, history: History) -> tuple[Ints, Floats]:
        """Return the history as items and values of the kind that the index holds."""
        similarity = self.index.similarity
        if similarity.on_sets:
            return history.liked, np.ones(len(history.liked), np.float32)
        items, ratings = self.base_rates.ratings(history)
        if self.on_baseline:
            return items, ratings - self.base_rates.baseline(history, items)
        if similarity.name == "pearson" and len(items):
            return items, ratings - ratings.mean()
        return items, ratings


class _UserNeighboursProfile(NeighbourProfile):
    def __init__(self, model: UserNeighbours, history: History, items: Ints, values: Floats) -> None:
        self.model = model
        self.history = history
        self.sources = items
        self.values = values
        self.comparison = model.index.compare(items, values)
        self.weights = self.comparison.similarities
        if model.on_baseline:
            self.weights = np.maximum(self.weights, 0)

    @cached_property
    def nearest(self) -> Ints:
        useful = (self.weights > 0) & has_other_items(self.model.index, self.comparison)
        return top(self.weights, useful, self.model.neighbours)

    @cached_property
    def weighted_likes(self) -> Floats:
        """For each item, the summed similarity of the nearest users who liked it."""
        n_items = self.model.base_rates.n_items
        return neighbour_scores(self.model.likes, self.nearest, self.weights[self.nearest], n_items)

    def candidates(self, eligible: Bools) -> Ints:
        return top_positive(self.weighted_likes, eligible)

    def score(self, items: Ints) -> Scores:
        if self.model.on_baseline:
            return Scores(lookup(self.weighted_likes, items))
        return Scores(self._ratings(items))

    def predict(self, items: Ints) -> Floats | None:
        return self._ratings(items) if self.model.base_rates.biases else None

    def _ratings(self, items: Ints) -> Floats:
        model = self.model
        deviations, _ = mean_deviations(model.deviations, self.weights, items, model.neighbours)
        baseline = model.base_rates.baseline(self.history, items)
        if model.on_baseline:
            ratings = baseline + deviations
        else:
            _, own_ratings = model.base_rates.ratings(self.history)
            ratings = own_ratings.mean() + deviations
        return np.where(np.isnan(deviations), baseline, ratings)

    def neighbour_contributions(self, items: Ints) -> Entries:
        model = self.model
        if model.on_baseline:
            return weighted_values(model.likes, self.nearest, self.weights, items)
        _, lowest_weights = mean_deviations(model.deviations, self.weights, items, model.neighbours)
        rated = entries(model.deviations, items)
        weights = self.weights[rated.columns]
        among_nearest = weights >= lowest_weights[rated.owners]
        return rated._replace(values=rated.values * weights * among_nearest)

    def similarity_contributions(self) -> Entries:
        shared = entries(self.model.index.by_column, self.sources)
        products = shared.values * self.values[shared.owners]
        return shared._replace(values=products * np.sign(self.weights[shared.columns]))


def deviations_from_means(rated: Dataset) -> Floats:
    """Return r(u, i) − mean(u) for each row."""
    totals = np.bincount(rated.users, rated.ratings, rated.n_users)
    means = totals / np.maximum(np.diff(rated.starts), 1)
    return (rated.ratings - means[rated.users]).astype(np.float32)


def likes_by_user(data: Dataset) -> CsrArrays:
    """Return the strength of each like, as users × items."""
    return CsrArrays.of(user_item_matrix(data, data.likes))


def like_sets(data: Dataset) -> CsrArrays:
    """Return a 1 for each like, as users × items. Raises MethodError if there is none."""
    need_likes(data)
    return CsrArrays.of(user_item_matrix(data, np.sign(data.likes)))


def _fit_on_means(name: str, data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    deviations = rows_by_user(rated, deviations_from_means(rated))
    compared = deviations if name == "pearson" else rows_by_user(rated, rated.ratings)
    similarity = Similarity(name, params.get("shrinkage", 0.0))
    return UserNeighbours(
        base_rates=BaseRates.for_rating(data),
        index=OverlapIndex.of(compared, data.n_items, similarity),
        deviations=transposed(deviations, data.n_items),
        likes=likes_by_user(rated),
        neighbours=params["neighbours"],
        on_baseline=False,
    )


def _fit_on_baseline(data: Dataset, params: Params, run: Run) -> Model:
    similarity = Similarity.from_params(params)
    # A similarity of sets needs only likes, so there the data may have no ratings at all.
    rated = data.select(~np.isnan(data.ratings)) if similarity.on_sets else rated_rows(data)
    biases, residuals = fit_biases(rated)
    deviations = rows_by_user(rated, residuals)
    compared = like_sets(data) if similarity.on_sets else deviations
    return UserNeighbours(
        base_rates=BaseRates.for_rating(data, biases) if len(rated) else BaseRates.for_ranking(data),
        index=OverlapIndex.of(compared, data.n_items, similarity),
        deviations=transposed(deviations, data.n_items),
        likes=likes_by_user(data if similarity.on_sets else rated),
        neighbours=params["neighbours"],
        on_baseline=True,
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
    (NEIGHBOURS, *SIMILARITY_PARAMS),
)
