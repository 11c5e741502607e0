"""Embed each attribute of each item as a short vector, so that two items' difference in that attribute is a distance.

Each embedding is scaled so that the squared distance of two unrelated items is about 1.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from models.features.attribute_values import HUGE, NUMBER, TERMS, clipped, even_sample, principal_axes, shape_of
from models.features.content import Content, fit_content
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import unit

WIDTH = 32  # the most dimensions of one attribute
_TOTAL_WIDTH = 256  # no more attributes are embedded once they have this many dimensions together
_MAX_COORDINATE = 1e3

# The columns of an embedding's table: 1 if the item has the attribute, its point's squared length, and the point.
_PRESENT = 0
_SQUARED_LENGTH = 1
_POINT = slice(2, None)


class TermEmbedder(Part):
    """Embeds text or tags: their TF-IDF vector, projected to at most WIDTH dimensions."""

    name: str  # the attribute's
    content: Content
    projection: Floats

    @classmethod
    def fit(cls, name: str, values: Sequence[Any], seed: int) -> "TermEmbedder":
        content = fit_content([{name: value} for value in values])
        if content.width <= WIDTH:
            projection = np.eye(content.width)
        else:  # a random projection keeps the angles between TF-IDF vectors
            projection = np.random.default_rng(seed).normal(size=(content.width, WIDTH))
        return cls(name, content, projection.astype(np.float32))

    @property
    def width(self) -> int:
        return self.projection.shape[1]

    def points(self, values: Sequence[Any]) -> Floats:
        """Return a point for each value. It is zero if none of the value's terms is known."""
        features = self.content.encode([{self.name: value} for value in values])
        return unit(features @ self.projection) / np.sqrt(2)


class NumberEmbedder(Part):
    """Embeds a number: its position from 0 to 1 along the knots, times a scale."""

    knots: Floats
    scale: float

    @classmethod
    def fit(cls, values: Sequence[float]) -> "NumberEmbedder":
        sample = even_sample(values)
        low, high = np.quantile(sample, [0.1, 0.9])
        # A long tail goes by rank, or a few huge prices would make all the others look alike.
        long_tailed = np.ptp(sample) > 4 * (high - low)
        knots = np.unique(sample) if long_tailed else np.array([sample.min(), sample.max()])
        typical_distance = np.sqrt(2) * _positions(knots, sample).std()
        return cls(knots, 1 / max(typical_distance, 1e-6))

    @property
    def width(self) -> int:
        return 1

    def points(self, values: Sequence[float]) -> Floats:
        positions = _positions(self.knots, clipped(values))
        return self.scale * positions[:, None]


class VectorEmbedder(Part):
    """Embeds a vector: its coordinates on the principal axes."""

    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, values: Sequence[Sequence[float]]) -> "VectorEmbedder":
        centre, axes, deviations = principal_axes(values, WIDTH)
        typical_distance = np.sqrt(2 * np.square(deviations).sum())
        return cls(centre, axes / max(typical_distance, 1 / HUGE))

    @property
    def width(self) -> int:
        return self.axes.shape[1]

    def points(self, values: Sequence[Sequence[float]]) -> Floats:
        return (clipped(values) - self.centre) @ self.axes


Embedder = TermEmbedder | NumberEmbedder | VectorEmbedder


class AttributeEmbedding(Part):
    """Every item's point for one attribute. An item whose value has another shape counts as lacking the attribute."""

    name: str
    shape: int
    embedder: Embedder
    table: ItemTable

    def with_items(self, items: Ints, things: Sequence[Attributes]) -> "AttributeEmbedding":
        """Return the embedding after these items were added or edited."""
        rows = _table_rows(self.name, self.shape, self.embedder, things)
        return replace(self, table=self.table.with_rows(items, rows))

    def distances(self, first: Ints, second: Ints) -> Floats:
        """Return the squared distance within each pair of items, or 1 where either lacks the attribute."""
        first_rows = self.table.take(first)
        second_rows = self.table.take(second)
        both_present = first_rows[:, _PRESENT] * second_rows[:, _PRESENT] > 0
        gaps = first_rows[:, _POINT] - second_rows[:, _POINT]
        return np.where(both_present, np.square(gaps).sum(axis=1), 1)

    def distances_from(self, item: int, count: int) -> Floats:
        """Return the same distances from one item to each of the first `count` items.

        ‖a − b‖² = 1 + (‖a‖² − 1) + ‖b‖² − 2a·b, so one product with the table gives them all. The row of an item that
        lacks the attribute is zero, which leaves the 1.
        """
        row = self.table.take(np.array([item]))[0]
        weights = np.zeros_like(row)
        if row[_PRESENT]:
            weights[_PRESENT] = row[_SQUARED_LENGTH] - 1
            weights[_SQUARED_LENGTH] = 1
            weights[_POINT] = -2 * row[_POINT]
        return 1 + self.table.dot(weights, count)


def fit_attribute_embeddings(things: Sequence[Attributes], seed: int) -> tuple[AttributeEmbedding, ...]:
    """Return embeddings of the commonest attributes, each in its commonest shape, sorted by name."""
    counts = Counter((name, shape_of(value)) for thing in things for name, value in thing.items())
    embeddings: dict[str, AttributeEmbedding] = {}
    total_width = 0
    for (name, shape), count in counts.most_common():
        if total_width >= _TOTAL_WIDTH:
            break
        if count < 2 or shape is None or name in embeddings:
            continue
        values = [thing[name] for thing in things if shape_of(thing.get(name)) == shape]
        embedder = _fit_embedder(name, shape, values, seed)
        rows = _table_rows(name, shape, embedder, things)
        embeddings[name] = AttributeEmbedding(name, shape, embedder, ItemTable.of(rows))
        total_width += embedder.width
    return tuple(embeddings[name] for name in sorted(embeddings))


def _fit_embedder(name: str, shape: int, values: Sequence[Any], seed: int) -> Embedder:
    if shape == TERMS:
        return TermEmbedder.fit(name, values, seed)
    if shape == NUMBER:
        return NumberEmbedder.fit(values)
    return VectorEmbedder.fit(values)


def _table_rows(name: str, shape: int, embedder: Embedder, things: Sequence[Attributes]) -> Floats:
    """Return each item's row for an embedding's table."""
    rows = np.zeros((len(things), _POINT.start + embedder.width), np.float32)
    having = [index for index, thing in enumerate(things) if shape_of(thing.get(name)) == shape]
    if not having:
        return rows
    points = embedder.points([things[index][name] for index in having])
    points = points.clip(-_MAX_COORDINATE, _MAX_COORDINATE)
    rows[having, _PRESENT] = points.any(axis=1) if shape == TERMS else 1
    rows[having, _SQUARED_LENGTH] = np.square(points).sum(axis=1)
    rows[having, _POINT] = points
    return rows


def _positions(knots: Floats, numbers: Floats) -> Floats:
    """Return where each number lies among the knots: 0 at the first, and 1 at the last."""
    return np.interp(numbers, knots, np.linspace(0, 1, len(knots)))
