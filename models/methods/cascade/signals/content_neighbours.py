"""Signals for an unrated item from its content neighbours: single items with similar attributes.

They are looked for among the user's likes, and among a sample of rated items, the anchors. A sum over a history or a
regression would blur them away: a sequel, or another colour of a product, has just one close neighbour.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.numerics.item_table import ItemTable
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.linear_algebra import unit
from models.numerics.parallel import blocks

USER_SIGNALS = (
    "content neighbours: nearest like",  # the highest cosine with a like
    "content neighbours: close likes",  # the 4-norm of those cosines
    "content neighbours: loose likes",  # their 2-norm
)
ITEM_SIGNALS = (
    "content neighbours: mean log likes",  # of the rated items with similar attributes
    "content neighbours: mean likes",
    "content neighbours: number",
    "described: fully",  # how many features the item has
    "described: commonly",  # how common they are
)
SIGNALS = (*USER_SIGNALS, *ITEM_SIGNALS)
NEAREST, CLOSE, LOOSE = range(len(USER_SIGNALS))
N_USER_SIGNALS = len(USER_SIGNALS)
MAX_FEATURES = 48
ANCHORS = 1024  # of the most liked items, and as many again to stand for the others


class Features(NamedTuple):
    """Some items' strongest features, with a row for each item, padded with zeros."""

    columns: Ints
    values: Floats

    def rows(self, selection: np.ndarray | slice) -> "Features":
        return Features(self.columns[selection], self.values[selection])


class ContentNeighbours(Part):
    """The anchors, and each unrated item's signals that follow from them."""

    rarities: Floats  # each feature's inverse document frequency
    feature_means: Floats  # over the catalogue
    anchor_columns: Ints
    anchor_values: Floats
    anchor_statistics: Floats  # anchors × (1, log likes, likes), times the number of items that each stands for
    item_signals: ItemTable  # items × ITEM_SIGNALS; filled for unrated items only

    @property
    def n_features(self) -> int:
        return len(self.feature_means)

    def with_items(self, items: Ints, features: Features) -> "ContentNeighbours":
        """Return a copy in which these unrated items are added or edited."""
        return replace(self, item_signals=self.item_signals.with_rows(items, self.item_signals_of(features)))

    def item_signals_of(self, features: Features) -> Floats:
        """Return items × ITEM_SIGNALS, in which an anchor counts by the fourth power of its cosine with the item."""
        anchors = Features(self.anchor_columns, self.anchor_values)
        n_items = len(features.columns)
        totals = self.anchor_statistics.sum(axis=0)
        average_anchor = totals / max(totals[0], 1)
        sums = np.tile(0.05 * average_anchor + 1e-6, (n_items, 1))  # all that an item without neighbours gets
        for first_item, last_item in blocks(n_items, 1024):
            some_items = slice(first_item, last_item)
            for first_anchor, last_anchor in blocks(len(self.anchor_statistics), 256):
                some_anchors = slice(first_anchor, last_anchor)
                cosines = overlaps(features.rows(some_items), anchors.rows(some_anchors), self.n_features)
                weights = np.square(np.square(np.maximum(cosines, 0)))
                sums[some_items] += weights @ self.anchor_statistics[some_anchors]
        number, log_likes, likes = sums.T
        feature_count = (features.values != 0).sum(axis=1)
        commonness = abs((features.values * self.feature_means[features.columns]).sum(axis=1))
        columns = [
            log_likes / number,
            np.log(likes / number),
            np.log(number),
            np.log1p(feature_count),
            np.log(commonness + 1e-3),
        ]
        return np.column_stack(columns)

    def similarities(self, features: Features, liked: Features) -> Floats:
        """Return items × likes: a cosine in which rare features count for more, and 0 where that is negative."""
        cosines = overlaps(self._weighted_by_rarity(features), self._weighted_by_rarity(liked), self.n_features)
        return np.maximum(cosines, 0)

    def signals(self, items: Ints, features: Features, liked: Features) -> Floats:
        """Return items × SIGNALS, for unrated items."""
        return _signals(self.similarities(features, liked), self.item_signals.take(items))

    def _weighted_by_rarity(self, features: Features) -> Features:
        return Features(features.columns, unit(features.values * self.rarities[features.columns]))


def fit_content_neighbours(data: Dataset, matrix: csr_array, features: Features, seed: int) -> ContentNeighbours:
    """Choose the anchors. `matrix` holds all the features of every item, and `features` the strongest."""
    likes = np.bincount(data.items, data.likes, data.n_items)
    rated = np.bincount(data.items, minlength=data.n_items) > 0
    by_likes = np.flatnonzero(rated)[np.argsort(-likes[rated], kind="stable")]
    sampled = np.random.default_rng(seed).permutation(by_likes[ANCHORS:])[:ANCHORS]
    anchors = np.append(by_likes[:ANCHORS], sampled)
    anchor_likes = likes[anchors]
    statistics = np.column_stack([np.ones(len(anchors)), np.log1p(anchor_likes), anchor_likes]).astype(np.float32)
    items_per_sampled = max((len(by_likes) - ANCHORS) / ANCHORS, 1)
    statistics[ANCHORS:] *= items_per_sampled

    n_features = max(matrix.shape[1], 1)
    items_with_feature = np.bincount(matrix.indices, minlength=n_features)
    rarities = np.log((data.n_items + 2) / (items_with_feature + 1))
    feature_means = np.bincount(matrix.indices, matrix.data, n_features) / max(data.n_items, 1)
    item_signals = np.zeros((data.n_items, len(ITEM_SIGNALS)), np.float32)
    neighbours = ContentNeighbours(
        rarities=rarities.astype(np.float32),
        feature_means=feature_means.astype(np.float32),
        anchor_columns=features.columns[anchors],
        anchor_values=features.values[anchors],
        anchor_statistics=statistics,
        item_signals=ItemTable.of(item_signals),
    )
    item_signals[~rated] = neighbours.item_signals_of(features.rows(~rated))
    return replace(neighbours, item_signals=ItemTable.of(item_signals))


def strongest_features(matrix: csr_array, width: int | None = None) -> Features:
    """Return each row's `width` largest features at unit length. By default all fit, up to MAX_FEATURES."""
    n_items = matrix.shape[0]
    lengths = np.diff(matrix.indptr)
    if width is None:
        width = min(int(lengths.max(initial=1)), MAX_FEATURES)
    rows = np.repeat(np.arange(n_items), lengths)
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
    # The others are made dense, with a slot for each feature that they have. Slot 0 stands for the rest.
    slots = np.zeros(n_features, np.int32)
    n_slots = 1
    for column in other_columns.ravel():
        if not slots[column]:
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
            if slot and value:
                for other in range(dense.shape[1]):
                    products[item, other] += value * dense[slot, other]
    return products


@brief_kernel
def _signals(similarities: Floats, item_signals: Floats) -> Floats:
    signals = np.empty((len(item_signals), N_USER_SIGNALS + item_signals.shape[1]), np.float32)
    for item in range(len(item_signals)):
        nearest = fourth_powers = squares = np.float32(0)
        for like in range(similarities.shape[1]):
            cosine = similarities[item, like]
            nearest = max(nearest, cosine)
            fourth_powers += cosine**4
            squares += cosine**2
        signals[item, NEAREST] = nearest
        signals[item, CLOSE] = np.sqrt(np.sqrt(fourth_powers))
        signals[item, LOOSE] = np.sqrt(squares)
        for column in range(item_signals.shape[1]):
            signals[item, N_USER_SIGNALS + column] = item_signals[item, column]
    return signals
