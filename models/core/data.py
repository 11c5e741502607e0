"""What methods learn from and answer to. Users and items are integer indexes here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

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
        """1 for a like and 0 for a dislike. A row without a rating (NaN) is a like."""
        return (~(ratings < np.float32(self.like))).astype(np.float32)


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
        return cls(*_in_order(scale, items, ratings, times, strengths)[1:], attributes or {})

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def liked(self) -> Ints:
        return self.items[self.likes > 0]

    def part_of(self, kept: Bools) -> "History":
        """The same user with only some of the rows."""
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
        """Build a data set from rows in any order, one for each pair."""
        owners = np.asarray(users, np.int32)
        order, *columns = _in_order(scale, items, ratings, times, strengths, owners)
        return cls(
            owners[order], columns[0], columns[1], columns[2], columns[3], scale, user_attributes, item_attributes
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
        """User `u` owns the rows from `starts[u]` up to `starts[u + 1]`."""
        return np.searchsorted(self.users, np.arange(self.n_users + 1, dtype=np.int32))

    @cached_property
    def has_ratings(self) -> bool:
        return not np.isnan(self.ratings).all()

    @cached_property
    def has_times(self) -> bool:
        return not np.isnan(self.times).all()

    def history(self, user: int) -> History:
        rows = slice(self.starts[user], self.starts[user + 1])
        return History(
            self.items[rows], self.ratings[rows], self.likes[rows], self.times[rows], self.user_attributes[user]
        )

    def select(self, keep: Bools) -> "Dataset":
        """The same users and items with only some of the rows."""
        return replace(
            self, **{name: getattr(self, name)[keep] for name in ("users", "items", "ratings", "likes", "times")}
        )


def _in_order(
    scale: Scale,
    items: ArrayLike,
    ratings: ArrayLike | None,
    times: ArrayLike | None,
    strengths: ArrayLike,
    *groups: Ints,
) -> tuple[Ints, Any, Any, Any, Any]:
    """The sort order, then the sorted items, ratings, likes and times."""
    items = np.asarray(items, np.int32)
    ratings = np.full(len(items), np.nan, np.float32) if ratings is None else np.asarray(ratings, np.float32)
    times = np.full(len(items), np.nan) if times is None else np.asarray(times, np.float64)
    order = np.lexsort((items, np.fmax(times, -np.inf), *groups))
    likes = scale.likes(ratings) * np.asarray(strengths, np.float32)
    return order, items[order], ratings[order], likes[order], times[order]
