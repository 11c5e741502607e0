"""Sparse matrices: as SciPy's for fitting, and as plain arrays for keeping."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part

Graph = tuple[Ints, Ints, Floats]


class CsrArrays(Part):
    """Row `r` holds `values[starts[r]:starts[r + 1]]`, in the same slice of `columns`."""

    starts: Ints  # int64
    columns: Ints  # int32
    values: Floats  # float32

    @classmethod
    def of(cls, matrix: csr_array) -> "CsrArrays":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data.astype(np.float32))

    @classmethod
    def join(cls, pieces: Sequence[tuple[Ints, Ints, Floats]]) -> "CsrArrays":
        """Stack blocks of rows, each given as its rows' lengths, its columns and its values."""
        lengths, columns, values = map(np.concatenate, zip(*pieces, strict=True))
        return cls(np.append(0, np.cumsum(lengths, dtype=np.int64)), columns.astype(np.int32), values)

    @cached_property
    def arrays(self) -> Graph:
        """The rows as a kernel takes them."""
        return self.starts, self.columns, self.values

    def __len__(self) -> int:
        return len(self.starts) - 1

    def row(self, index: int) -> tuple[Ints, Floats]:
        span = slice(self.starts[index], self.starts[index + 1])
        return self.columns[span], self.values[span]

    def to_csr(self, width: int) -> csr_array:
        return csr_array((self.values, self.columns, self.starts), shape=(len(self), width), copy=True)


def user_item_matrix(data: Dataset, values: Floats) -> csr_array:
    """Users × items, from one value for each row of the data. Zeros are left out."""
    kept = values != 0
    starts = np.append(0, np.cumsum(kept))[data.starts].astype(np.int32)
    return csr_array((values[kept].astype(np.float32), data.items[kept], starts), shape=(data.n_users, data.n_items))
