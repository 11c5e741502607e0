"""Signals for an unrated item from single items with like attributes: the user's likes, and well-known items.

A sum over a history or a regression blurs these away. A sequel, or another colour of a product, has one close relative.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.numerics.item_table import ItemTable
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.linear_algebra import unit
from models.numerics.parallel import blocks

SIGNALS = (
    *("kin: nearest like", "kin: close likes", "kin: loose likes"),
    *("kin: mean log likes", "kin: mean likes", "kin: number", "described: fully", "described: commonly"),
)
CLOSE, LOOSE = 1, 2
OWN = 3  # the signals before this one depend on the user
MAX_FEATURES = 48
ANCHORS = 1024  # of the most liked items, and as many again to stand for the others
Features = tuple[Ints, Floats]  # each item's strongest columns and their values, padded with zeros


class Kinship(Part):
    rarities: Floats  # of each feature
    means: Floats  # of each feature, over the catalogue
    anchors: tuple[Ints, Floats]
    facts: Floats  # anchors × (1, log likes, likes), times the number of items that each stands for
    standing: ItemTable  # the signals that do not depend on the user; kept for unrated items only

    def with_items(self, items: Ints, features: Features) -> "Kinship":
        return replace(self, standing=self.standing.with_rows(items, self.standing_of(features)))

    def standing_of(self, features: Features) -> Floats:
        columns, values = features
        width = len(self.means)
        usual = self.facts.sum(axis=0) / max(self.facts[:, 0].sum(), 1)
        sums = np.tile(0.05 * usual + 1e-6, (len(columns), 1))
        for a, b in blocks(len(columns), 1024):
            for c, d in blocks(len(self.facts), 256):
                cosines = overlaps((columns[a:b], values[a:b]), (self.anchors[0][c:d], self.anchors[1][c:d]), width)
                cosines *= abs(cosines) + cosines
                sums[a:b] += np.square(cosines, out=cosines) @ self.facts[c:d] / 4  # cos⁴ where the cosine is positive
        number, commonness = sums[:, 0], abs((values * self.means[columns]).sum(axis=1))
        kin = sums[:, 1] / number, np.log(sums[:, 2] / number), np.log(number)
        return np.column_stack([*kin, np.log1p((values != 0).sum(axis=1)), np.log(commonness + 1e-3)])

    def resemblance(self, features: Features, liked: Features) -> Floats:
        """Items × likes: a cosine in which rare features count for more."""
        items, likes = ((columns, unit(values * self.rarities[columns])) for columns, values in (features, liked))
        return np.maximum(overlaps(items, likes, len(self.means)), 0)

    def signals(self, items: Ints, features: Features, liked: Features) -> Floats:
        """Items × SIGNALS, for unrated items."""
        return _signals(self.resemblance(features, liked), self.standing.take(items))


def fit_kinship(data: Dataset, matrix: csr_array, features: Features, seed: int) -> Kinship:
    width, likes = max(matrix.shape[1], 1), np.bincount(data.items, data.likes, data.n_items)
    rated = np.bincount(data.items, minlength=data.n_items) > 0
    ranked = np.flatnonzero(rated)[np.argsort(-likes[rated], kind="stable")]
    anchors = np.append(ranked[:ANCHORS], np.random.default_rng(seed).permutation(ranked[ANCHORS:])[:ANCHORS])
    facts = np.column_stack([np.ones(len(anchors)), np.log1p(likes[anchors]), likes[anchors]]).astype(np.float32)
    facts[ANCHORS:] *= max((len(ranked) - ANCHORS) / ANCHORS, 1)
    rarities = np.log((data.n_items + 2) / (np.bincount(matrix.indices, minlength=width) + 1)).astype(np.float32)
    means = (np.bincount(matrix.indices, matrix.data, width) / max(data.n_items, 1)).astype(np.float32)
    standing = np.zeros((data.n_items, len(SIGNALS) - OWN), np.float32)
    kinship = Kinship(rarities, means, (features[0][anchors], features[1][anchors]), facts, ItemTable.of(standing))
    standing[~rated] = kinship.standing_of((features[0][~rated], features[1][~rated]))
    return kinship


def strongest_features(matrix: csr_array, width: int | None = None) -> Features:
    width = width or min(int(np.diff(matrix.indptr).max(initial=1)), MAX_FEATURES)
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-abs(matrix.data), rows))
    places = np.arange(len(rows)) - matrix.indptr[rows]
    kept = places < width
    columns, values = np.zeros((matrix.shape[0], width), np.int32), np.zeros((matrix.shape[0], width), np.float32)
    columns[rows[kept], places[kept]] = matrix.indices[order[kept]]
    values[rows[kept], places[kept]] = matrix.data[order[kept]]
    return columns, unit(values)


@kernel
def overlaps(features: Features, others: Features, n_features: int) -> Floats:
    """Items × others: the product of their features."""
    (columns, values), (other_columns, other_values) = features, others
    slots, used = np.zeros(n_features, np.int32), 0
    for column in other_columns.ravel():
        if not slots[column]:
            used += 1
            slots[column] = used
    table = np.zeros((used + 1, len(other_columns)), np.float32)
    for other in range(len(other_columns)):
        for at in range(other_columns.shape[1]):
            table[slots[other_columns[other, at]], other] += other_values[other, at]
    products = np.zeros((len(columns), len(other_columns)), np.float32)
    for item in range(len(columns)):
        for at in range(columns.shape[1]):
            slot, value = slots[columns[item, at]], values[item, at]
            if slot and value:
                for other in range(table.shape[1]):
                    products[item, other] += value * table[slot, other]
    return products


@brief_kernel
def _signals(resemblance: Floats, standing: Floats) -> Floats:
    signals = np.empty((len(standing), OWN + standing.shape[1]), np.float32)
    for item in range(len(standing)):
        nearest = close = loose = np.float32(0)
        for like in range(resemblance.shape[1]):
            cosine = resemblance[item, like]
            nearest, close, loose = max(nearest, cosine), close + cosine**4, loose + cosine**2
        signals[item, 0], signals[item, CLOSE], signals[item, LOOSE] = nearest, np.sqrt(np.sqrt(close)), np.sqrt(loose)
        for column in range(standing.shape[1]):
            signals[item, OWN + column] = standing[item, column]
    return signals
