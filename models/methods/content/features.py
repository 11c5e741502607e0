"""The items' attributes as a sparse matrix of features, which follows changes to the catalogue."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from models.core.data import Attributes, Dataset, Floats, Ints
from models.core.method import Explanation
from models.core.parts import Part
from models.core.requirements import need_attributes
from models.features.content import Content, fit_content
from models.numerics.kernels import kernel
from models.numerics.neighbours import neighbour_scores
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import Entries, entries, transposed
from models.ranking.contributions import strongest_labels


class ItemFeatures(Part):
    """A row of features for each item, which has unit length or is empty.

    The rows of items added or edited since training are kept apart, so that the trained rows are never copied.
    """

    content: Content
    non_negative: bool  # whether negative values, which vector attributes have, move to features of their own
    by_item: CsrArrays
    by_feature: CsrArrays
    changed_items: Ints  # ascending
    changed_rows: CsrArrays

    @classmethod
    def of(cls, data: Dataset, non_negative: bool = False) -> "ItemFeatures":
        """Learn the features from the items' attributes, and encode every item."""
        content = fit_content(data.item_attributes)
        need_attributes(content.width, "item")
        matrix = _encode(content, data.item_attributes, non_negative)
        by_item = CsrArrays.of(matrix)
        return cls(
            content,
            non_negative,
            by_item,
            by_feature=transposed(by_item, matrix.shape[1]),
            changed_items=np.zeros(0, np.int32),
            changed_rows=CsrArrays.of(matrix[:0]),
        )

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.by_feature)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "ItemFeatures":
        """Return the features after these items were added or edited. An item's newest row wins."""
        new_rows = _encode(self.content, attributes, self.non_negative)
        all_rows = vstack([self.changed_rows.to_csr(self.width), new_rows], "csr")
        all_items = np.append(self.changed_items, items)
        changed, from_end = np.unique(all_items[::-1], return_index=True)
        newest = len(all_items) - 1 - from_end
        return replace(self, changed_items=changed.astype(np.int32), changed_rows=CsrArrays.of(all_rows[newest]))

    def take(self, items: Ints) -> Entries:
        """Return the current rows of these items."""
        if not len(self.changed_items):
            return entries(self.by_item, items)
        places = np.searchsorted(self.changed_items, items)
        places = np.minimum(places, len(self.changed_items) - 1)
        is_changed = self.changed_items[places] == items
        # An index past the last row reads as an empty row, so each item comes from one of the two tables.
        trained = entries(self.by_item, np.where(is_changed, len(self.by_item), items))
        changed = entries(self.changed_rows, np.where(is_changed, places, len(self.changed_rows)))
        return Entries(
            np.concatenate([trained.owners, changed.owners]),
            np.concatenate([trained.columns, changed.columns]),
            np.concatenate([trained.values, changed.values]),
            len(items),
        )

    def having_features(self, items: Ints) -> Ints:
        """Return those of the items that have at least one feature."""
        counts = np.bincount(self.take(items).owners, minlength=len(items))
        return items[counts > 0]

    def dot(self, vector: Floats) -> Floats:
        """Return every item's dot product with a vector of features."""
        used = np.flatnonzero(vector != 0)
        last_changed = int(self.changed_items.max(initial=-1))
        n_items = max(len(self.by_item), last_changed + 1)
        products = neighbour_scores(self.by_feature, used, vector[used], n_items)
        if len(self.changed_items):
            changed = entries(self.changed_rows, np.arange(len(self.changed_items)))
            products[self.changed_items] = changed.dot(vector)
        return products

    def cosines(self, left: Entries, right: Entries) -> Floats:
        """Return the cosines of left rows × right rows. The right ones are made dense, so they should be the fewer."""
        return _dot_products(*left, *right, self.width)

    def add_attributes(self, explanations: list[Explanation], contributions: Entries) -> list[Explanation]:
        """Add to each explanation the attributes that contribute the most. `contributions` is items × features."""
        labels = strongest_labels(
            contributions.owners, contributions.columns, contributions.values, len(explanations), self._label
        )
        return [Explanation(given.items, found) for given, found in zip(explanations, labels, strict=True)]

    def _label(self, feature: int) -> tuple[str, Any]:
        if feature >= self.content.width:  # the negative part of a feature that follows the terms
            feature += len(self.content.hashes) - self.content.width
        return self.content.label(feature)


def _encode(content: Content, attributes: Sequence[Attributes], non_negative: bool) -> csr_array:
    matrix = content.encode(attributes)
    if not non_negative:
        return matrix
    n_terms = len(content.hashes)  # words, tags and categories come first, and are never negative
    negative_parts = (-matrix[:, n_terms:]).maximum(0)
    return hstack([matrix.maximum(0), negative_parts], "csr")


@kernel
def _dot_products(
    left_rows: Ints,
    left_columns: Ints,
    left_values: Floats,
    left_height: int,
    right_rows: Ints,
    right_columns: Ints,
    right_values: Floats,
    right_height: int,
    width: int,
) -> Floats:
    """Return left·rightᵀ as a dense matrix, for two sparse matrices given by their entries."""
    # With SciPy's sparse product, a `one-class-svm` list takes 2.5 times as long (1.0 ms against 0.4).
    slots = np.zeros(width, np.int32)  # each feature's row in `dense`; 0 for those that no right row has
    n_slots = 0
    for column in right_columns:
        if not slots[column]:
            n_slots += 1
            slots[column] = n_slots
    dense = np.zeros((n_slots + 1, right_height), np.float32)
    for entry in range(len(right_columns)):
        dense[slots[right_columns[entry]], right_rows[entry]] = right_values[entry]

    products = np.zeros((left_height, right_height), np.float32)
    for entry in range(len(left_columns)):
        slot = slots[left_columns[entry]]
        if slot:
            row = left_rows[entry]
            value = left_values[entry]
            for other in range(right_height):
                products[row, other] += value * dense[slot, other]
    return products
