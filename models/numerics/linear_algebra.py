"""Linear algebra on large sparse matrices, in time proportional to their entries."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Floats
from models.numerics.kernels import kernel

TINY = np.float32(1e-12)


def unit(vectors: Floats) -> Floats:
    """Each row at unit length. A row of zeros stays as it is."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + TINY)[..., None]


@kernel
def four_products(four: Floats, rows: Floats, row: int) -> tuple[np.float32, ...]:
    """The products of four vectors with the start of one row, in one pass over it."""
    a = b = c = d = np.float32(0)
    for axis in range(four.shape[1]):
        value = rows[np.uint32(row), axis]
        a, b = a + value * four[0, axis], b + value * four[1, axis]
        c, d = c + value * four[2, axis], d + value * four[3, axis]
    return a, b, c, d


def truncated_svd(matrix: csr_array, rank: int, seed: int, sweeps: int = 4) -> tuple[Floats, Floats]:
    """The largest singular values and their right vectors (columns × rank), by subspace iteration.

    Where the matrix has a lower rank, the rest is zeros.
    """
    values, vectors = np.zeros(rank, np.float32), np.zeros((matrix.shape[1], rank), np.float32)
    if not matrix.nnz:
        return values, vectors
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank + 16), np.float32)
    for _ in range(sweeps):
        basis = matrix.T @ (matrix @ basis)
        basis = basis @ _axes(basis, whiten=True)[1]
    lengths, rotation = _axes(matrix @ basis, whiten=False)
    found = min(rank, len(lengths))
    values[:found], vectors[:, :found] = lengths[:found], basis @ rotation[:, :found]
    return values, vectors


def _axes(tall: Floats, whiten: bool) -> tuple[Floats, Floats]:
    """The singular values and right vectors of a tall matrix, from its small Gram matrix."""
    precise = tall.astype(np.float64)
    squares, axes = np.linalg.eigh(precise.T @ precise)
    kept = np.flatnonzero(squares > 1e-11 * squares[-1])[::-1]
    lengths = np.sqrt(squares[kept])
    return lengths, (axes[:, kept] / (lengths if whiten else 1)).astype(np.float32)


def ridge(features: csr_array, targets: Floats, weights: Floats, penalty: float, steps: int = 20) -> Floats:
    """The W that minimises Σ weight·‖target − features·W‖² + penalty·‖W‖², by preconditioned conjugate gradients."""
    weighted = csr_array(features.multiply(weights[:, None]).T, dtype=np.float32)
    diagonal = (weighted.multiply(features.T).sum(axis=1) + penalty).astype(np.float32)[:, None]
    residual = weighted @ targets.astype(np.float32)
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(steps):
        image = weighted @ (features @ direction) + np.float32(penalty) * direction
        step = size / (np.einsum("ij,ij->j", direction, image) + TINY)
        solution += step * direction
        residual -= step * image
        scaled = residual / diagonal
        size, before = np.einsum("ij,ij->j", residual, scaled), size
        direction = scaled + size / (before + TINY) * direction
    return solution
