"""What every version carries beside its method, so that similar items, similar users and diversity work with any."""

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

_STEPS = 127  # users' vectors are kept as bytes


class SimilarityIndex(Part):
    own_taste: TasteSpace | None  # only where the model has none
    users: Ints  # the direction of each user's likes in taste space
    embeddings: tuple[AttributeEmbedding, ...]

    def taste(self, model: Model) -> TasteSpace:
        taste = self.own_taste or model.taste
        assert taste
        return taste

    def with_items(self, items: Ints, attributes: Sequence[Attributes]) -> "SimilarityIndex":
        embeddings = tuple(embedding.with_items(items, attributes) for embedding in self.embeddings)
        return replace(
            self, own_taste=self.own_taste and self.own_taste.with_items(items, attributes), embeddings=embeddings
        )

    def user_similarities(self, model: Model, history: History) -> Floats:
        """The cosine of this history's likes with each trained user's."""
        direction = unit(history.likes @ self.taste(model).take(history.items))
        return _products(self.users, (direction / _STEPS).astype(np.float32))


def fit_similarity_index(model: Model, data: Dataset, seed: int) -> SimilarityIndex:
    taste = model.taste or fit_taste(data, seed)
    directions = unit(user_item_matrix(data, data.likes) @ taste.take(np.arange(data.n_items)))
    users = np.rint(directions * _STEPS).astype(np.int8)
    return SimilarityIndex(None if model.taste else taste, users, fit_attribute_embeddings(data.item_attributes, seed))


@kernel
def _products(rows: Ints, vector: Floats) -> Floats:
    products = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.float32(0)
        for axis in range(len(vector)):
            total += rows[row, axis] * vector[axis]
        products[row] = total
    return products
