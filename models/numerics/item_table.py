"""A row of numbers for each item, which follows the catalogue without copying the trained array."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.core.data import Ints
from models.core.parts import Part
from models.numerics.kernels import brief_kernel

Table = tuple[NDArray[Any], Ints, NDArray[Any]]


class ItemTable(Part):
    trained: NDArray[Any]  # items × width
    changed: Ints  # ascending; items added or edited since
    changes: NDArray[Any]  # their rows

    @classmethod
    def of(cls, rows: NDArray[Any]) -> "ItemTable":
        rows = np.ascontiguousarray(rows)
        return cls(rows, np.empty(0, np.int32), rows[:0].copy())

    @cached_property
    def arrays(self) -> Table:
        """The table as a kernel takes it."""
        return self.trained, self.changed, self.changes

    def take(self, items: Ints) -> NDArray[Any]:
        """The items' current rows; zeros for an unknown item."""
        return take(self.arrays, np.ascontiguousarray(items, np.int32))

    def with_rows(self, items: Ints, rows: NDArray[Any]) -> "ItemTable":
        """The table with these rows replaced or added. Of two rows for one item, the later holds."""
        changed, latest = np.unique(np.append(self.changed, items)[::-1], return_index=True)
        changes = np.concatenate([self.changes, rows.astype(self.trained.dtype)])[::-1][latest]
        return ItemTable(self.trained, changed.astype(np.int32), changes)

    def dot(self, vector: NDArray[Any], count: int) -> NDArray[Any]:
        """The product of each of the first `count` items' rows with the vector."""
        products = np.zeros(count, self.trained.dtype)
        products[: len(self.trained)] = self.trained[:count] @ vector
        known = np.searchsorted(self.changed, count)
        products[self.changed[:known]] = self.changes[:known] @ vector
        return products


@brief_kernel
def take(table: Table, items: Ints) -> NDArray[Any]:
    trained, changed, changes = table
    rows = np.empty((len(items), trained.shape[1]), trained.dtype)
    for at in range(len(items)):
        item, low, high = items[at], 0, len(changed)
        while low < high:
            middle = (low + high) // 2
            if changed[middle] < item:
                low = middle + 1
            else:
                high = middle
        if low < len(changed) and changed[low] == item:
            for column in range(rows.shape[1]):
                rows[at, column] = changes[low, column]
        elif 0 <= item < len(trained):
            for column in range(rows.shape[1]):
                rows[at, column] = trained[item, column]
        else:
            for column in range(rows.shape[1]):
                rows[at, column] = 0
    return rows
