"""Every item's content features, following the catalogue without copying the trained ones."""

from collections.abc import Sequence
from dataclasses import replace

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
from models.ranking.contributions import REASONS


class ItemFeatures(Part):
    """An item's row has unit length, or is empty."""

    content: Content
    unsigned: bool  # whether negative values, which vector attributes have, move to features of their own
    by_item: CsrArrays
    by_feature: CsrArrays
    changed: Ints  # ascending; items added or edited since training
    changes: CsrArrays  # their rows

    @classmethod
    def of(cls, data: Dataset, unsigned: bool = False) -> "ItemFeatures":
        content = fit_content(data.item_attributes)
        need_attributes(content.width, "item")
        matrix = _encode(content, data.item_attributes, unsigned)
        rows = CsrArrays.of(matrix)
        return cls(
            content, unsigned, rows, transposed(rows, matrix.shape[1]), np.zeros(0, np.int32), CsrArrays.of(matrix[:0])
        )

    @property
    def width(self) -> int:
        return len(self.by_feature)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "ItemFeatures":
        rows = vstack([self.changes.to_csr(self.width), _encode(self.content, attributes, self.unsigned)], "csr")
        changed, from_end = np.unique(np.append(self.changed, items)[::-1], return_index=True)
        return replace(self, changed=changed.astype(np.int32), changes=CsrArrays.of(rows[rows.shape[0] - 1 - from_end]))

    def take(self, items: Ints) -> Entries:
        if not len(self.changed):
            return entries(self.by_item, items)
        at = np.minimum(np.searchsorted(self.changed, items), len(self.changed) - 1)
        edited = self.changed[at] == items
        old = entries(self.by_item, np.where(edited, len(self.by_item), items))
        new = entries(self.changes, np.where(edited, at, len(self.changes)))
        return Entries._make([*map(np.concatenate, zip(old[:3], new[:3], strict=True)), len(items)])

    def described(self, items: Ints) -> Ints:
        """Those of the items that have a feature."""
        return items[np.bincount(self.take(items).owners, minlength=len(items)) > 0]

    def dot(self, vector: Floats) -> Floats:
        """Every item's product with a vector of features."""
        used = np.flatnonzero(vector != 0)
        count = max(len(self.by_item), int(self.changed.max(initial=-1)) + 1)
        products = neighbour_scores(self.by_feature, used, vector[used], count)
        if len(self.changed):
            products[self.changed] = entries(self.changes, np.arange(len(self.changed))).dot(vector)
        return products

    def cosines(self, left: Entries, right: Entries) -> Floats:
        """Left rows × right rows. The right ones are made dense, so they should be the fewer."""
        return _cosines(*left, *right, self.width)

    def name(self, explanations: list[Explanation], shares: Entries) -> list[Explanation]:
        """Add the attributes with the largest positive shares. `shares` is items × features."""
        terms, signed = len(self.content.hashes), self.content.width
        labels: list[dict[tuple[str, object], None]] = [{} for _ in explanations]
        order = np.argsort(-shares.values, kind="stable")[: np.count_nonzero(shares.values > 0)]
        for owner, feature in zip(shares.owners[order].tolist(), shares.columns[order].tolist(), strict=True):
            if len(labels[owner]) < REASONS:
                labels[owner][self.content.label(feature if feature < signed else feature - signed + terms)] = None
        return [given._replace(attributes=tuple(found)) for given, found in zip(explanations, labels, strict=True)]


def _encode(content: Content, things: Sequence[Attributes], unsigned: bool) -> csr_array:
    matrix = content.encode(things)
    return hstack([matrix.maximum(0), (-matrix[:, len(content.hashes) :]).maximum(0)], "csr") if unsigned else matrix


@kernel
def _cosines(
    owners: Ints,
    columns: Ints,
    values: Floats,
    height: int,
    right_owners: Ints,
    right_columns: Ints,
    right_values: Floats,
    right_height: int,
    width: int,
) -> Floats:
    slots, used = np.zeros(width, np.int32), 0  # slot 0 stands for the features that no right row has
    for column in right_columns:
        if not slots[column]:
            used += 1
            slots[column] = used
    dense, products = np.zeros((used + 1, right_height), np.float32), np.zeros((height, right_height), np.float32)
    for entry in range(len(right_columns)):
        dense[slots[right_columns[entry]], right_owners[entry]] = right_values[entry]
    for entry in range(len(columns)):
        owner, slot, value = owners[entry], slots[columns[entry]], values[entry]
        for other in range(right_height if slot else 0):
            products[owner, other] += value * dense[slot, other]
    return products
