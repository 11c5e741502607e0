"""Read a few rows of a CsrArrays as flat arrays, without building a SciPy matrix of the whole."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.numerics.sparse import CsrArrays


class Entries(NamedTuple):
    """The entries of some rows of a sparse matrix, in coordinate form."""

    owners: Ints  # int32; which of the rows asked for holds the entry
    columns: Ints
    values: Floats
    height: int  # how many rows were asked for

    def to_csr(self, width: int) -> csr_array:
        """Return the rows as a SciPy matrix."""
        return csr_array((self.values, (self.owners, self.columns)), shape=(self.height, width))

    def in_columns(self, columns: Ints) -> csr_array:
        """Return the rows with only these columns. A column past the last is empty."""
        last = max(self.columns.max(initial=0), columns.max(initial=0))
        return self.to_csr(last + 1)[:, columns]

    def dot(self, vector: Floats) -> Floats:
        """Return each row's product with a dense vector."""
        products = self.values * vector[self.columns]
        return np.bincount(self.owners, products, self.height).astype(np.float32)

    def total(self, weights: Floats, width: int) -> Floats:
        """Return the weighted sum of the rows, as a dense vector."""
        weighted = self.values * weights[self.owners]
        return np.bincount(self.columns, weighted, width).astype(np.float32)


def entries(rows: CsrArrays, indexes: Ints) -> Entries:
    """Return the entries of these rows, in this order. An index past the last row stands for an empty one."""
    starts = rows.starts[np.minimum(indexes, len(rows))]
    ends = rows.starts[np.minimum(indexes + 1, len(rows))]
    lengths = ends - starts
    owners = np.repeat(np.arange(len(indexes), dtype=np.int32), lengths)
    starts_in_result = np.cumsum(lengths) - lengths
    positions = np.arange(len(owners)) + np.repeat(starts - starts_in_result, lengths)
    return Entries(owners, rows.columns[positions], rows.values[positions], len(indexes))


def rows_by_user(data: Dataset, values: Floats) -> CsrArrays:
    """Return users × items, given one value for each row of the data. Zeros stay, as a rating or residual may be 0."""
    return CsrArrays(data.starts.astype(np.int64), np.ascontiguousarray(data.items), values.astype(np.float32))


def transposed(rows: CsrArrays, width: int) -> CsrArrays:
    """Return the transpose of a matrix that has `width` columns."""
    return CsrArrays.of(rows.to_csr(width).T.tocsr())
