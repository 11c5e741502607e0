"""Matrix factorisation by variational Bayes, which learns its own regularisation.

rating = user·item + noise. Each vector has a Gaussian prior whose mean is a regression on side features. The user's
first entry and the item's second are held at 1, which makes the item's first and the user's second their biases.
A table of posteriors has a row for each user or item: SIZE means, then SIZE variances.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Floats, Ints
from models.core.parts import Part
from models.numerics.kernels import kernel
from models.numerics.parallel import parallel_map
from models.numerics.sparse import CsrArrays

SIZE = 16
ITEM_BIAS = 0
USER_BIAS = 1
FIRST_FACTOR = 2
HELD_VARIANCE = 1e-6  # of an entry that is held at 1


class Prior(Part):
    """The Gaussian prior of the users' or the items' vectors."""

    regression: Floats  # side features × SIZE, which gives the mean; the last feature is a constant 1
    variances: Floats


class Factorisation(NamedTuple):
    """What is kept of a fit. A user's vector is not, as each request works it out from their history."""

    items: Floats  # their posteriors
    item_prior: Prior
    user_prior: Prior
    noise: float  # a variance


def factorise(ratings: csr_array, user_side: Floats, item_side: Floats, start: Floats, sweeps: int) -> Factorisation:
    """Fit the posteriors of users and of items, the noise and the priors in turn.

    `ratings` are centred and of about unit variance. `start` holds first guesses at the items' factors.
    """
    rows = CsrArrays.of(ratings)
    n_ratings = len(rows.values)
    sum_of_squares = float(np.square(rows.values, dtype=np.float64).sum())
    user_prior = _first_prior(user_side, held=ITEM_BIAS, bias=USER_BIAS, factor_variance=1.0)
    item_prior = _first_prior(item_side, held=USER_BIAS, bias=ITEM_BIAS, factor_variance=0.02)
    user_regression = _PriorRegression(user_side, np.diff(rows.starts), held=ITEM_BIAS)
    item_regression = _PriorRegression(item_side, np.bincount(rows.columns, minlength=len(item_side)), held=USER_BIAS)
    noise = 0.6
    items = np.zeros((len(item_side), 2 * SIZE), np.float32)
    items[:, USER_BIAS] = 1
    items[:, FIRST_FACTOR:SIZE] = start[:, : SIZE - FIRST_FACTOR]
    for _ in range(sweeps):
        user_means = user_side @ user_prior.regression
        users, moments, sums = _user_pass_in_halves(rows, items, user_means, user_prior.variances, noise)
        item_means = item_side @ item_prior.regression
        items, error = _item_pass(moments, sums, item_means, item_prior.variances, noise)
        noise = max((sum_of_squares + error + 3) / (n_ratings + 5), 0.01)
        user_prior = user_regression.refit(users, user_prior)
        item_prior = item_regression.refit(items, item_prior)
    return Factorisation(items, item_prior, user_prior, noise)


def _first_prior(side: Floats, held: int, bias: int, factor_variance: float) -> Prior:
    regression = np.zeros((side.shape[1], SIZE), np.float32)
    regression[-1, held] = 1
    variances = np.full(SIZE, factor_variance, np.float32)
    variances[held] = HELD_VARIANCE
    variances[bias] = 0.2
    return Prior(regression, variances)


class _PriorRegression:
    """Refits a prior to the posteriors of the users or items that have ratings, by ridge regression."""

    def __init__(self, side: Floats, counts: Ints, held: int) -> None:
        self.rated = counts > 0
        self.held = held
        self.side = side[self.rated]
        self.weights = (counts / (counts + 5))[self.rated, None].astype(np.float32)
        gram = (self.side * self.weights).T @ self.side
        self.inverse = np.linalg.inv(gram + 3 * np.eye(side.shape[1]))

    def refit(self, posteriors: Floats, before: Prior) -> Prior:
        means = posteriors[self.rated, :SIZE]
        regression = (self.inverse @ (self.side.T @ (means * self.weights))).astype(np.float32)
        regression[:, self.held] = before.regression[:, self.held]
        expected_squares = (means - self.side @ regression) ** 2 + posteriors[self.rated, SIZE:]
        totals = (expected_squares * self.weights).sum(axis=0)
        variances = np.maximum((totals + 5 * before.variances) / (self.weights.sum() + 5), HELD_VARIANCE)
        variances[self.held] = HELD_VARIANCE
        return Prior(regression, variances.astype(np.float32))


