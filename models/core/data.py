"""The data that methods work on: one user's history, and a data set of all histories.

Users and items are integer indexes here. A row is what one user did with one item: a rating, a like or an event.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from models.core.parts import Part

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

# A value is a number, a boolean, text, a list of tags or a list of numbers. One name may hold several kinds.
Attributes = Mapping[str, Any]


class Scale(Part):
    """The ends of the rating scale, and the lowest rating that is a like."""

    low: float = 1.0
    high: float = 5.0
    like: float = 4.0

    def likes(self, ratings: Floats) -> Floats:
        """Return 1 for each like and 0 for each dislike. A row without a rating (NaN) is a like."""
        disliked = ratings < np.float32(self.like)
        return (~disliked).astype(np.float32)


@dataclass(frozen=True)
class History:
    """One user's rows, oldest first. Undated rows come first; the order among equal times means nothing."""

    items: Ints  # int32, distinct
    ratings: Floats  # float32; NaN where the row has no rating
    likes: Floats  # float32; 1 for a like, 0 for a dislike, between them for a weaker sign of interest
    times: Floats  # float64 epoch seconds; NaN where undated
    attributes: Attributes = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        scale: Scale,
        items: ArrayLike = (),
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        attributes: Attributes | None = None,
        strengths: ArrayLike = 1,
    ) -> "History":
        """Build a history from rows in any order. A strength under 1 marks a row that is less than a like."""
        rows = _columns(scale, items, ratings, times, strengths)
        order = np.lexsort((rows.items, undated_first(rows.times)))
        return cls(rows.items[order], rows.ratings[order], rows.likes[order], rows.times[order], attributes or {})

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def liked(self) -> Ints:
        """The items that the user likes, oldest first."""
        return self.items[self.likes > 0]

    def part_of(self, kept: Bools) -> "History":
        """Return the same user's history with only the rows that `kept` marks."""
        return History(self.items[kept], self.ratings[kept], self.likes[kept], self.times[kept], self.attributes)


@dataclass(frozen=True)
class Dataset:
    """Every user's history, one after the other. Users and items may have no rows and no attributes."""

    users: Ints  # int32, ascending
    items: Ints
    ratings: Floats
    likes: Floats
    times: Floats
    scale: Scale
    user_attributes: Sequence[Attributes]
    item_attributes: Sequence[Attributes]

    @classmethod
    def of(
        cls,
        scale: Scale,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        *,
        user_attributes: Sequence[Attributes],
        item_attributes: Sequence[Attributes],
        strengths: ArrayLike = 1,
    ) -> "Dataset":
        """Build a data set from rows in any order, at most one for each pair of a user and an item."""
        users = np.asarray(users, np.int32)
        rows = _columns(scale, items, ratings, times, strengths)
        order = np.lexsort((rows.items, undated_first(rows.times), users))
        return cls(
            users=users[order],
            items=rows.items[order],
            ratings=rows.ratings[order],
            likes=rows.likes[order],
            times=rows.times[order],
            scale=scale,
            user_attributes=user_attributes,
            item_attributes=item_attributes,
        )

    def __len__(self) -> int:
        return len(self.users)

    @property
    def n_users(self) -> int:
        return len(self.user_attributes)

    @property
    def n_items(self) -> int:
        return len(self.item_attributes)

    @cached_property
    def starts(self) -> Ints:
        """Where each user's rows begin: those of user `u` run from `starts[u]` up to `starts[u + 1]`."""
        return np.searchsorted(self.users, np.arange(self.n_users + 1, dtype=np.int32))

    @cached_property
    def has_ratings(self) -> bool:
        return not np.isnan(self.ratings).all()

    @cached_property
    def has_times(self) -> bool:
        return not np.isnan(self.times).all()

    def history(self, user: int) -> History:
        """Return one user's rows and attributes."""
        rows = slice(self.starts[user], self.starts[user + 1])
        return History(
            self.items[rows], self.ratings[rows], self.likes[rows], self.times[rows], self.user_attributes[user]
        )

    def select(self, keep: Bools) -> "Dataset":
        """Return a data set of the same users and items, with only the rows that `keep` marks."""
        return replace(
            self,
            users=self.users[keep],
            items=self.items[keep],
            ratings=self.ratings[keep],
            likes=self.likes[keep],
            times=self.times[keep],
        )


def undated_first(times: Floats) -> Floats:
    """Return the times with −∞ in place of NaN, so that undated rows sort and compare as the oldest."""
    return np.fmax(times, -np.inf)


class _Columns(NamedTuple):
    items: Ints
    ratings: Floats
    likes: Floats
    times: Floats


def _columns(
    scale: Scale, items: ArrayLike, ratings: ArrayLike | None, times: ArrayLike | None, strengths: ArrayLike
) -> _Columns:
    """Convert rows to the array types that methods expect. Missing ratings and times become NaN."""
    items = np.asarray(items, np.int32)
    missing = np.broadcast_to(np.nan, len(items))
    ratings = np.asarray(missing if ratings is None else ratings, np.float32)
    times = np.asarray(missing if times is None else times, np.float64)
    likes = scale.likes(ratings) * np.asarray(strengths, np.float32)
    return _Columns(items, ratings, likes, times)
