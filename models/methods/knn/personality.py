"""`personality` (Pennock and others, 2000): the user is one of the known users, rating with Gaussian noise."""

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.similarity import XX, XY, YY, OverlapIndex, Similarity
from models.methods.knn.users import likes_by_user
from models.methods.knn.votes import NeighbourProfile, has_other_items, top_positive
from models.numerics.kernels import kernel
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries, rows_by_user

_CANDIDATE_USERS = 50  # the likeliest users, whose likes are the candidates
_NEGLIGIBLE = -16  # a log likelihood this far below the highest is lost in rounding


class Personalities(Model):
    """Weighs each known user by the likelihood that this user is them, and mixes their ratings.

    P(u is v) ∝ Π noise(r(u, j) | r(v, j)) over u's items, where a factor is uniform if v did not rate j.
    P(r(u, i) = l) ∝ Σ P(u is v)·noise(l | r(v, i)) over the users who rated i. The prediction is its mode, and lists
    are sorted by its mean. Dividing each factor by the uniform one leaves only the co-rated items to visit.
    """

    base_rates: BaseRates
    index: OverlapIndex  # of (rating − lowest level) / σ
    log_norms: Floats  # for each entry of the index: ln(number of levels / the sum that normalises its Gaussian)
    entry_levels: Ints  # for each entry of the index: its level
    likes: CsrArrays  # by user
    levels: Floats
    sigma: float
    noise: Floats  # true level × reported level

    def fold_in(self, history: History) -> Profile:
        profile = _PersonalityProfile(self, history)
        return profile if profile.comparison.n_shared.any() else self.base_rates.fallback(history)

    @property
    def log_norms_by_item(self) -> CsrArrays:
        return CsrArrays(self.index.by_column.starts, self.index.by_column.columns, self.log_norms)


class _PersonalityProfile(NeighbourProfile):
    """Its `weights` are the log likelihoods that the user is each known user."""

    def __init__(self, model: Personalities, history: History) -> None:
        self.model = model
        self.history = history
        self.sources, ratings = model.base_rates.ratings(history)
        self.values = (ratings - model.levels[0]) / model.sigma
        self.comparison = model.index.compare(self.sources, self.values)
        sums = self.comparison.sums
        squared_distances = sums[:, XX] - 2 * sums[:, XY] + sums[:, YY]
        log_norms = neighbour_scores(model.log_norms_by_item, self.sources, np.ones(len(ratings)), len(sums))
        self.weights = log_norms - squared_distances / 2

    def candidates(self, eligible: Bools) -> Ints:
        model = self.model
        useful = (self.comparison.n_shared > 0) & has_other_items(model.index, self.comparison)
        likeliest = top(self.weights, useful, _CANDIDATE_USERS)
        likes = neighbour_scores(model.likes, likeliest, np.ones(len(likeliest)), model.base_rates.n_items)
        return top_positive(likes, eligible)

    def score(self, items: Ints) -> Scores:
        distributions = self._distributions(items)
        means = distributions @ self.model.levels
        return Scores(self._or_baseline(means, distributions, items))

    def predict(self, items: Ints) -> Floats:
        distributions = self._distributions(items)
        modes = self.model.levels[distributions.argmax(axis=1)]
        return self._or_baseline(modes, distributions, items)

    def _distributions(self, items: Ints) -> Floats:
        model = self.model
        raters = model.index.by_column
        items = np.ascontiguousarray(items, np.int32)
        return _mix_levels(raters.starts, raters.columns, model.entry_levels, self.weights, model.noise, items)

    def _or_baseline(self, ratings: Floats, distributions: Floats, items: Ints) -> Floats:
        """Return the ratings, with the baseline in place of those of items that nobody rated."""
        return np.where(distributions.any(axis=1), ratings, self.model.base_rates.baseline(self.history, items))

    def neighbour_contributions(self, items: Ints) -> Entries:
        rated = entries(self.model.index.by_column, items)
        log_likelihoods = self.weights[rated.columns]
        highest = np.full(len(items), -np.inf, np.float32)
        np.maximum.at(highest, rated.owners, log_likelihoods)
        likelihoods = np.exp(log_likelihoods - highest[rated.owners])
        middle = (self.model.levels[-1] - self.model.levels[0]) / (2 * self.model.sigma)
        return rated._replace(values=likelihoods * (rated.values - middle))

    def similarity_contributions(self) -> Entries:
        shared = entries(self.model.index.by_column, self.sources)
        log_norms = entries(self.model.log_norms_by_item, self.sources).values
        differences = shared.values - self.values[shared.owners]
        return shared._replace(values=log_norms - np.square(differences) / 2)


@kernel
def _mix_levels(
    starts: Ints, raters: Ints, entry_levels: Ints, log_likelihoods: Floats, noise: Floats, items: Ints
) -> Floats:
    """Return each level's probability, as items × levels. An item that nobody rated has zeros."""
    n_levels = len(noise)
    distributions = np.zeros((len(items), n_levels), np.float32)
    for at in range(len(items)):
        item = items[at]
        if item >= len(starts) - 1 or starts[item] == starts[item + 1]:
            continue
        first = np.uint64(starts[item])
        last = np.uint64(starts[item + 1])
        highest = np.float32(-np.inf)
        for entry in range(first, last):
            highest = max(highest, log_likelihoods[np.uint32(raters[entry])])

        level_weights = np.zeros(n_levels)
        total = 0.0
        for entry in range(first, last):
            relative = log_likelihoods[np.uint32(raters[entry])] - highest
            if relative > _NEGLIGIBLE:
                weight = np.exp(relative)
                level_weights[entry_levels[entry]] += weight
                total += weight
        if total:
            for true in range(n_levels):
                for reported in range(n_levels):
                    distributions[at, reported] += level_weights[true] / total * noise[true, reported]
    return distributions


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    levels = rating_levels(data)
    sigma = params["sigma"] * (data.scale.high - data.scale.low)
    scaled_levels = (levels - levels[0]) / np.float32(sigma)
    gaussians = np.exp(-np.square(scaled_levels[:, None] - scaled_levels) / 2)
    totals = gaussians.sum(axis=1)
    noise = gaussians / totals[:, None]

    by_user = rows_by_user(rated, scaled_levels[nearest_level(levels, rated.ratings)])
    index = OverlapIndex.of(by_user, data.n_items, Similarity("vector"))
    entry_levels = nearest_level(scaled_levels, index.by_column.values).astype(np.uint8)
    log_norms = np.log(len(levels) / totals)[entry_levels]
    base_rates = BaseRates.for_rating(data)
    return Personalities(base_rates, index, log_norms, entry_levels, likes_by_user(rated), levels, sigma, noise)


PERSONALITY = Method(
    "personality",
    "Personality diagnosis: predicts the likeliest rating level, for scales whose steps are distinct verdicts.",
    _fit,
    (Param("sigma", float, 0.25, "The noise in a rating, as a share of the scale.", 0.02, 2),),
)
