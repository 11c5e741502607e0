"""`log-linear` (Menon and Elkan, 2010): a factor model for each rating level, and a softmax over the levels."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import expectation, expectation_slopes, nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.baselines.biases import fit_biases
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.numerics.kernels import kernel
from models.numerics.linear_algebra import truncated_svd
from models.numerics.sparse import user_item_matrix
from models.ranking.contributions import strongest_contributions

_FOLD_IN_STEPS = 8
_USER_BIAS_PENALTY = 1.0


class LevelFactors(Model):
    """Gives each rating level a probability from its own factors, and predicts the expected rating.

    P(r(u, i) = l) ∝ exp(μ(l) + b(i, l) + b(u, l) + p(u, l)·q(i, l))
    """

    base_rates: BaseRates
    levels: Floats
    # The last item stands for every item added since training.
    biases: Floats  # levels × items: μ + b(i)
    vectors: Floats  # levels × items × [1, q]
    penalties: Floats  # of [b(u), p(u)]

    def fold_in(self, history: History) -> Profile:
        """Find the user's vectors that minimise the penalised cross-entropy of their ratings.

        These are Newton steps, with the curvature replaced by its upper bound ½·XᵀX (Böhning), so none overshoots.
        """
        items, ratings = self.base_rates.trained_ratings(history)
        design = self.vectors.take(items, axis=1)  # X, for each level
        if not design[..., 1:].any():
            return self.base_rates.fallback(history)
        biases = self.biases.take(items, axis=1)
        observed = np.arange(len(self.levels))[:, None] == nearest_level(self.levels, ratings)
        transposed = design.transpose(0, 2, 1)
        inverse_curvature = np.linalg.inv(transposed @ design / 2 + np.diag(self.penalties))

        user = np.zeros((len(self.levels), len(self.penalties), 1), np.float32)
        for _ in range(_FOLD_IN_STEPS):
            logits = biases + (design @ user)[..., 0]
            errors = (observed - softmax(logits, axis=0))[..., None]
            gradient = transposed @ errors - self.penalties[:, None] * user
            user += inverse_curvature @ gradient
        contributions = design * errors / self.penalties
        return _LevelProfile(self, user[..., 0], items, contributions)


@dataclass
class _LevelProfile(Profile):
    model: LevelFactors
    user: Floats  # levels × [b(u), p(u)]
    sources: Ints
    contributions: Floats  # levels × sources × [b(u), p(u)]; at the minimum they sum to the user's vectors

    def _logits(self, items: Ints) -> Floats:
        vectors = self.model.vectors.take(items, axis=1, mode="clip")
        biases = self.model.biases.take(items, axis=1, mode="clip")
        return biases + np.einsum("lif,lf->li", vectors, self.user)

    def candidates(self, eligible: Bools) -> Ints:
        products = self.model.vectors @ self.user[..., None]
        ratings = expectation(self.model.levels, self.model.biases + products[..., 0])
        return top(ratings[:-1], eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        return expectation(self.model.levels, self._logits(items))

    def explain(self, items: Ints) -> list[Explanation]:
        """A rating contributes through the user's factors, by the slope of the expected rating along each."""
        logit_slopes = expectation_slopes(self.model.levels, self._logits(items))
        factors = self.model.vectors.take(items, axis=1, mode="clip")[..., 1:]
        factor_slopes = factors * logit_slopes[..., None]
        contributions = np.tensordot(factor_slopes, self.contributions[..., 1:], axes=([0, 2], [0, 2]))
        return strongest_contributions(self.sources, contributions)


@kernel
def level_pass(
    users: Ints,
    items: Ints,
    row_levels: Ints,
    means: Floats,
    p: Floats,
    q: Floats,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    """Take one gradient step on the cross-entropy for each row. `p` and `q` are owners × [bias, factors] × levels."""
    n_levels = len(means)
    decay = np.float32(1) - rate * penalty
    logits = np.zeros(n_levels, np.float32)
    odds = np.zeros(n_levels, np.float32)
    steps = np.zeros(n_levels, np.float32)
    for row in range(len(row_levels)):
        user = users[row]
        item = items[row]
        highest = np.float32(-np.inf)
        for level in range(n_levels):
            logit = means[level] + p[user, 0, level] + q[item, 0, level]
            for f in range(1, p.shape[1]):
                logit += p[user, f, level] * q[item, f, level]
            logits[level] = logit
            highest = max(highest, logit)

        # The softmax is written out, as compiled code cannot call SciPy's.
        total = np.float32(0)
        for level in range(n_levels):
            odds[level] = np.exp(logits[level] - highest)
            total += odds[level]

        for level in range(n_levels):
            observed = np.float32(level == row_levels[row])
            steps[level] = rate * (observed - odds[level] / total)
            p[user, 0, level] = decay * p[user, 0, level] + steps[level]
            q[item, 0, level] = decay * q[item, 0, level] + steps[level]
        for f in range(1, p.shape[1]):
            for level in range(n_levels):
                user_factor = p[user, f, level]
                item_factor = q[item, f, level]
                p[user, f, level] = decay * user_factor + steps[level] * item_factor
                q[item, f, level] = decay * item_factor + steps[level] * user_factor


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    levels = rating_levels(data)
    row_levels = nearest_level(levels, rated.ratings)
    level_counts = np.bincount(row_levels, minlength=len(levels))
    means = np.log((level_counts + 0.5) / len(rated)).astype(np.float32)

    random = np.random.default_rng(run.seed)
    n_factors = params["factors"]
    shape = (1 + n_factors, len(levels))
    p = random_factors(random, np.diff(rated.starts), shape)
    q = random_factors(random, np.bincount(rated.items, minlength=data.n_items + 1), shape)
    biases, residuals = fit_biases(rated)
    q[:-1, 1:] += _first_item_factors(rated, residuals, levels - biases.mean, n_factors, run.seed)
    for rate, penalty in epochs(params, run, q):
        order = random.permutation(len(rated))
        level_pass(rated.users[order], rated.items[order], row_levels[order], means, p, q, rate, penalty)

    vectors = np.ascontiguousarray(q.transpose(2, 0, 1))
    item_biases = vectors[..., 0] + means[:, None]
    vectors[..., 0] = 1
    penalties = np.full(1 + n_factors, params["user_regularisation"], np.float32)
    penalties[0] = _USER_BIAS_PENALTY
    return LevelFactors(BaseRates.for_rating(data, biases), levels, item_biases, vectors, penalties)


def _first_item_factors(rated: Dataset, residuals: Floats, centred_levels: Floats, n_factors: int, seed: int) -> Floats:
    """Return items × factors × levels: the main axes of the residuals, times each level's distance from the mean.

    Each level sees only a part of the ratings, too few to find the main tastes alone. So all start from the same.
    """
    _, axes = truncated_svd(user_item_matrix(rated, residuals), n_factors, seed)
    axes = axes / max(np.abs(axes).max(), 1e-6)
    standard_levels = centred_levels / max(float(rated.ratings.std()), 1e-6)
    return axes[..., None] * standard_levels.clip(-3, 3)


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
