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
    """The rows from training, and on top of them those of items that were added or edited since."""

    trained: NDArray[Any]  # items × width
    changed: Ints  # ascending; items added or edited since
    changes: NDArray[Any]  # their rows

    @classmethod
    def of(cls, rows: NDArray[Any]) -> "ItemTable":
        """Return a table of these trained rows, with no changes."""
        rows = np.ascontiguousarray(rows)
        return cls(rows, np.empty(0, np.int32), rows[:0].copy())

    @cached_property
    def arrays(self) -> Table:
        """The table as a kernel takes it."""
        return self.trained, self.changed, self.changes

    def take(self, items: Ints) -> NDArray[Any]:
        """Return the items' current rows. An unknown item gets zeros."""
        return take(self.arrays, np.ascontiguousarray(items, np.int32))

    def with_rows(self, items: Ints, rows: NDArray[Any]) -> "ItemTable":
        """Return the table with these rows replaced or added. Of two rows for one item, the later holds."""
        items_newest_first = np.append(self.changed, items)[::-1]
        rows_newest_first = np.concatenate([self.changes, rows.astype(self.trained.dtype)])[::-1]
        changed, newest = np.unique(items_newest_first, return_index=True)
        return ItemTable(self.trained, changed.astype(np.int32), rows_newest_first[newest])

    def dot(self, vector: NDArray[Any], count: int) -> NDArray[Any]:
        """Return the product of each of the first `count` items' rows with the vector."""
        products = np.zeros(count, self.trained.dtype)
        products[: len(self.trained)] = self.trained[:count] @ vector
        known = np.searchsorted(self.changed, count)
        products[self.changed[:known]] = self.changes[:known] @ vector
        return products


@brief_kernel
def take(table: Table, items: Ints) -> NDArray[Any]:
    """Do as `ItemTable.take` does, for other kernels."""
    trained, changed, changes = table
    rows = np.zeros((len(items), trained.shape[1]), trained.dtype)
    for index, item in enumerate(items):
        position = np.searchsorted(changed, item)
        if position < len(changed) and changed[position] == item:
            source = changes[position]
        elif 0 <= item < len(trained):
            source = trained[item]
        else:
            continue
        for column in range(len(source)):
            rows[index, column] = source[column]
    return rows
