"""Sparse matrices as plain arrays, which artifacts can hold and kernels can read, and the users × items matrix."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part

Graph = tuple[Ints, Ints, Floats]  # the starts, columns and values of a CsrArrays
RowBlock = tuple[Ints, Ints, Floats]  # the lengths, columns and values of some consecutive rows


class CsrArrays(Part):
    """A matrix in compressed sparse row (CSR) form.

    Row `r` holds `values[starts[r]:starts[r + 1]]`, and the same slice of `columns` says where.
    """

    starts: Ints  # int64
    columns: Ints  # int32
    values: Floats  # float32

    @classmethod
    def of(cls, matrix: csr_array) -> "CsrArrays":
        """Return a copy of a SciPy matrix."""
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))

    @classmethod
    def join(cls, pieces: Sequence[RowBlock]) -> "CsrArrays":
        """Stack blocks of rows into one matrix."""
        lengths, columns, values = map(np.concatenate, zip(*pieces, strict=True))
        starts = np.append(0, np.cumsum(lengths, dtype=np.int64))
        return cls(starts, columns.astype(np.int32), values)

    @cached_property
    def arrays(self) -> Graph:
        """The rows as a kernel takes them."""
        return self.starts, self.columns, self.values

    def __len__(self) -> int:
        return len(self.starts) - 1

    def row(self, index: int) -> tuple[Ints, Floats]:
        """Return one row's columns and values."""
        span = slice(self.starts[index], self.starts[index + 1])
        return self.columns[span], self.values[span]

    def to_csr(self, width: int) -> csr_array:
        """Return a copy as a SciPy matrix."""
        return csr_array((self.values, self.columns, self.starts), shape=(len(self), width), copy=True)


def user_item_matrix(data: Dataset, values: Floats) -> csr_array:
    """Return the users × items matrix, given one value for each row of the data. Zeros are left out."""
    kept = values != 0
    kept_before = np.append(0, np.cumsum(kept))
    starts = kept_before[data.starts].astype(np.int32)
    kept_values = values[kept].astype(np.float32)
    return csr_array((kept_values, data.items[kept], starts), shape=(data.n_users, data.n_items))
