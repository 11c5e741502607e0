"""The terms that a predicted rating is a weighted sum of, and the user's part in them."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats
from models.features.taste import RANK
from models.methods.cascade.rating.factors import FIRST_FACTOR, ITEM_BIAS, SIZE, USER_BIAS, user_posterior
from models.methods.cascade.weighted_history import decay
from models.numerics.kernels import brief_kernel, kernel

# Each term, and its weight before validation. An error is a rating less the factorisation's estimate of it.
TERMS = {
    "the user's bias": 1.0,
    "mean error over the last 2 ratings": 0.15,
    "mean error over the last 15": 0.15,
    "mean error on loosely similar items": 0.1,
    "mean error on closely similar items": 0.2,
    "the item's bias": 1.0,
    "product of the other factors": 1.0,
    "constant": 0.0,
    "log of the item's ratings": 0.0,
    "whether it has none": 0.0,
    "the item's bias times how widely the user rates": 0.0,
    "mean size of the user's errors": 0.0,
    "the user's plain bias": 0.0,
    "the item's plain bias": 0.0,
}
PRIOR_MIX = tuple(TERMS.values())
PLAIN_MIX = tuple(float("plain" in term) for term in TERMS)  # what the method `baseline` predicts
USER_PENALTY = 5.0  # of the plain biases
_LOG_COUNT = 2 * SIZE  # the columns that follow an item's posterior
_PLAIN_BIAS = 2 * SIZE + 1


class RatingProfile(NamedTuple):
    """One user, folded into the factorisation. All is in standardised ratings."""

    vector: Floats
    errors: Floats  # on the newest ratings
    taste_vectors: Floats  # of those ratings' items
    last_2_error: float
    last_15_error: float
    rating_std: float  # less a typical user's
    error_size: float  # likewise
    plain_bias: float


@brief_kernel
def fit_rating_profile(
    items: Floats,
    ratings: Floats,
    times: Floats,
    taste_vectors: Floats,
    regression: Floats,
    variances: Floats,
    noise: float,
) -> RatingProfile:
    """Return the profile of a history, given the posteriors of its items, its standardised ratings and the user prior.

    `taste_vectors` may be those of the newest rows only. Errors are then kept for those rows.
    """
    rated_rows = np.flatnonzero(~np.isnan(ratings))
    given = ratings[rated_rows]
    prior_mean = _prior_mean(taste_vectors, len(items), regression)
    vector, _ = user_posterior(items, rated_rows.astype(np.int32), given, prior_mean, variances, noise)

    first_with_vector = len(items) - len(taste_vectors)
    newest = rated_rows[rated_rows >= first_with_vector]
    errors = ratings[newest]
    error_vectors = np.empty((len(newest), RANK), np.float32)
    for at, row in enumerate(newest):
        for entry in range(SIZE):
            errors[at] -= vector[entry] * items[row, entry]
        for axis in range(RANK):
            error_vectors[at, axis] = taste_vectors[row - first_with_vector, axis]

    last_2_error = _recent_mean(errors, times[newest], 2.0)
    last_15_error = _recent_mean(errors, times[newest], 15.0)
    rating_std = (np.std(given) - 0.8) * len(given) / (len(given) + 2) if len(given) else 0.0
    error_size = (np.abs(errors).sum() + 1) / (len(errors) + 2) - 0.5
    plain_bias = 0.0
    for row in rated_rows:
        plain_bias += (ratings[row] - items[row, _PLAIN_BIAS]) / (len(given) + USER_PENALTY)
    return RatingProfile(vector, errors, error_vectors, last_2_error, last_15_error, rating_std, error_size, plain_bias)


@kernel
def _prior_mean(taste_vectors: Floats, n_rows: int, regression: Floats) -> Floats:
    """Return the prior mean of a user's vector. The side features are those of `_user_side` in model.py."""
    side = np.zeros(RANK + 2, np.float32)
    share = np.float32(1 / (len(taste_vectors) + 2))
    for row in range(len(taste_vectors)):
        for axis in range(RANK):
            side[axis] += taste_vectors[row, axis] * share
    side[RANK] = np.log1p(n_rows) / 4
    side[RANK + 1] = 1
    mean = np.zeros(SIZE, np.float32)
    for feature in range(len(side)):
        for entry in range(SIZE):
            mean[entry] += side[feature] * regression[feature, entry]
    return mean


@kernel
def _recent_mean(errors: Floats, times: Floats, half_life: float) -> float:
    """Return the mean of the errors, weighted toward the newest and shrunk toward 0."""
    weights = decay(times, half_life)
    weighted_sum = 0.0
    total_weight = 1.0
    for at in range(len(errors)):
        weighted_sum += weights[at] * errors[at]
        total_weight += weights[at]
    return weighted_sum / total_weight


@brief_kernel
def rating_terms(profile: RatingProfile, items: Floats, taste_vectors: Floats) -> Floats:
    """Return items × TERMS, given the items' rows of the rating model's table and their vectors in taste space."""
    terms = np.empty((len(items), len(PRIOR_MIX)), np.float32)
    for at, item in enumerate(items):
        product = np.float32(0)
        for entry in range(FIRST_FACTOR, SIZE):
            product += profile.vector[entry] * item[entry]
        loose_error, close_error = _errors_on_similar(profile.errors, profile.taste_vectors, taste_vectors[at])
        terms[at, 0] = profile.vector[USER_BIAS]
        terms[at, 1] = profile.last_2_error
        terms[at, 2] = profile.last_15_error
        terms[at, 3] = loose_error
        terms[at, 4] = close_error
        terms[at, 5] = item[ITEM_BIAS]
        terms[at, 6] = product
        terms[at, 7] = 1
        terms[at, 8] = item[_LOG_COUNT]
        terms[at, 9] = item[_LOG_COUNT] == 0
        terms[at, 10] = profile.rating_std * item[ITEM_BIAS]
        terms[at, 11] = profile.error_size
        terms[at, 12] = profile.plain_bias
        terms[at, 13] = item[_PLAIN_BIAS]
    return terms


@kernel
def _errors_on_similar(errors: Floats, error_vectors: Floats, vector: Floats) -> tuple[float, float]:
    """Return two shrunk means of the errors: weighted by their cosine with the vector to the 2nd and the 8th power."""
    loose_sum = close_sum = 0.0
    loose_weight = 1.0
    close_weight = 0.3
    for row in range(len(errors)):
        cosine = np.float32(0)
        for axis in range(RANK):
            cosine += error_vectors[row, axis] * vector[axis]
        weight = max(cosine.item(), 0.0) ** 2
        loose_sum += weight * errors[row]
        loose_weight += weight
        close_sum += weight**4 * errors[row]
        close_weight += weight**4
    return loose_sum / loose_weight, close_sum / close_weight
