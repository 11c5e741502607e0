"""`personality` (Pennock and others, 2000): the user is one of the known users, rating with Gaussian noise."""

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.similarity import XX, XY, YY, Index, N, Similarity
from models.methods.knn.users import likes_by_user
from models.methods.knn.votes import Voted, best_supported, has_more
from models.numerics.kernels import kernel
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries, rows_by_user

_PROPOSERS = 50  # the likeliest types, whose likes are the candidates


class Personalities(Model):
    """P(u is v) ∝ Π noise(r(u, j) | r(v, j)) over u's items, where a factor is uniform if v did not rate j.

    P(r(u, i) = l) ∝ Σ P(u is v)·noise(l | r(v, i)) over the users who rated i. The prediction is its mode, and lists
    are sorted by its mean. Dividing each factor by the uniform one leaves only the co-rated items to visit.
    """

    prior: BaseRates
    index: Index  # of (rating − lowest level) / σ
    offsets: Floats  # for each entry of the index: ln(number of levels / the sum that normalises its Gaussian)
    codes: Ints  # for each entry of the index: its level
    likes: CsrArrays  # by user
    levels: Floats
    sigma: float
    noise: Floats  # true level × reported level

    def fold_in(self, history: History) -> Profile:
        profile = _Diagnosis(self, history)
        return profile if profile.comparison.sums[:, N].any() else self.prior.fallback(history)

    @property
    def offset_rows(self) -> CsrArrays:
        return CsrArrays(self.index.by_column.starts, self.index.by_column.columns, self.offsets)


class _Diagnosis(Voted):
    def __init__(self, model: Personalities, history: History) -> None:
        self.model, self.history = model, history
        self.sources, ratings = model.prior.ratings(history)
        self.values = (ratings - model.levels[0]) / model.sigma
        self.comparison = model.index.compare(self.sources, self.values)
        sums = self.comparison.sums
        offsets = neighbour_scores(model.offset_rows, self.sources, np.ones(len(ratings)), len(sums))
        self.weights = offsets - (sums[:, XX] - 2 * sums[:, XY] + sums[:, YY]) / 2  # in logs

    def candidates(self, eligible: Bools) -> Ints:
        model = self.model
        useful = (self.comparison.sums[:, N] > 0) & has_more(model.index, self.comparison)
        likeliest = top(self.weights, useful, _PROPOSERS)
        support = neighbour_scores(model.likes, likeliest, np.ones(len(likeliest)), len(model.prior.popularity))
        return best_supported(support, eligible)

    def _distributions(self, items: Ints) -> Floats:
        """Items × levels; zeros for an item that nobody rated."""
        raters, items = self.model.index.by_column, np.ascontiguousarray(items, np.int32)
        return _mix(raters.starts, raters.columns, self.model.codes, self.weights, self.model.noise, items)

    def _or_baseline(self, ratings: Floats, distributions: Floats, items: Ints) -> Floats:
        return np.where(distributions.any(axis=1), ratings, self.model.prior.baseline(self.history, items))

    def score(self, items: Ints) -> Scores:
        distributions = self._distributions(items)
        return Scores(self._or_baseline(distributions @ self.model.levels, distributions, items))

    def predict(self, items: Ints) -> Floats:
        distributions = self._distributions(items)
        return self._or_baseline(self.model.levels[distributions.argmax(axis=1)], distributions, items)

    def votes(self, items: Ints) -> Entries:
        rated = entries(self.model.index.by_column, items)
        logs, highest = self.weights[rated.columns], np.full(len(items), -np.inf, np.float32)
        np.maximum.at(highest, rated.owners, logs)
        middle = (self.model.levels[-1] - self.model.levels[0]) / (2 * self.model.sigma)
        return rated._replace(values=np.exp(logs - highest[rated.owners]) * (rated.values - middle))

    def agreements(self) -> Entries:
        shared = entries(self.model.index.by_column, self.sources)
        offsets = entries(self.model.offset_rows, self.sources).values
        return shared._replace(values=offsets - np.square(shared.values - self.values[shared.owners]) / 2)


@kernel
def _mix(starts: Ints, users: Ints, codes: Ints, logs: Floats, noise: Floats, items: Ints) -> Floats:
    mixed = np.zeros((len(items), len(noise)), np.float32)
    for at in range(len(items)):
        if items[at] >= len(starts) - 1:
            continue
        first, last = np.uint64(starts[items[at]]), np.uint64(starts[items[at] + 1])
        highest, total, weights = np.float32(-np.inf), 0.0, np.zeros(len(noise))
        for entry in range(first, last):
            highest = max(highest, logs[np.uint32(users[entry])])
        for entry in range(first, last):
            gap = logs[np.uint32(users[entry])] - highest
            if gap > -16:  # anything less is lost in rounding
                weight = np.exp(gap)
                weights[codes[entry]] += weight
                total += weight
        for true in range(len(noise) if total else 0):
            for level in range(len(noise)):
                mixed[at, level] += weights[true] / total * noise[true, level]
    return mixed


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated, levels = rated_rows(data), rating_levels(data)
    sigma = params["sigma"] * (data.scale.high - data.scale.low)
    steps = (levels - levels[0]) / np.float32(sigma)
    gaussians = np.exp(-np.square(steps[:, None] - steps) / 2)
    by_user = rows_by_user(rated, steps[nearest_level(levels, rated.ratings)])
    index = Index.of(by_user, data.n_items, Similarity("vector"))
    codes, totals = nearest_level(steps, index.by_column.values).astype(np.uint8), gaussians.sum(axis=1)
    offsets, noise = np.log(len(levels) / totals)[codes], gaussians / totals[:, None]
    return Personalities(BaseRates.for_rating(data), index, offsets, codes, likes_by_user(rated), levels, sigma, noise)


PERSONALITY = Method(
    "personality",
    "Personality diagnosis: predicts the likeliest rating level, for scales whose steps are distinct verdicts.",
    _fit,
    (Param("sigma", float, 0.25, "The noise in a rating, as a share of the scale.", 0.02, 2),),
)
