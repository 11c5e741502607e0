"""Neighbour lists from how often two items occur in the same row of a matrix, such as a history or a basket."""

import numpy as np
from scipy.sparse import csr_array

from models.numerics.neighbours import strongest_products
from models.numerics.sparse import CsrArrays

MAX_ROW = 1000  # a row costs the square of its length, so only the last entries of a longer one count


def co_occurrence(
    matrix: csr_array, count: int, length: float, source: float, target: float, shrinkage: float
) -> CsrArrays:
    """Return each item's `count` strongest links, given rows × items. `length`, `source` and `target` are exponents.

    link(j, i) = Σ x(r, j)·x(r, i) / n(r)^length / (n(j) + s)^source / (n(i) + s)^target, over the rows r

    n is the sum of a row or of a column. The shrinkage s keeps one shared row from being a certainty. Without it,
    the exponents 0, ½ and ½ give a cosine.
    """
    matrix = last_entries(matrix, MAX_ROW)
    row_factors = np.maximum(matrix.sum(axis=1), 1) ** -length
    item_counts = matrix.sum(axis=0) + shrinkage
    left = matrix.multiply(row_factors[:, None]).multiply(item_counts**-source)
    right = matrix.multiply(item_counts**-target)
    return strongest_products(csr_array(left.T), csr_array(right), count)


def last_entries(matrix: csr_array, count: int) -> csr_array:
    """Return the matrix with only the last `count` entries of each row, in the order in which they are stored."""
    lengths = np.diff(matrix.indptr)
    from_end = np.repeat(matrix.indptr[1:], lengths) - np.arange(matrix.nnz)
    kept = from_end <= count
    starts = np.append(0, np.cumsum(np.minimum(lengths, count)))
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)
