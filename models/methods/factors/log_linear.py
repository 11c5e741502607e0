"""`log-linear` (Menon and Elkan, 2010): a factor model for each rating level, and a softmax over the levels."""

from dataclasses import dataclass

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import chances, expectation, expectation_slopes, nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.numerics.kernels import kernel
from models.numerics.linear_algebra import truncated_svd
from models.numerics.sparse import user_item_matrix
from models.ranking.contributions import strongest_contributions

_START = 1.0  # the largest first factor, for a level one standard deviation from the mean
_ROUNDS = 8
_USER_BIAS_PENALTY = 1.0


class LevelFactors(Model):
    """P(r(u, i) = l) ∝ exp(μ(l) + b(i, l) + b(u, l) + p(u, l)·q(i, l)). The prediction is the expectation."""

    prior: BaseRates
    levels: Floats
    # The last item stands for every item added since training.
    biases: Floats  # levels × items: μ + b(i)
    vectors: Floats  # levels × items × [1, q]
    penalties: Floats  # of [b(u), p(u)]

    def fold_in(self, history: History) -> Profile:
        """Minimise the penalised cross-entropy. Its curvature is at most ½·XᵀX (Böhning), so these steps are safe."""
        items, ratings = self.prior.trained_ratings(history)
        rows, biases = self.vectors.take(items, axis=1), self.biases.take(items, axis=1)
        if not rows[..., 1:].any():
            return self.prior.fallback(history)
        given = np.arange(len(self.levels))[:, None] == nearest_level(self.levels, ratings)
        columns, penalties = rows.transpose(0, 2, 1), self.penalties[:, None]
        steps = np.linalg.inv(columns @ rows / 2 + np.diag(self.penalties))
        user = np.zeros((*columns.shape[:2], 1), np.float32)
        for _ in range(_ROUNDS):
            errors = (given - chances(biases + (rows @ user)[..., 0]))[..., None]
            user += steps @ (columns @ errors - penalties * user)
        return _Distributions(self, user[..., 0], items, rows * errors / self.penalties)


@dataclass
class _Distributions(Profile):
    model: LevelFactors
    user: Floats  # levels × [b(u), p(u)]
    sources: Ints
    pulls: Floats  # levels × sources × factors; at the minimum they sum to the user's vectors

    def _logits(self, items: Ints) -> Floats:
        rows, biases = (part.take(items, axis=1, mode="clip") for part in (self.model.vectors, self.model.biases))
        return biases + np.einsum("lif,lf->li", rows, self.user)

    def candidates(self, eligible: Bools) -> Ints:
        logits = self.model.biases + (self.model.vectors @ self.user[..., None])[..., 0]
        return top(expectation(self.model.levels, logits)[:-1], eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        return expectation(self.model.levels, self._logits(items))

    def explain(self, items: Ints) -> list[Explanation]:
        slopes = expectation_slopes(self.model.levels, self._logits(items))
        factors = self.model.vectors.take(items, axis=1, mode="clip")[..., 1:] * slopes[..., None]
        return strongest_contributions(self.sources, np.tensordot(factors, self.pulls[..., 1:], axes=([0, 2], [0, 2])))


@kernel
def level_pass(
    users: Ints,
    items: Ints,
    codes: Ints,
    means: Floats,
    p: Floats,
    q: Floats,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    """SGD on the cross-entropy. `p` and `q` are owners × [bias, factors] × levels."""
    count, keep = len(means), np.float32(1) - rate * penalty
    steps = np.zeros(count, np.float32)
    for row in range(len(codes)):
        user, item = users[row], items[row]
        highest, total = np.float32(-np.inf), np.float32(0)
        for level in range(count):
            logit = means[level] + p[user, 0, level] + q[item, 0, level]
            for f in range(1, p.shape[1]):
                logit += p[user, f, level] * q[item, f, level]
            steps[level], highest = logit, max(highest, logit)
        for level in range(count):
            steps[level] = np.exp(steps[level] - highest)
            total += steps[level]
        for level in range(count):
            steps[level] = rate * (np.float32(level == codes[row]) - steps[level] / total)
            p[user, 0, level] = keep * p[user, 0, level] + steps[level]
            q[item, 0, level] = keep * q[item, 0, level] + steps[level]
        for f in range(1, p.shape[1]):
            for level in range(count):
                mine, theirs = p[user, f, level], q[item, f, level]
                p[user, f, level] = keep * mine + steps[level] * theirs
                q[item, f, level] = keep * theirs + steps[level] * mine


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated, levels, random = rated_rows(data), rating_levels(data), np.random.default_rng(run.seed)
    codes = nearest_level(levels, rated.ratings)
    means = np.log((np.bincount(codes, minlength=len(levels)) + 0.5) / len(codes)).astype(np.float32)
    shape = 1 + params["factors"], len(levels)
    p = random_factors(random, np.diff(rated.starts), shape, 0.02)
    q = random_factors(random, np.bincount(rated.items, minlength=data.n_items + 1), shape, 0.02)
    # Each level sees only a part of the ratings, too few to find the main tastes alone. So all start from the same.
    biases, residuals = fit_biases(rated)
    _, axes = truncated_svd(user_item_matrix(rated, residuals), params["factors"], run.seed)
    slopes = (levels - biases.mean) / max(float(rated.ratings.std()), 1e-6)
    q[:-1, 1:] += _START * (axes / max(np.abs(axes).max(), 1e-6))[..., None] * slopes.clip(-3, 3)
    for settings in epochs(params, run, q):
        order = random.permutation(len(codes))  # gathered first: within the loop, each cache miss would be waited for
        level_pass(rated.users[order], rated.items[order], codes[order], means, p, q, *settings)
    vectors = np.ascontiguousarray(q.transpose(2, 0, 1))
    offsets = vectors[..., 0] + means[:, None]
    vectors[..., 0] = 1
    penalties = np.array([_USER_BIAS_PENALTY] + [params["user_regularisation"]] * params["factors"], np.float32)
    return LevelFactors(BaseRates.for_rating(data, biases), levels, offsets, vectors, penalties)


LOG_LINEAR = Method(
    "log-linear",
    "A probability for each rating level: for scales whose steps are not evenly spaced.",
    _fit,
    (
        factors_param(4, most=32),
        *descent_params(20, 0.06, 0.015),
        Param("user_regularisation", float, 6.0, "Shrinks the vectors that are fitted to a history.", 0.01, 1000),
    ),
)
