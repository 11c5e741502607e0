"""Unit vectors, and the SVD and ridge regression of large sparse matrices."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from models.core.data import Floats, Ints
from models.numerics.kernels import brief_kernel, kernel

TINY = np.float32(1e-12)  # added to a divisor that may be zero
_NOISE = 1e-4  # a singular value under this share of the largest is rounding error


def unit(vectors: Floats) -> Floats:
    """Return each row scaled to unit length. A row of zeros stays as it is."""
    squared_lengths = np.einsum("...i,...i", vectors, vectors)
    return vectors / np.sqrt(squared_lengths + TINY)[..., None]


@brief_kernel
def row_products(rows: Floats, indexes: Ints, vector: Floats) -> Floats:
    """Return the dot product of a vector with each of these rows, which may be longer than it is."""
    products = np.empty(len(indexes), np.float32)
    for at, row in enumerate(indexes):
        products[at] = _dot(vector, rows[row])
    return products


@kernel
def _dot(short: Floats, long: Floats) -> np.float32:
    total = np.float32(0)
    for axis in range(len(short)):
        total += short[axis] * long[axis]
    return total


def truncated_svd(matrix: csr_array, rank: int, seed: int) -> tuple[Floats, Floats]:
    """Return the `rank` largest singular values, and their right vectors as columns × rank.

    Where the matrix has a lower rank, the rest is zeros. So is the row of a column that is empty.
    """
    values = np.zeros(rank, np.float32)
    vectors = np.zeros((matrix.shape[1], rank), np.float32)
    used = np.flatnonzero(matrix.count_nonzero(axis=0))
    if not len(used):
        return values, vectors
    _, found_values, found_vectors = randomized_svd(
        matrix[:, used], rank, n_oversamples=16, n_iter=4, random_state=seed
    )
    count = np.count_nonzero(found_values > _NOISE * found_values[0])
    values[:count] = found_values[:count]
    vectors[used, :count] = found_vectors[:count].T
    return values, vectors


def ridge(features: csr_array, targets: Floats, weights: Floats, penalty: float, steps: int = 20) -> Floats:
    """Return the W that minimises Σ weight·‖target − features·W‖² + penalty·‖W‖².

    It takes `steps` steps of conjugate gradients on the normal equations, with their diagonal as the preconditioner.
    """
    # This solves all the targets' columns at once. scikit-learn's Ridge solves one after the other, which adds 5 s to
    # the default method's 12 s of training on 17,000 items.
    weighted = csr_array(features.multiply(weights[:, None]).T, dtype=np.float32)
    diagonal = weighted.multiply(features.T).sum(axis=1) + penalty
    diagonal = diagonal.astype(np.float32)[:, None]

    residual = weighted @ targets.astype(np.float32)
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    error = _column_products(residual, direction)
    for _ in range(steps):
        image = weighted @ (features @ direction) + np.float32(penalty) * direction
        step = error / (_column_products(direction, image) + TINY)
        solution += step * direction
        residual -= step * image
        preconditioned = residual / diagonal
        previous_error = error
        error = _column_products(residual, preconditioned)
        direction = preconditioned + error / (previous_error + TINY) * direction
    return solution


def _column_products(left: Floats, right: Floats) -> Floats:
    """Return the dot product of each column of `left` with the same column of `right`."""
    return np.einsum("ij,ij->j", left, right)
