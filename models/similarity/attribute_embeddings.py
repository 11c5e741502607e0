"""Each attribute of each item as a short vector, so that two items' difference in it is a distance."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from models.features.content import Content, fit_content
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import unit

WIDTH = 32
_TOTAL_WIDTH = 256
_SAMPLE = 2000
_TERMS = -1  # a shape: 0 is a number, and n a vector of that length


class AttributeEmbedding(Part):
    """One attribute. A row is a 1 if the item has it, the squared length of the item's point, and the point.

    Points are scaled so that the squared distance of two unrelated items is about 1.
    """

    name: str
    shape: int
    reference: Floats  # a number's knots, or a vector's centre
    axes: Floats
    content: Content | None
    table: ItemTable

    def rows(self, things: Sequence[Attributes]) -> Floats:
        owners = [at for at, thing in enumerate(things) if _shape(thing.get(self.name)) == self.shape]
        values, rows = [things[at][self.name] for at in owners], np.zeros((len(things), 2 + self.axes.shape[1]))
        if not owners:
            return rows
        if self.content:
            points = unit(self.content.encode([{self.name: value} for value in values]) @ self.axes) / np.sqrt(2)
            present = points.any(axis=1)
        else:
            given, present = _numbers(values), np.ones(len(values), bool)
            points = (given - self.reference if self.shape else _places(self.reference, given)[:, None]) @ self.axes
        points = points.clip(-1e3, 1e3)
        rows[owners] = np.column_stack([present, np.square(points).sum(axis=1), points])
        return rows

    def with_items(self, items: Ints, things: Sequence[Attributes]) -> "AttributeEmbedding":
        return self._holding(self.table.with_rows(items, self.rows(things)))

    def _holding(self, table: ItemTable) -> "AttributeEmbedding":
        return AttributeEmbedding(self.name, self.shape, self.reference, self.axes, self.content, table)

    def distances(self, first: Ints, second: Ints) -> Floats:
        """Squared; 1 where either item lacks the attribute."""
        one, other = self.table.take(first), self.table.take(second)
        gaps = (one - other)[:, 2:]
        return np.where(one[:, 0] * other[:, 0] > 0, np.einsum("ij,ij->i", gaps, gaps), 1)

    def distances_from(self, item: int, count: int) -> Floats:
        """The same, to each of the first `count` items: ‖a − b‖² = ‖a‖² − 2a·b + ‖b‖² is one product with the table."""
        present, squared, *point = self.table.take(np.array([item]))[0]
        return 1 + self.table.dot(present * np.array([squared - 1, 1, *(-2 * np.array(point))], np.float32), count)


def fit_attribute_embeddings(things: Sequence[Attributes], seed: int) -> tuple[AttributeEmbedding, ...]:
    """For the commonest attributes, each in its commonest shape."""
    counts = Counter((name, _shape(value)) for thing in things for name, value in thing.items())
    found: dict[str, AttributeEmbedding] = {}
    for (name, shape), count in counts.most_common():
        if sum(each.axes.shape[1] for each in found.values()) >= _TOTAL_WIDTH:
            break
        if count > 1 and shape is not None and name not in found:
            values = [thing[name] for thing in things if _shape(thing.get(name)) == shape]
            blank = AttributeEmbedding(name, shape, *_basis(name, shape, values, seed), ItemTable.of(np.zeros((0, 0))))
            found[name] = blank._holding(ItemTable.of(blank.rows(things).astype(np.float32)))
    return tuple(found[name] for name in sorted(found))


def _basis(name: str, shape: int, values: Sequence[Any], seed: int) -> tuple[Floats, Floats, Content | None]:
    if shape == _TERMS:  # a random projection keeps TF-IDF's angles, and few terms need none
        content = fit_content([{name: value} for value in values])
        size = content.width
        axes = np.eye(size) if size <= WIDTH else np.random.default_rng(seed).normal(size=(size, WIDTH))
        return np.zeros(0), axes.astype(np.float32), content
    sample = _numbers(values[:: 1 + len(values) // _SAMPLE])
    if shape == 0:
        low, high = np.quantile(sample, [0.1, 0.9])
        # A long tail goes by rank, or a few huge prices would make all the others look alike.
        knots = np.unique(sample) if np.ptp(sample) > 4 * (high - low) else np.array([sample.min(), sample.max()])
        return knots, np.array([[1 / max(np.sqrt(2) * _places(knots, sample).std(), 1e-6)]]), None
    centre = sample.mean(axis=0)
    _, spreads, axes = np.linalg.svd(sample - centre, full_matrices=False)
    return centre, axes[:WIDTH].T / max(np.sqrt(2 * np.square(spreads[:WIDTH]).sum() / len(sample)), 1e-30), None


def _places(knots: Floats, numbers: Floats) -> Floats:
    return np.interp(numbers, knots, np.linspace(0, 1, len(knots)))


def _numbers(values: Sequence[Any]) -> Floats:
    return np.array(values, float).clip(-1e30, 1e30)


def _shape(value: Any) -> int | None:
    if value is None or value == []:
        return None
    if isinstance(value, list):
        return _TERMS if isinstance(value[0], str) else len(value)
    return _TERMS if isinstance(value, str | bool) else 0
