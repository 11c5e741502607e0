"""EASE (Steck, 2019): item-to-item weights that rebuild each item's column from all the others."""

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, vstack

from cascade_errors import MethodError
from models.core.data import Floats, Ints
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, strongest
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays

MAX_ITEMS = 4000


def ease(
    matrix: csr_array, penalty: float, neighbours: int, max_items: int = MAX_ITEMS, side: csr_array | None = None
) -> CsrArrays:
    """P = (XᵀX + λI)⁻¹ and B[j, i] = −P[j, i] / P[i, i] off the diagonal, over the most rated items of X.

    Row j keeps its `neighbours` largest weights, of either sign. Other items' rows are empty. Each feature of `side`
    (items × features) is one more row of X, as if a user had chosen the items that have it (Jeunen et al., 2020).
    """
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    head = np.sort(np.argsort(-counts, kind="stable")[: min(max_items, np.count_nonzero(counts))])
    lengths = np.zeros(matrix.shape[1], np.int64)
    if not len(head):
        return CsrArrays.join([(lengths, head, np.empty(0, np.float32))])
    rows = matrix[:, head] if side is None else vstack([matrix[:, head], side[head].T], format="csr")
    weights = _weights(CsrArrays.of(rows.sorted_indices()), len(head), penalty)
    pruned = CsrArrays.join([strongest(weights[a:b], neighbours, head) for a, b in blocks(len(head), BLOCK)])
    lengths[head] = np.diff(pruned.starts)
    return CsrArrays.join([(lengths, pruned.columns, pruned.values)])


def _weights(rows: CsrArrays, size: int, penalty: float) -> Floats:
    gram = np.zeros((size, size), np.float32)
    _lower_gram(rows.starts, rows.columns, rows.values, gram)
    gram.flat[:: size + 1] += penalty
    # LAPACK reads columns first, so the transpose lets it work in place, on what it sees as the upper triangle.
    factor, failed = lapack.spotrf(gram.T, overwrite_a=True, clean=False)
    if failed:
        raise MethodError("EASE has no stable solution on this data; raise its regularisation")
    inverse = lapack.spotri(factor, overwrite_c=True)[0].T
    _mirror(inverse)
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse


@kernel
def _lower_gram(starts: Ints, columns: Ints, values: Floats, gram: Floats) -> None:
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            sums, value = gram[columns[entry]], values[entry]
            for other in range(starts[row], entry + 1):
                sums[columns[other]] += value * values[other]


@kernel
def _mirror(square: Floats) -> None:
    """Copy the lower triangle onto the upper, in strips that fit the cache."""
    for strip in range(0, len(square), 32):
        for column in range(min(strip + 32, len(square))):
            for row in range(max(strip, column + 1), min(strip + 32, len(square))):
                square[column, row] = square[row, column]
