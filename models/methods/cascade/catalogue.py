"""What every signal may read about the items: their taste vectors, their features and their support."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Dataset, Floats, Ints
from models.core.parts import Part
from models.features.content import Content
from models.features.taste import TasteSpace, taste_space
from models.numerics.item_table import ItemTable
from models.numerics.kernels import kernel
from models.numerics.linear_algebra import unit

MAX_FEATURES = 48


class Features(NamedTuple):
    """Some items' strongest content features, with a row for each item, padded with zeros."""

    columns: Ints
    values: Floats

    def rows(self, selection: np.ndarray | slice) -> "Features":
        return Features(self.columns[selection], self.values[selection])


class Catalogue(Part):
    """The items. It follows those that are added or edited after training."""

    taste: TasteSpace
    feature_columns: ItemTable
    feature_values: ItemTable
    n_users: Floats  # how many had a row for each item at training; the last entry stands for every item added since
    added: Bools  # likewise; only validation pretends that others were added

    @property
    def n_trained(self) -> int:
        return len(self.n_users) - 1

    @property
    def n_features(self) -> int:
        return max(self.taste.content.width, 1)

    def support(self, items: Ints) -> Floats:
        """Return how many users had a row for each item at training."""
        return self.n_users.take(items, mode="clip")

    def is_rated(self, items: Ints) -> Bools:
        """Return whether each item had a row at training."""
        return self.support(items) > 0

    def is_added(self, items: Ints) -> Bools:
        """Return whether each item came after training."""
        return self.added.take(items, mode="clip")

    def features(self, items: Ints) -> Features:
        """Return the items' strongest content features."""
        return Features(self.feature_columns.take(items), self.feature_values.take(items))

    def with_items(self, items: Ints, matrix: csr_array) -> "Catalogue":
        """Return a copy in which these items are added or edited. `matrix` holds their features."""
        features = _strongest(matrix, width=self.feature_values.trained.shape[1])
        return replace(
            self,
            taste=self.taste.with_features(items, matrix),
            feature_columns=self.feature_columns.with_rows(items, features.columns),
            feature_values=self.feature_values.with_rows(items, features.values),
        )


def fit_catalogue(data: Dataset, content: Content, matrix: csr_array, seed: int) -> Catalogue:
    """Fit the taste space. `matrix` holds every item's features."""
    most_features = int(np.diff(matrix.indptr).max(initial=1))
    features = _strongest(matrix, width=min(most_features, MAX_FEATURES))
    return Catalogue(
        taste=taste_space(data, content, matrix, seed),
        feature_columns=ItemTable.of(features.columns),
        feature_values=ItemTable.of(features.values),
        n_users=np.bincount(data.items, minlength=data.n_items + 1).astype(np.float32),
        added=np.arange(data.n_items + 1) == data.n_items,
    )


def _strongest(matrix: csr_array, width: int) -> Features:
    """Return each row's `width` largest features at unit length."""
    n_items = matrix.shape[0]
    rows = np.repeat(np.arange(n_items), np.diff(matrix.indptr))
    strongest_first = np.lexsort((-abs(matrix.data), rows))
    ranks = np.arange(len(rows)) - matrix.indptr[rows]
    kept = ranks < width
    columns = np.zeros((n_items, width), np.int32)
    columns[rows[kept], ranks[kept]] = matrix.indices[strongest_first[kept]]
    values = np.zeros((n_items, width), np.float32)
    values[rows[kept], ranks[kept]] = matrix.data[strongest_first[kept]]
    return Features(columns, unit(values))


@kernel
def overlaps(features: Features, others: Features, n_features: int) -> Floats:
    """Return items × others: the dot products of their features."""
    columns, values = features
    other_columns, other_values = others
    # The others are made dense, with a slot for each feature that both sides have. Slot 0 stands for the rest.
    slots = np.zeros(n_features, np.int32)
    for column in columns.ravel():
        slots[column] = -1
    n_slots = 1
    for column in other_columns.ravel():
        if slots[column] < 0:
            slots[column] = n_slots
            n_slots += 1
    dense = np.zeros((n_slots, len(other_columns)), np.float32)
    for other in range(len(other_columns)):
        for at in range(other_columns.shape[1]):
            dense[slots[other_columns[other, at]], other] += other_values[other, at]

    products = np.zeros((len(columns), len(other_columns)), np.float32)
    for item in range(len(columns)):
        for at in range(columns.shape[1]):
            slot = slots[columns[item, at]]
            value = values[item, at]
            if slot > 0 and value:
                for other in range(dense.shape[1]):
                    products[item, other] += value * dense[slot, other]
    return products
