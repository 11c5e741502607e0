"""A row of numbers for each item, which follows the catalogue without copying the trained array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.core.data import Ints
from models.core.parts import Part
from models.numerics.kernels import brief_kernel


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

    def take(self, items: Ints) -> NDArray[Any]:
        """Return the items' current rows. An unknown item gets zeros."""
        return _take(self.trained, self.changed, self.changes, np.ascontiguousarray(items, np.int32))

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
def _take(trained: NDArray[Any], changed: Ints, changes: NDArray[Any], items: Ints) -> NDArray[Any]:
    rows = np.zeros((len(items), trained.shape[1]), trained.dtype)
    for index, item in enumerate(items):
        if 0 <= item < len(trained):
            for column in range(rows.shape[1]):
                rows[index, column] = trained[item, column]
    if len(changed):
        for index, position in enumerate(np.searchsorted(changed, items)):
            if position < len(changed) and changed[position] == items[index]:
                for column in range(rows.shape[1]):
                    rows[index, column] = changes[position, column]
    return rows
