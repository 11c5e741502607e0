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
_HALF_WEIGHT_LIKES = 5  # an item with this many likes counts half in the regression from content


class TasteSpace(Part):
    """Item vectors from both likes and attributes.

    vector(i) = unit(unit(factors(i)) + unit(features(i)·projection))

    The factors come from an SVD of the likes, and are zero for an item that nobody liked. The projection is a ridge
    regression from content to them. An item with neither likes nor known attributes has a vector of zeros.
    """

    vectors: ItemTable
    factors: ItemTable
    content: Content
    projection: Floats  # features × RANK

    def take(self, items: Ints) -> Floats:
        """Return the vectors of these items."""
        return self.vectors.take(items)

    def similarities(self, vector: Floats, count: int) -> Floats:
        """Return the cosine of a unit vector with each of the first `count` items."""
        return self.vectors.dot(vector, count)

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "TasteSpace":
        """Return the space after these items were added or edited."""
        return self.with_features(items, self.content.encode(attributes))

    def with_features(self, items: Ints, features: csr_array) -> "TasteSpace":
        """Do as `with_items` does, for attributes that are already encoded."""
        vectors = _combine(self.factors.take(items), features @ self.projection)
        return replace(self, vectors=self.vectors.with_rows(items, vectors))


def fit_taste(data: Dataset, seed: int = 0) -> TasteSpace:
    """Fit the taste space to the data's likes and item attributes."""
    content = fit_content(data.item_attributes)
    features = content.encode(data.item_attributes)
    return taste_space(data, content, features, seed)


def taste_space(data: Dataset, content: Content, features: csr_array, seed: int) -> TasteSpace:
    """Do as `fit_taste` does, for attributes that are already encoded."""
    factors = _like_factors(data, seed)
    likes = np.bincount(data.items, data.likes, data.n_items)
    weights = likes / (likes + _HALF_WEIGHT_LIKES)
    weights[~factors.any(axis=1)] = 0
    projection = ridge(features, unit(factors), weights, penalty=1.0)
    # A feature that no liked item has would leave its items nowhere. A faint random direction keeps them together.
    noise = np.random.default_rng(seed).normal(0, 1e-3, projection.shape)
    # Directions at right angles keep the cosines between items, which merely random ones blur by about 1/√RANK.
    left, sizes, right = np.linalg.svd(noise, full_matrices=False)
    projection += (left @ right * sizes.max(initial=0)).astype(np.float32)
    vectors = _combine(factors, features @ projection)
    return TasteSpace(ItemTable.of(vectors), ItemTable.of(factors), content, projection)


def _like_factors(data: Dataset, seed: int) -> Floats:
    """Return items × RANK factors from an SVD of the likes."""
    # Long histories are scaled down, or a few busy users would set every axis.
    likes_by_user = np.bincount(data.users, data.likes, data.n_users)
    damping = np.maximum(likes_by_user, 1) ** 0.25
    likes = user_item_matrix(data, data.likes / damping[data.users])
    singular_values, vectors = truncated_svd(likes, RANK, seed)
    largest = max(singular_values[0], 1e-9)
    return vectors * np.sqrt(singular_values / largest)


def _combine(factors: Floats, predicted: Floats) -> Floats:
    """Return the direction halfway between an item's own factors and those that its content predicts."""
    return unit(unit(factors) + unit(predicted))
