"""`k-means`: users fall into clusters, and a cluster rates as one."""

import warnings
from dataclasses import dataclass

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

_RANK = 16


class Clusters(Model):
    """r(u, i) = baseline(u, i) + Σ residual(v, i) / (n + shrinkage), over the n users of u's cluster who rated i.

    Users are clustered by the direction of their residuals, along the main axes of everyone's.
    """

    prior: BaseRates
    axes: Floats  # items × rank
    centres: Floats
    shifts: CsrArrays  # by cluster

    def fold_in(self, history: History) -> Profile:
        assert self.prior.biases
        items, ratings = self.prior.trained_ratings(history)
        pulls = (ratings - self.prior.baseline(history, items))[:, None] * self.axes[items]
        if not pulls.any():
            return self.prior.fallback(history)
        cluster = np.square(self.centres - unit(pulls.sum(axis=0))).sum(axis=1).argmin()
        scores, (rated, shifts) = self.prior.biases.items.copy(), self.shifts.row(int(cluster))
        scores[rated] += shifts
        level = self.prior.biases.mean + self.prior.biases.of_user(history)
        return _Member(scores, level, items, pulls @ (self.centres[cluster] - self.centres.mean(axis=0)))


@dataclass
class _Member(ScoredCatalogue):
    level: float
    sources: Ints
    pulls: Floats  # toward this cluster, and away from the others

    def predict(self, items: Ints) -> Floats:
        return self.level + self.score(items).values

    def explain(self, items: Ints) -> list[Explanation]:
        """The history only chooses the cluster, so every item has the same reasons."""
        return strongest_contributions(self.sources, self.pulls[None]) * len(items)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    biases, residuals = fit_biases(rated)
    matrix, users = user_item_matrix(rated, residuals), np.unique(rated.users)
    _, axes = truncated_svd(matrix, _RANK, run.seed)
    means = KMeans(min(params["clusters"], len(users)), random_state=run.seed % 2**32)
    # On several threads, sums would come in any order. The warning is about users who coincide, which does no harm.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        used, labels = np.unique(means.fit_predict(unit(matrix @ axes)[users]), return_inverse=True)
    cells, shape = (labels[np.searchsorted(users, rated.users)], rated.items), (len(used), data.n_items)
    shifts, counts = (csr_array((values, cells), shape=shape) for values in (residuals, np.ones(len(rated))))
    shifts.data /= counts.data + params["shrinkage"]
    return Clusters(BaseRates.for_rating(data, biases), axes, means.cluster_centers_[used], CsrArrays.of(shifts))


K_MEANS = Method(
    "k-means",
    "Ratings from a cluster of like-minded users: a small model, for audiences that fall into a few camps.",
    _fit,
    (
        Param("clusters", int, 8, "How many clusters.", 1, 1000),
        Param("shrinkage", float, 10.0, "Pulls a cluster's rating toward the baseline like this many users.", 0, 1000),
    ),
)
