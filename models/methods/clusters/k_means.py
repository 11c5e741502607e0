"""`k-means`: sort users into clusters, and predict from the ratings of the user's cluster."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, ScoredCatalogue
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.numerics.linear_algebra import truncated_svd, unit
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.ranking.contributions import strongest_contributions
from models.validation.splits import hold_out

_RANK = 16  # the dimensions in which users are clustered
_COUNTS = (2, 3, 4, 6, 8, 12, 16)  # of clusters, to choose from
_VALIDATION_USERS = 1000


class Clusters(Model):
    """Predicts the baseline rating plus the mean residual of the user's cluster, shrunk toward 0.

    r(u, i) = baseline(u, i) + Σ residual(v, i) / (n + shrinkage), over the n users of u's cluster who rated i.
    Users are clustered by the direction of their residuals, along the main axes of everyone's.
    """

    base_rates: BaseRates
    axes: Floats  # items × rank
    centres: Floats  # clusters × rank
    mean_residuals: CsrArrays  # clusters × items

    def report(self) -> dict[str, Any]:
        return {"settings": {"clusters": len(self.centres)}}

    def fold_in(self, history: History) -> Profile:
        biases = self.base_rates.biases
        assert biases
        items, ratings = self.base_rates.trained_ratings(history)
        residuals = ratings - self.base_rates.baseline(history, items)
        projections = residuals[:, None] * self.axes[items]
        if not projections.any():
            return self.base_rates.fallback(history)

        position = unit(projections.sum(axis=0))
        distances = np.square(self.centres - position).sum(axis=1)
        cluster = int(distances.argmin())
        rated, mean_residuals = self.mean_residuals.row(cluster)
        scores = biases.items.copy()
        scores[rated] += mean_residuals
        user_mean = biases.mean + biases.of_user(history)
        toward_cluster = self.centres[cluster] - self.centres.mean(axis=0)
        return _ClusterProfile(scores, user_mean, items, projections @ toward_cluster)


@dataclass
class _ClusterProfile(ScoredCatalogue):
    user_mean: float  # μ + b(u)
    sources: Ints
    contributions: Floats  # how far each source moved the user toward this cluster, and away from the others

    def predict(self, items: Ints) -> Floats:
        return self.user_mean + self.score(items).values

    def explain(self, items: Ints) -> list[Explanation]:
        """The history only chooses the cluster, so every item has the same explanation."""
        (explanation,) = strongest_contributions(self.sources, self.contributions[None])
        return [explanation] * len(items)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    count = params["clusters"] or _choose_count(rated, params["shrinkage"], run.seed)
    return _fit_clusters(data, count, params["shrinkage"], run.seed)


def _choose_count(rated: Dataset, shrinkage: float, seed: int) -> int:
    """Return the number of clusters that best predicts a held-out fifth of the ratings. Of equals, the lowest."""
    held = hold_out(rated, "random", seed=seed)
    train = rated.select(~held)
    test = rated.select(held)
    users = np.random.default_rng(seed).permutation(np.unique(test.users))[:_VALIDATION_USERS]

    def squared_error(count: int) -> float:
        model = _fit_clusters(train, count, shrinkage, seed)
        total = 0.0
        for user in users:
            later = test.history(user)
            predicted = model.fold_in(train.history(user)).predict(later.items)
            assert predicted is not None
            total += np.square(predicted - later.ratings).sum()
        return total

    return min(_COUNTS, key=squared_error)


def _fit_clusters(data: Dataset, count: int, shrinkage: float, seed: int) -> Clusters:
    rated = rated_rows(data)
    biases, residuals = fit_biases(rated)
    matrix = user_item_matrix(rated, residuals)
    _, axes = truncated_svd(matrix, _RANK, seed)
    users = np.unique(rated.users)
    positions = unit(matrix @ axes)[users]
    centres, user_clusters = _cluster(positions, min(count, len(users)), seed)

    row_clusters = user_clusters[np.searchsorted(users, rated.users)]
    cells = (row_clusters, rated.items)
    shape = (len(centres), data.n_items)
    means = csr_array((residuals, cells), shape=shape)
    counts = csr_array((np.ones(len(rated)), cells), shape=shape)
    means.data /= counts.data + shrinkage
    return Clusters(BaseRates.for_rating(data, biases), axes, centres, CsrArrays.of(means))


def _cluster(positions: Floats, count: int, seed: int) -> tuple[Floats, Ints]:
    """Return the centres of the clusters that have members, and each position's index among them."""
    k_means = KMeans(count, random_state=seed % 2**32)
    # On several threads, sums would come in any order. The warning is about users who coincide, which does no harm.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        labels = k_means.fit_predict(positions)
    used, clusters = np.unique(labels, return_inverse=True)
    return k_means.cluster_centers_[used], clusters


K_MEANS = Method(
    "k-means",
    "Ratings from a cluster of like-minded users: a small model, for audiences that fall into a few camps.",
    _fit,
    (
        Param("clusters", int, None, "How many clusters.", 1, 1000),
        Param("shrinkage", float, 10.0, "Pulls a cluster's rating toward the baseline like this many users.", 0, 1000),
    ),
)
