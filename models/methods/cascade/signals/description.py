"""Signals of an item that need none of its rows, and so also rank one that nobody has rated."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Floats, Ints
from models.methods.cascade.catalogue import Catalogue
from models.methods.cascade.signals.signal import Signal, TrainingSet
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.item_table import ItemTable
from models.numerics.linear_algebra import ridge


class DescriptionSignal(Signal):
    """The likes that a regression on the item's features predicts, and how fully and how clearly it is described."""

    name = "description"
    outputs = ("predicted likes", "commonness", "features", "clarity")
    prior: ClassVar = {"predicted likes": 0.1}
    identifies = True

    regression: Floats  # features × the first two outputs
    table: ItemTable

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        data = training.data
        features = training.features
        rated = training.shared.catalogue.is_rated(np.arange(data.n_items))
        if not features.nnz or not rated.any():
            return None
        popularity = np.log1p(np.bincount(data.items, data.likes, data.n_items))
        popularity -= popularity[rated].mean()
        to_popularity = ridge(features, popularity[:, None], rated.astype(np.float32), penalty=2.0, steps=12)
        regression = np.column_stack([to_popularity, features.mean(axis=0)])
        return cls(regression, ItemTable.of(_describe(features, regression, training.shared.catalogue)))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        return self.table.take(candidates.items).T

    def with_items(self, items: Ints, features: csr_array, catalogue: Catalogue) -> Self:
        return replace(self, table=self.table.with_rows(items, _describe(features, self.regression, catalogue)))


def _describe(features: csr_array, regression: Floats, catalogue: Catalogue) -> Floats:
    predicted_likes, commonness = (features @ regression).T
    clarity = np.linalg.norm(features @ catalogue.taste.projection, axis=1)  # how clearly they point one way
    columns = [predicted_likes, np.log(abs(commonness) + 1e-3), np.log1p(np.diff(features.indptr)), clarity]
    return np.column_stack(columns).astype(np.float32)


class NewItemSignal(Signal):
    """Whether the candidate had no rows at training, and if so, whether that is because it came later."""

    name = "new"
    outputs = ("unrated", "added")

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        catalogue = user.shared.catalogue
        unrated = ~catalogue.is_rated(candidates.items)
        return np.array([unrated, catalogue.is_added(candidates.items)], np.float32)
