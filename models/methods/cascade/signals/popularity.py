"""Signals from an item's own rows: how many they are, how recent, and from whom."""

from typing import ClassVar, Self

import numpy as np

from models.core.data import Dataset, Floats, Ints, undated_first
from models.features.trend import decayed_totals
from models.methods.cascade.signals.signal import ItemSignal, TrainingSet
from models.validation.rows import changes

TREND_HALF_LIVES = (0.003, 0.015, 0.06, 0.25)
RETURNING_HALF_LIVES = (0.015, 0.06)


class PopularitySignal(ItemSignal):
    """How many users chose the item, and how many liked it."""

    name = "popularity"
    outputs = ("users", "likes")
    prior: ClassVar = {"likes": 0.2}

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        data = training.data
        users = np.bincount(data.items, minlength=data.n_items)
        likes = np.bincount(data.items, data.likes, data.n_items)
        return cls.of(np.log1p(users), np.log1p(likes))


class TrendSignal(ItemSignal):
    """The item's likes, with older ones counting less, at several rates of decay."""

    name = "trend"
    outputs = (*map(str, TREND_HALF_LIVES), *(f"{half_life}, returning" for half_life in RETURNING_HALF_LIVES))
    prior: ClassVar = {"0.06": 0.2}
    identifies = False  # it changes with time

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        data = training.data
        if not data.has_times:
            return None
        # Newcomers catch up on the old favourites, and one large order says little about each item in it.
        earlier_rows, moment_sizes = _moments(data)
        returning_likes = data.likes * (earlier_rows > 0) / np.sqrt(moment_sizes + 3)
        columns = []
        for half_life in TREND_HALF_LIVES:
            columns.append(np.log1p(decayed_totals(data, data.likes, training.ages, half_life)))
        for half_life in RETURNING_HALF_LIVES:
            columns.append(np.log1p(10 * decayed_totals(data, returning_likes, training.ages, half_life)))
        return cls.of(*columns)


class AudienceSignal(ItemSignal):
    """How long the histories of the item's users are, and how far into them it came."""

    name = "audience"
    outputs = ("activity", "stage")

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        data = training.data
        lengths = np.diff(data.starts)[data.users]
        earlier_rows, _ = _moments(data)
        return cls.of(_item_means(data, np.log(lengths)), _item_means(data, np.log1p(earlier_rows)))


def _item_means(data: Dataset, values: Floats) -> Floats:
    """Return how far the mean of each item's rows lies from the mean of all, shrunk toward 0."""
    overall_mean = values.sum() / max(len(values), 1)
    totals = np.bincount(data.items, values - overall_mean, data.n_items)
    return totals / (np.bincount(data.items, minlength=data.n_items) + 2)


def _moments(data: Dataset) -> tuple[Ints, Ints]:
    """Return for each row how many of its user's rows are older, and how many have its time."""
    starts_moment = changes(data.users) | changes(undated_first(data.times))
    moments = np.cumsum(starts_moment) - 1
    earlier_rows = np.flatnonzero(starts_moment)[moments] - data.starts[data.users]
    return earlier_rows, np.bincount(moments)[moments]
