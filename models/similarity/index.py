"""The similarity index, which is trained beside every method for similar items, similar users and diversity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.core.data import Attributes, Dataset, Floats, History, Ints
from models.core.method import Model
from models.core.parts import Part
from models.features.taste import TasteSpace, fit_taste
from models.numerics.kernels import kernel
from models.numerics.linear_algebra import unit
from models.numerics.sparse import user_item_matrix
from models.similarity.attribute_embeddings import AttributeEmbedding, fit_attribute_embeddings
from models.similarity.items import SharedFans, fit_shared_fans

_BYTE_SCALE = 127  # users' unit vectors are multiplied by this, and kept as signed bytes


class SimilarityIndex(Part):
    """The items' shared fans, and vectors for items, for users and for each attribute of the items."""

    own_taste: TasteSpace | None  # only where the model has none
    shared_fans: SharedFans
    users: Ints  # the direction of each user's likes in taste space
    embeddings: tuple[AttributeEmbedding, ...]

    def taste(self, model: Model) -> TasteSpace:
        """Return the model's taste space, or the index's own if the model has none."""
        taste = self.own_taste or model.taste
        assert taste
        return taste

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "SimilarityIndex":
        """Return the index after these items were added or edited."""
        own_taste = self.own_taste.with_items(items, attributes) if self.own_taste else None
        embeddings = tuple(embedding.with_items(items, attributes) for embedding in self.embeddings)
        return replace(self, own_taste=own_taste, embeddings=embeddings)

    def item_similarities(self, model: Model, item: int, n_items: int) -> Floats:
        """Return the item's similarity with each of the first `n_items` items: all 0 if nothing is known about it."""
        return self.shared_fans.similarities(self.taste(model), item, n_items)

    def user_similarities(self, model: Model, history: History) -> Floats:
        """Return the cosine of this history's likes with each trained user's."""
        vectors = self.taste(model).take(history.items)
        direction = unit(history.likes @ vectors)
        return _products(self.users, (direction / _BYTE_SCALE).astype(np.float32))


def fit_similarity_index(model: Model, data: Dataset, seed: int) -> SimilarityIndex:
    """Build the index for a model that was fitted on this data."""
    taste = model.taste or fit_taste(data, seed)
    likes = user_item_matrix(data, data.likes)
    directions = unit(likes @ taste.take(np.arange(data.n_items)))
    return SimilarityIndex(
        own_taste=None if model.taste else taste,
        shared_fans=fit_shared_fans(data),
        users=np.rint(directions * _BYTE_SCALE).astype(np.int8),
        embeddings=fit_attribute_embeddings(data.item_attributes, seed),
    )


@kernel
def _products(rows: Ints, vector: Floats) -> Floats:
    """Return rows @ vector."""
    # NumPy first converts the bytes to floats: 12 ms against 1.2 ms for each request, at 500,000 users.
    products = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.float32(0)
        for axis in range(len(vector)):
            total += rows[row, axis] * vector[axis]
        products[row] = total
    return products
