"""The taste space: a unit vector for each item, close together where the same people like both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Dataset, Floats, Ints
from models.core.parts import Part
from models.features.content import Content, fit_content
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import ridge, truncated_svd, unit
from models.numerics.sparse import user_item_matrix

RANK = 64


class TasteSpace(Part):
    """vector(i) = unit(unit(factors(i)) + unit(features(i)·projection)).

    The factors come from an SVD of the likes, and are zero for an item that nobody liked. The projection is a ridge
    regression from content to them. An item with neither likes nor known attributes has a vector of zeros.
    """

    vectors: ItemTable
    factors: ItemTable
    content: Content
    projection: Floats

    def take(self, items: Ints) -> Floats:
        return self.vectors.take(items)

    def similarities(self, vector: Floats, count: int) -> Floats:
        """The cosine of a unit vector with each of the first `count` items."""
        return self.vectors.dot(vector, count)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "TasteSpace":
        return self.with_features(items, self.content.encode(attributes))

    def with_features(self, items: Ints, features: csr_array) -> "TasteSpace":
        vectors = _combine(self.factors.take(items), features @ self.projection)
        return replace(self, vectors=self.vectors.with_rows(items, vectors))


def fit_taste(data: Dataset, seed: int = 0) -> TasteSpace:
    content = fit_content(data.item_attributes)
    return taste_space(data, content, content.encode(data.item_attributes), seed)


def _like_factors(data: Dataset, seed: int) -> Floats:
    """Items × RANK. Long histories are scaled down, or a few busy users would set every axis."""
    per_user = np.bincount(data.users, data.likes, data.n_users)
    likes = user_item_matrix(data, data.likes / np.maximum(per_user, 1)[data.users] ** 0.25)
    values, vectors = truncated_svd(likes, RANK, seed)
    return vectors * np.sqrt(values / max(values[0], 1e-9))


def taste_space(data: Dataset, content: Content, features: csr_array, seed: int) -> TasteSpace:
    """With attributes that are already encoded."""
    factors = _like_factors(data, seed)
    likes = np.bincount(data.items, data.likes, data.n_items) * factors.any(axis=1)
    projection = ridge(features, unit(factors), likes / (likes + 5), penalty=1.0)
    # A feature that no liked item has would leave its items nowhere. A faint random direction keeps them together.
    projection += np.random.default_rng(seed).normal(0, 1e-3, projection.shape).astype(np.float32)
    vectors = _combine(factors, features @ projection)
    return TasteSpace(ItemTable.of(vectors), ItemTable.of(factors), content, projection)


def _combine(factors: Floats, predicted: Floats) -> Floats:
    return unit(unit(factors) + unit(predicted))
