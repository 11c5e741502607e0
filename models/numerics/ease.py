"""EASE (Steck, 2019): item-to-item weights that rebuild each item's column from all the others."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from cascade_errors import MethodError
from models.core.data import Floats, Ints
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, strongest
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays

MAX_ITEMS = 4000


def ease(matrix: csr_array, penalty: float, neighbours: int, max_items: int = MAX_ITEMS) -> CsrArrays:
    """Return EASE's weights B for the users × items matrix X, over its `max_items` most rated items.

    P = (XᵀX + λI)⁻¹, and B[j, i] = −P[j, i] / P[i, i] off the diagonal.

    Row j keeps its `neighbours` largest weights, of either sign. Other items' rows are empty.
    """
    n_items = matrix.shape[1]
    counts = np.bincount(matrix.indices, minlength=n_items)
    size = min(max_items, int(np.count_nonzero(counts)))
    if not size:
        return CsrArrays.of(csr_array((n_items, n_items)))
    most_rated = np.sort(np.argsort(-counts, kind="stable")[:size])
    weights = _dense_weights(matrix[:, most_rated], penalty)

    pieces = [strongest(weights[start:end], neighbours, most_rated) for start, end in blocks(size, BLOCK)]
    pruned = CsrArrays.join(pieces)
    lengths = np.zeros(n_items, np.int64)
    lengths[most_rated] = np.diff(pruned.starts)
    return CsrArrays.join([(lengths, pruned.columns, pruned.values)])


def _dense_weights(rows: csr_array, penalty: float) -> Floats:
    """Return the whole of B for X = rows."""
    size = rows.shape[1]
    gram = np.zeros((size, size), np.float32)
    _add_lower_gram(*CsrArrays.of(rows.sorted_indices()).arrays, gram)
    gram[np.diag_indices(size)] += penalty
    weights = _invert_in_place(gram)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def _invert_in_place(lower: Floats) -> Floats:
    """Return the inverse of a positive definite matrix, given its lower triangle, which is overwritten."""
    # By Cholesky, as scipy.linalg.inv adds 0.3 s to a fit of 0.6 s on 4,000 items.
    # LAPACK reads columns first, so the transpose lets it work in place, on what it sees as the upper triangle.
    factor, failed = lapack.spotrf(lower.T, overwrite_a=True, clean=False)
    if failed:
        raise MethodError("EASE has no stable solution on this data; raise its regularisation")
    transposed, _ = lapack.spotri(factor, overwrite_c=True)
    inverse = transposed.T
    for row in range(len(inverse)):  # LAPACK fills only one triangle
        inverse[row, row + 1 :] = inverse[row + 1 :, row]
    return inverse


@kernel
def _add_lower_gram(starts: Ints, columns: Ints, values: Floats, gram: Floats) -> None:
    """Add the lower triangle of XᵀX to `gram`. Each row of X must have its columns in ascending order."""
    # SciPy's sparse product makes the fit a fifth slower: 1.04 s against 0.84 s on two million likes.
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            sums = gram[columns[entry]]
            value = values[entry]
            for other in range(starts[row], entry + 1):
                sums[columns[other]] += value * values[other]
