"""Matrix factorisation by variational Bayes, which learns its own regularisation.

rating = user·item + noise. Each vector has a Gaussian prior whose mean is a regression on side features. The user's
first entry and the item's second are held at 1, which makes the other two the biases.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Floats, Ints
from models.core.parts import Part
from models.numerics.kernels import kernel
from models.numerics.parallel import parallel_map

SIZE = 16
HELD = 1e-6  # the variance of an entry that is held at 1


class Prior(Part):
    regression: Floats  # side features × SIZE; the last feature is a constant 1
    variances: Floats


class Factorisation(NamedTuple):
    items: Floats  # items × (means, then variances)
    item_prior: Prior
    user_prior: Prior
    noise: float  # a variance


def factorise(ratings: csr_array, user_side: Floats, item_side: Floats, start: Floats, sweeps: int) -> Factorisation:
    """`ratings` are centred and of about unit variance. `start` holds first guesses at the items' factors."""
    user_prior, item_prior, noise = _first_prior(user_side, 0, 1.0), _first_prior(item_side, 1, 0.02), 0.6
    items = np.zeros((len(item_side), 2 * SIZE), np.float32)
    items[:, 1], items[:, 2:SIZE] = 1, start[:, : SIZE - 2]
    rows = ratings.indptr.astype(np.int64), ratings.indices.astype(np.int32), ratings.data.astype(np.float32)
    user_counts, item_counts = np.diff(rows[0]), np.bincount(rows[1], minlength=len(items))
    user_fit, item_fit = _Regression(user_side, user_counts, 0), _Regression(item_side, item_counts, 1)
    halves = np.searchsorted(rows[0], [0, len(rows[1]) // 2, len(rows[1])])
    for _ in range(sweeps):
        means = user_side @ user_prior.regression
        jobs = (
            (rows[0][a : b + 1], *rows[1:], items, means[a:b], user_prior.variances, noise)
            for a, b in zip(halves, [halves[1], len(means)], strict=False)
        )
        one, other = parallel_map(_user_pass, jobs, "threads" if len(rows[1]) > 200_000 else None)
        users, moments, sums = np.concatenate([one[0], other[0]]), one[1] + other[1], one[2] + other[2]
        items, error = _item_pass(moments, sums, item_side @ item_prior.regression, item_prior.variances, noise)
        noise = max((float(np.square(rows[2], dtype=np.float64).sum()) + error + 3) / (len(rows[2]) + 5), 0.01)
        user_prior, item_prior = user_fit.prior(users, user_prior), item_fit.prior(items, item_prior)
    return Factorisation(items, item_prior, user_prior, noise)


def _first_prior(side: Floats, held: int, variance: float) -> Prior:
    regression, variances = np.zeros((side.shape[1], SIZE), np.float32), np.full(SIZE, variance, np.float32)
    regression[-1, held], variances[held], variances[1 - held] = 1, HELD, 0.2
    return Prior(regression, variances)


class _Regression:
    """Refits a prior to the posteriors of those who have ratings."""

    def __init__(self, side: Floats, counts: Ints, held: int) -> None:
        self.rated, self.held = counts > 0, held
        self.side, self.weights = side[self.rated], (counts / (counts + 5))[self.rated, None].astype(np.float32)
        self.inverse = np.linalg.inv((self.side * self.weights).T @ self.side + 3 * np.eye(side.shape[1]))

    def prior(self, posteriors: Floats, before: Prior) -> Prior:
        means, variances = posteriors[self.rated, :SIZE], posteriors[self.rated, SIZE:]
        regression = (self.inverse @ (self.side.T @ (means * self.weights))).astype(np.float32)
        regression[:, self.held] = before.regression[:, self.held]
        spreads = (((means - self.side @ regression) ** 2 + variances) * self.weights).sum(axis=0)
        spreads = np.maximum((spreads + 5 * before.variances) / (self.weights.sum() + 5), HELD)
        spreads[self.held] = HELD
        return Prior(regression, spreads.astype(np.float32))


@kernel
def user_posterior(
    items: Floats, rows: Ints, ratings: Floats, mean: Floats, variances: Floats, noise: float
) -> tuple[Floats, Floats]:
    """The mean and covariance of one user's vector, from their ratings of `items[rows]`."""
    moments, sums = np.zeros((SIZE, SIZE), np.float32), np.zeros(SIZE, np.float32)
    item, doubts = np.empty(SIZE, np.float32), np.zeros(SIZE, np.float32)
    for at in range(len(rows)):
        for a in range(SIZE):
            item[a] = items[rows[at], a]
            doubts[a] += items[rows[at], SIZE + a]
            sums[a] += ratings[at] * item[a]
        for a in range(SIZE):
            entry = item[a]
            for b in range(len(item)):
                moments[a, b] += entry * item[b]
    for a in range(SIZE):
        moments[a, a] += doubts[a]
    return _posterior(moments, sums, mean, variances, noise)


@kernel
def _posterior(moments: Floats, sums: Floats, mean: Floats, variances: Floats, noise: float) -> tuple[Floats, Floats]:
    """Covariance (moments / noise + 1 / variances)⁻¹ by Gauss-Jordan: at this size LAPACK's call costs more."""
    matrix, row = np.empty((SIZE, SIZE)), np.empty(SIZE)
    for a in range(SIZE):
        for b in range(SIZE):
            matrix[a, b] = moments[a, b] / noise
        matrix[a, a] += 1 / variances[a]
    for pivot in range(SIZE):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for b in range(SIZE):
            row[b] = matrix[pivot, b] * scale
        for a in range(SIZE):
            factor = matrix[a, pivot]
            matrix[a, pivot] = 0
            for b in range(SIZE):
                matrix[a, b] -= factor * row[b]
        for b in range(SIZE):
            matrix[pivot, b] = row[b]
    result, covariance = np.empty(SIZE, np.float32), np.empty((SIZE, SIZE), np.float32)
    for a in range(SIZE):
        row[a] = sums[a] / noise + mean[a] / variances[a]
    for a in range(SIZE):
        total = 0.0
        for b in range(SIZE):
            total += matrix[a, b] * row[b]
            covariance[a, b] = matrix[a, b]
        result[a] = total
    return result, covariance


@kernel
def _user_pass(
    starts: Ints, columns: Ints, ratings: Floats, items: Floats, means: Floats, variances: Floats, noise: float
) -> tuple[Floats, Floats, Floats]:
    """Each user's posterior, and for each item Σ E[user·userᵀ] and Σ rating·user over its raters."""
    users = np.zeros((len(means), 2 * SIZE), np.float32)
    moments, sums = np.zeros((len(items), SIZE * SIZE), np.float32), np.zeros((len(items), SIZE), np.float32)
    second = np.empty(SIZE * SIZE, np.float32)
    for user in range(len(means)):
        rows, own = columns[starts[user] : starts[user + 1]], ratings[starts[user] : starts[user + 1]]
        mean, covariance = user_posterior(items, rows, own, means[user], variances, noise)
        for a in range(SIZE):
            users[user, a], users[user, SIZE + a] = mean[a], covariance[a, a]
            for b in range(SIZE):
                second[a * SIZE + b] = covariance[a, b] + mean[a] * mean[b]
        for at in range(len(rows)):
            moment, total, rating = moments[rows[at]], sums[rows[at]], own[at]
            for cell in range(len(second)):
                moment[cell] += second[cell]
            for a in range(SIZE):
                total[a] += rating * mean[a]
    return users, moments, sums


@kernel
def _item_pass(moments: Floats, sums: Floats, means: Floats, variances: Floats, noise: float) -> tuple[Floats, float]:
    """Each item's posterior, and the expected squared error less Σ rating²."""
    items, error = np.zeros((len(means), 2 * SIZE), np.float32), 0.0
    for item in range(len(means)):
        moment = moments[item].reshape(SIZE, SIZE)
        mean, covariance = _posterior(moment, sums[item], means[item], variances, noise)
        for a in range(SIZE):
            items[item, a], items[item, SIZE + a] = mean[a], covariance[a, a]
            error -= 2 * mean[a] * sums[item, a]
            for b in range(SIZE):
                error += moment[a, b] * (covariance[a, b] + mean[a] * mean[b])
    return items, error
