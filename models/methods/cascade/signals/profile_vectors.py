"""Sum a weighted history into profile vectors, which candidates are then compared with."""

from typing import NamedTuple

import numpy as np

from models.core.data import Floats
from models.methods.cascade.signals.content_neighbours import Features
from models.methods.cascade.signals.weighted_history import LIKED, N_VIEWS
from models.numerics.kernels import brief_kernel, kernel

USER_SIGNALS = (
    "user: length",
    "user: likes",  # as a share of the history
    "user: predicted popularity",  # the mean over the history's items
)


class ProfileVectors(NamedTuple):
    """The weighted sum of a history's items in three spaces, once for each view."""

    taste: Floats  # views × rank, at unit length
    affinity: Floats  # views × rank
    content: Floats  # features × views, at unit length
    user_signals: Floats  # USER_SIGNALS


@brief_kernel
def sum_history(
    weights: Floats, vectors: Floats, sources: Floats, features: Features, predicted_popularity: Floats, n_features: int
) -> ProfileVectors:
    """Return the profile vectors. Each array has a row for each row of the history."""
    taste = _weighted_sums(weights, vectors)
    for view in range(N_VIEWS):
        squares = 1e-9
        for axis in range(taste.shape[1]):
            squares += taste[view, axis] ** 2
        for axis in range(taste.shape[1]):
            taste[view, axis] /= np.sqrt(squares)

    length = len(weights)
    liked_share = mean_popularity = 0.0
    for row in range(length):
        liked_share += (weights[row, LIKED] > 0) / length
        mean_popularity += predicted_popularity[row] / length
    user_signals = np.array([np.log(1 + length), liked_share, mean_popularity], np.float32)

    affinity = _weighted_sums(weights, sources)
    content = _content_sums(weights, features, n_features)
    return ProfileVectors(taste, affinity, content, user_signals)


@kernel
def _weighted_sums(weights: Floats, vectors: Floats) -> Floats:
    sums = np.zeros((N_VIEWS, vectors.shape[1]), np.float32)
    for view in range(N_VIEWS):
        for row in range(len(weights)):
            weight = weights[row, view]
            if weight:  # in most views, most rows of a long history have none
                for axis in range(vectors.shape[1]):
                    sums[view, axis] += weight * vectors[row, axis]
    return sums


@kernel
def _content_sums(weights: Floats, features: Features, n_features: int) -> Floats:
    columns, values = features
    content = np.zeros((n_features, N_VIEWS), np.float32)
    for row in range(len(weights)):
        for at in range(columns.shape[1]):
            value = values[row, at]
            if not value:  # the rest of the row is padding
                break
            feature = columns[row, at]
            for view in range(N_VIEWS):
                content[feature, view] += weights[row, view] * value

    squares = np.full(N_VIEWS, 1e-9, np.float32)
    for feature in range(n_features):
        for view in range(N_VIEWS):
            squares[view] += content[feature, view] ** 2
    inverse_lengths = np.float32(1) / np.sqrt(squares)
    for feature in range(n_features):
        for view in range(N_VIEWS):
            content[feature, view] *= inverse_lengths[view]
    return content
