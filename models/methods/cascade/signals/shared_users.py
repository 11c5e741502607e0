"""Neighbourhoods of items that the same users chose, or that were bought in the same basket."""

from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset
from models.core.events import NO_BASKET
from models.methods.cascade.signals.graph import NEIGHBOURS, GraphSignal
from models.methods.cascade.signals.signal import TrainingSet
from models.methods.cascade.weighted_history import tried
from models.numerics.co_occurrence import co_occurrence
from models.numerics.neighbours import strongest_products
from models.numerics.sparse import CsrArrays, user_item_matrix

FIRST_HOP = 40  # neighbours


def _links(matrix: csr_array, training: TrainingSet, count: int, **exponents: float) -> CsrArrays:
    shrinkage = training.params["regularisation"] / 100
    return co_occurrence(matrix, count, shrinkage=shrinkage, **exponents)


def _choices(data: Dataset) -> csr_array:
    """Return users × items: each like, and half a like for a lower rating, as the user chose to try that item."""
    return user_item_matrix(data, np.where(data.likes > 0, data.likes, 0.5 * tried(data)))


class CosineSignal(GraphSignal):
    """The cosine of two items' users, with long histories scaled down."""

    name = "cosine"
    prior: ClassVar = {"all": 0.2, "liked": 0.2, "last 15": 0.1}

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        return cls.of(_links(_choices(training.data), training, 2 * NEIGHBOURS, length=0.9, source=0.45, target=0.45))


class WalkSignal(GraphSignal):
    """The chance that a random walk from an item, by way of one of its fans, ends at the other. After RP3beta."""

    name = "walk"
    prior: ClassVar = {"liked": 0.2}

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        likes = user_item_matrix(training.data, training.data.likes)
        return cls.of(_links(likes, training, NEIGHBOURS, length=0.8, source=0.8, target=0.1))


class TwoHopsSignal(GraphSignal):
    """The neighbours of an item's neighbours, which reach items that share no user with it."""

    name = "two hops"

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        data = training.data
        hop = _links(_choices(data), training, FIRST_HOP, length=0.5, source=0.5, target=0.5).to_csr(data.n_items)
        return cls.of(strongest_products(hop, hop, NEIGHBOURS))


class BasketSignal(GraphSignal):
    """How often two items were in one basket."""

    name = "basket"
    prior: ClassVar = {"last": 0.2}

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        return cls.of(_links(_baskets(training.data), training, NEIGHBOURS, length=0.7, source=0.7, target=0.3))


def _baskets(data: Dataset) -> csr_array:
    """Return baskets × items."""
    events = data.events.select((data.events.strengths > 0) & (data.events.baskets != NO_BASKET))
    baskets = events.basket_numbers()
    rows = baskets != NO_BASKET
    cells = (baskets[rows], events.items[rows])
    shape = (baskets.max(initial=-1) + 1, data.n_items)
    return csr_array((np.ones(rows.sum(), np.float32), cells), shape=shape).sign()