def _user_pass_in_halves(
    rows: CsrArrays, items: Floats, means: Floats, variances: Floats, noise: float
) -> tuple[Floats, Floats, Floats]:
    """Run `_user_pass` as two jobs with equally many ratings, and combine their results."""
    n_ratings = len(rows.values)
    middle_user = int(np.searchsorted(rows.starts, n_ratings // 2))
    jobs = (
        (rows.starts[first : last + 1], rows.columns, rows.values, items, means[first:last], variances, noise)
        for first, last in pairwise([0, middle_user, len(means)])
    )
    halves = parallel_map(_user_pass, jobs, "threads" if n_ratings > 200_000 else None)
    users, moments, sums = zip(*halves, strict=True)
    return np.concatenate(users), np.add(*moments), np.add(*sums)


@kernel
def user_posterior(
    items: Floats, rows: Ints, ratings: Floats, prior_mean: Floats, prior_variances: Floats, noise: float
) -> tuple[Floats, Floats]:
    """Return the mean and covariance of one user's vector, from their ratings of `items[rows]`."""
    moments = np.zeros((SIZE, SIZE), np.float32)
    sums = np.zeros(SIZE, np.float32)
    item = np.empty(SIZE, np.float32)
    item_variances = np.zeros(SIZE, np.float32)
    for at in range(len(rows)):
        for i in range(SIZE):
            item[i] = items[rows[at], i]
            item_variances[i] += items[rows[at], SIZE + i]
            sums[i] += ratings[at] * item[i]
        for i in range(SIZE):
            entry = item[i]
            for j in range(len(item)):
                moments[i, j] += entry * item[j]
    for i in range(SIZE):
        moments[i, i] += item_variances[i]
    return _posterior(moments, sums, prior_mean, prior_variances, noise)


@kernel
def _posterior(
    moments: Floats, sums: Floats, prior_mean: Floats, prior_variances: Floats, noise: float
) -> tuple[Floats, Floats]:
    """Return a vector's mean and covariance, given Σ E[x·xᵀ] and Σ rating·x over the vectors x that it is paired with.

    covariance = (moments / noise + 1 / prior variances)⁻¹
    mean = covariance·(sums / noise + prior mean / prior variances)
    """
    precision = np.empty((SIZE, SIZE))
    weighted_sums = np.empty(SIZE)
    for i in range(SIZE):
        for j in range(SIZE):
            precision[i, j] = moments[i, j] / noise
        precision[i, i] += 1 / prior_variances[i]
        weighted_sums[i] = sums[i] / noise + prior_mean[i] / prior_variances[i]
    covariance = np.linalg.inv(precision)
    mean = covariance @ weighted_sums
    return mean.astype(np.float32), covariance.astype(np.float32)


@kernel
def _user_pass(
    starts: Ints, columns: Ints, ratings: Floats, items: Floats, means: Floats, variances: Floats, noise: float
) -> tuple[Floats, Floats, Floats]:
    """Return each user's posterior, and for each item Σ E[user·userᵀ] and Σ rating·user over its raters."""
    users = np.zeros((len(means), 2 * SIZE), np.float32)
    moments = np.zeros((len(items), SIZE * SIZE), np.float32)
    sums = np.zeros((len(items), SIZE), np.float32)
    user_moment = np.empty(SIZE * SIZE, np.float32)
    for user in range(len(means)):
        rated_items = columns[starts[user] : starts[user + 1]]
        user_ratings = ratings[starts[user] : starts[user + 1]]
        mean, covariance = user_posterior(items, rated_items, user_ratings, means[user], variances, noise)
        for i in range(SIZE):
            users[user, i] = mean[i]
            users[user, SIZE + i] = covariance[i, i]
            for j in range(SIZE):
                user_moment[i * SIZE + j] = covariance[i, j] + mean[i] * mean[j]
        for at in range(len(rated_items)):
            item_moment = moments[rated_items[at]]
            item_sum = sums[rated_items[at]]
            rating = user_ratings[at]
            for cell in range(len(user_moment)):
                item_moment[cell] += user_moment[cell]
            for i in range(SIZE):
                item_sum[i] += rating * mean[i]
    return users, moments, sums


@kernel
def _item_pass(moments: Floats, sums: Floats, means: Floats, variances: Floats, noise: float) -> tuple[Floats, float]:
    """Return each item's posterior, and the expected squared error of all ratings less Σ rating²."""
    items = np.zeros((len(means), 2 * SIZE), np.float32)
    error = 0.0
    for item in range(len(means)):
        moment = moments[item].reshape(SIZE, SIZE)
        mean, covariance = _posterior(moment, sums[item], means[item], variances, noise)
        for i in range(SIZE):
            items[item, i] = mean[i]
            items[item, SIZE + i] = covariance[i, i]
            error -= 2 * mean[i] * sums[item, i]
            for j in range(SIZE):
                error += moment[i, j] * (covariance[i, j] + mean[i] * mean[j])
    return items, error
