"""Signals of how like the history an item is. They need no rating of the item, so they also rank unrated ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Bools, Dataset, Floats, Ints
from models.core.parts import Part
from models.features.content import Content
from models.features.taste import RANK, TasteSpace, taste_space
from models.methods.cascade.signals.affinity import fit_affinity
from models.methods.cascade.signals.closeness import Closeness
from models.methods.cascade.signals.content_neighbours import Features, Kinship, fit_kinship, strongest_features
from models.methods.cascade.signals.weighted_history import VIEWS, Interest
from models.numerics.item_table import ItemTable, Table, take
from models.numerics.kernels import brief_kernel
from models.numerics.linear_algebra import four_products, ridge

SIGNALS = (
    *(f"{signal}: {view}" for signal in ("taste", "affinity", "content") for view in VIEWS),
    *("svm", "nearest like", "appeal", "appeal: clarity", "user: length", "user: likes", "user: appeal"),
)
TASTE, AFFINITY, CONTENT, SVM, NEAREST = 0, 4, 8, 12, 13
BIAS, APPEAL, CLARITY = RANK, RANK + 1, RANK + 2  # columns of the traits


class Outlook(NamedTuple):
    """A history summed up in each view."""

    taste: Floats  # views × rank
    affinity: Floats  # views × rank
    content: Floats  # features × views
    user: Floats


class Likeness(Part):
    taste: TasteSpace
    rated: Bools  # at training. The other items' sources and targets are what their content predicts.
    sources: ItemTable
    # An item's target and bias; its appeal, which is the log of the likes that its content predicts; and how clearly
    # its content points one way in taste space.
    traits: ItemTable
    regression: Floats  # from features to source, target and appeal
    feature_columns: ItemTable
    feature_values: ItemTable
    kinship: Kinship

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "Likeness":
        matrix = self.taste.content.encode(attributes)
        columns, values = strongest_features(matrix, self.feature_values.trained.shape[1])
        sources, traits = _predicted(self.taste, matrix, self.regression)
        rated = self.is_rated(items)
        sources[rated], traits[rated, :APPEAL] = (
            self.sources.take(items[rated]),
            self.traits.take(items[rated])[:, :APPEAL],
        )
        return replace(
            self,
            taste=self.taste.with_features(items, matrix),
            sources=self.sources.with_rows(items, sources),
            traits=self.traits.with_rows(items, traits),
            feature_columns=self.feature_columns.with_rows(items, columns),
            feature_values=self.feature_values.with_rows(items, values),
            kinship=self.kinship.with_items(items[~rated], (columns[~rated], values[~rated])),
        )

    def is_rated(self, items: Ints) -> Bools:
        return self.rated.take(items, mode="clip")

    def features(self, items: Ints) -> Features:
        return self.feature_columns.take(items), self.feature_values.take(items)

    def outlook(self, interest: Interest, vectors: Floats) -> Outlook:
        """`vectors` are the history's, in taste space."""
        tables = self.sources.arrays, self.traits.arrays, self.feature_columns.arrays, self.feature_values.arrays
        return Outlook(*_sum_up(interest.items, interest.weights, vectors, *tables, len(self.kinship.means)))

    def signals(self, outlook: Outlook, items: Ints, vectors: Floats, closeness: Closeness) -> Floats:
        """Items × SIGNALS."""
        tables = self.traits.arrays, self.feature_columns.arrays, self.feature_values.arrays
        return _signals(*outlook, items, vectors, *tables, closeness.fit, closeness.nearest)


def fit_likeness(data: Dataset, ages: Floats, content: Content, matrix: csr_array, seed: int) -> Likeness:
    """`matrix` holds the items' features."""
    taste = taste_space(data, content, matrix, seed)
    own_sources, own_targets, biases = fit_affinity(data, ages, 0.5 * taste.vectors.trained, seed)
    rated = np.bincount(data.items, minlength=data.n_items) > 0
    likes = np.bincount(data.items, data.likes, data.n_items)
    appeal = np.log1p(likes) - (np.log1p(likes[rated]).mean() if rated.any() else 0)
    regression = np.hstack(
        [
            ridge(matrix, np.hstack([own_sources, own_targets]), likes / (likes + 5), penalty=1.0, steps=10),
            ridge(matrix, appeal[:, None], rated.astype(np.float32), penalty=2.0, steps=12),
        ]
    )
    sources, traits = _predicted(taste, matrix, regression)
    sources[rated], traits[rated, BIAS] = own_sources[rated], biases[rated]
    traits[rated, :RANK] = own_targets[rated] + 0.5 * traits[rated, :RANK]
    features = strongest_features(matrix)
    return Likeness(
        taste,
        np.append(rated, False),  # the last stands for every item added since
        ItemTable.of(sources),
        ItemTable.of(traits),
        regression,
        ItemTable.of(features[0]),
        ItemTable.of(features[1]),
        fit_kinship(data, matrix, features, seed),
    )


