"""A few rows of a sparse matrix as flat arrays. A request cannot afford SciPy's slicing."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.numerics.sparse import CsrArrays


class Entries(NamedTuple):
    owners: Ints  # int32; which of the rows asked for holds the entry
    columns: Ints
    values: Floats
    height: int  # how many rows were asked for

    def to_csr(self, width: int) -> csr_array:
        return csr_array((self.values, (self.owners, self.columns)), shape=(self.height, width))

    def in_columns(self, columns: Ints) -> csr_array:
        """Rows × these columns, which may lie past the last."""
        return self.to_csr(max(self.columns.max(initial=0), columns.max(initial=0)) + 1)[:, columns]

    def dot(self, vector: Floats) -> Floats:
        """Each row's product with a dense vector."""
        return np.bincount(self.owners, self.values * vector[self.columns], self.height).astype(np.float32)

    def total(self, weights: Floats, width: int) -> Floats:
        """The weighted sum of the rows, as a dense vector."""
        return np.bincount(self.columns, self.values * weights[self.owners], width).astype(np.float32)


def entries(rows: CsrArrays, indexes: Ints) -> Entries:
    """These rows, in this order. An index past the last row stands for an empty one."""
    first = rows.starts[np.minimum(indexes, len(rows))]
    lengths = rows.starts[np.minimum(indexes + 1, len(rows))] - first
    owners = np.repeat(np.arange(len(indexes), dtype=np.int32), lengths)
    at = np.arange(len(owners)) + np.repeat(first - np.cumsum(lengths) + lengths, lengths)
    return Entries(owners, rows.columns[at], rows.values[at], len(indexes))


def rows_by_user(data: Dataset, values: Floats) -> CsrArrays:
    """One value for each row of the data. Zeros stay, because a rating or a residual may be 0."""
    return CsrArrays(data.starts.astype(np.int64), np.ascontiguousarray(data.items), values.astype(np.float32))


def transposed(rows: CsrArrays, width: int) -> CsrArrays:
    return CsrArrays.of(rows.to_csr(width).T.tocsr())