def _predicted(taste: TasteSpace, matrix: csr_array, regression: Floats) -> tuple[Floats, Floats]:
    """Sources and traits from content alone."""
    sources, targets, appeal = np.split(matrix @ regression, [RANK, 2 * RANK], axis=1)
    clarity = np.linalg.norm(matrix @ taste.projection, axis=1)
    return sources.astype(np.float32), np.column_stack([targets, 0 * appeal, appeal, clarity]).astype(np.float32)


@brief_kernel
def _sum_up(
    items: Ints,
    weights: Floats,
    vectors: Floats,
    source_table: Table,
    trait_table: Table,
    column_table: Table,
    value_table: Table,
    n_features: int,
) -> tuple[Floats, Floats, Floats, Floats]:
    sources, columns, values = take(source_table, items), take(column_table, items), take(value_table, items)
    taste, affinity = np.zeros((4, RANK), np.float32), np.zeros((4, RANK), np.float32)
    content, user = np.zeros((n_features, 4), np.float32), np.zeros(3, np.float32)
    for view in range(4):
        squares = 0.0
        for row in range(len(weights)):
            weight = weights[row, view]
            for axis in range(vectors.shape[1]):
                taste[view, axis] += weight * vectors[row, axis]
                affinity[view, axis] += weight * sources[row, axis]
            for at in range(columns.shape[1]):
                before, step = content[columns[row, at], view], weight * values[row, at]
                content[columns[row, at], view] = before + step
                squares += step * (2 * before + step)
        taste_squares = 1e-9
        for axis in range(RANK):
            taste_squares += taste[view, axis] ** 2
        for axis in range(RANK):
            taste[view, axis] /= np.sqrt(taste_squares)
        shrink = np.float32(1 / np.sqrt(abs(squares) + 1e-9))
        for feature in range(n_features):
            content[feature, view] *= shrink
    traits = take(trait_table, items)
    for row in range(len(weights)):
        user[1] += (weights[row, 1] > 0) / len(weights)
        user[2] += traits[row, APPEAL] / len(weights)
    user[0] = np.log(1 + len(weights))
    return taste, affinity, content, user


@brief_kernel
def _signals(
    taste: Floats,
    affinity: Floats,
    content: Floats,
    user: Floats,
    items: Ints,
    vectors: Floats,
    trait_table: Table,
    column_table: Table,
    value_table: Table,
    fit: Floats,
    nearest: Floats,
) -> Floats:
    traits, columns, values = take(trait_table, items), take(column_table, items), take(value_table, items)
    signals = np.empty((len(vectors), NEAREST + 6), np.float32)
    for item in range(len(vectors)):
        cosines, products = four_products(taste, vectors, item), four_products(affinity, traits, item)
        a = b = c = d = np.float32(0)
        for at in range(columns.shape[1]):
            value, feature = values[item, at], np.uint32(columns[item, at])
            a, b = a + value * content[feature, 0], b + value * content[feature, 1]
            c, d = c + value * content[feature, 2], d + value * content[feature, 3]
        for view in range(4):
            signals[item, TASTE + view], signals[item, CONTENT + view] = cosines[view], (a, b, c, d)[view]
            signals[item, AFFINITY + view] = products[view] + traits[item, BIAS]
        signals[item, SVM], signals[item, NEAREST] = fit[item], nearest[item]
        signals[item, NEAREST + 1], signals[item, NEAREST + 2] = traits[item, APPEAL], traits[item, CLARITY]
        for at in range(3):
            signals[item, NEAREST + 3 + at] = user[at]
    return signals
