"""The data that methods work on: one user's history, and a data set of all histories.

Users and items are integer indexes here. Both classes have one row for each pair of a user and an item, as
`models/core/pairs.py` sums it up. A method that wants repeats, counts or baskets reads their `events`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from models.core import pairs
from models.core.arrays import Bools as Bools
from models.core.arrays import Floats as Floats
from models.core.arrays import Ints as Ints
from models.core.arrays import undated_first as undated_first
from models.core.events import Events, pair_keys
from models.core.parts import Part

# A value is a number, a boolean, text, a list of tags or a list of numbers. One name may hold several kinds.
Attributes = Mapping[str, Any]


class Scale(Part):
    """The ends of the rating scale, and the lowest rating that is a like."""

    low: float = 1.0
    high: float = 5.0
    like: float = 4.0

    def likes(self, ratings: Floats) -> Floats:
        """Return 1 for each rating that is a like, and 0 for any other and for NaN."""
        return (ratings >= np.float32(self.like)).astype(np.float32)


@dataclass(frozen=True)
class History:
    """One user's rows, oldest first. Undated rows come first; the order among equal times means nothing."""

    items: Ints  # int32, distinct
    ratings: Floats  # float32; NaN where the row has no rating
    likes: Floats  # float32; 1 for a like, 0 for a dislike (rated or not), between them for a weaker sign of interest
    times: Floats  # float64 epoch seconds; NaN where undated
    _log: Events = field(repr=False)  # may also hold items that were left out since; `events` does not
    attributes: Attributes = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        scale: Scale,
        items: ArrayLike = (),
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        attributes: Attributes | None = None,
        strengths: ArrayLike | None = None,
    ) -> "History":
        """Build a history from rows in any order, as `Events.of` takes them."""
        return cls.from_events(Events.of(scale.like, 0, items, ratings, times, strengths), attributes)

    @classmethod
    def from_events(cls, events: Events, attributes: Attributes | None = None) -> "History":
        """Build a history from one user's log."""
        summed = pairs.summarise(events)
        return cls(summed.items, summed.ratings, summed.likes, summed.times, events, attributes or {})

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def liked(self) -> Ints:
        """The items that the user likes, oldest first."""
        return self.items[self.likes > 0]

    @cached_property
    def events(self) -> Events:
        """Every rating, like and event behind the rows."""
        if len(self._log) == len(self):  # each item has one row, and none was left out
            return self._log
        return self._log.select(np.isin(self._log.items, self.items))

    def followed_by(self, basket: Ints, earliest: float = np.nan) -> "History":
        """Return the history with a like of each of these items, together: after its newest row, and `earliest`."""
        time = np.nan_to_num(self.times[-1]) + 1 if len(self) else np.nan
        user = self._log.users[0] if len(self._log) else 0
        likes = Events.of(0, user, np.unique(basket), times=np.fmax(time, earliest))
        return History.from_events(self.events.followed_by(likes), self.attributes)

    def part_of(self, kept: Bools) -> "History":
        """Return the same user's history with only the rows that `kept` marks."""
        return History(
            self.items[kept], self.ratings[kept], self.likes[kept], self.times[kept], self._log, self.attributes
        )


@dataclass(frozen=True)
class Dataset:
    """Every user's history, one after the other. Users and items may have no rows and no attributes."""

    users: Ints  # int32, ascending
    items: Ints
    ratings: Floats
    likes: Floats
    times: Floats
    _log: Events = field(repr=False)  # may also hold pairs that were left out since; `events` does not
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
        strengths: ArrayLike | None = None,
    ) -> "Dataset":
        """Build a data set from rows in any order, as `Events.of` takes them."""
        events = Events.of(scale.like, users, items, ratings, times, strengths)
        return cls.from_events(events, scale, user_attributes, item_attributes)

    @classmethod
    def from_events(
        cls, events: Events, scale: Scale, user_attributes: Sequence[Attributes], item_attributes: Sequence[Attributes]
    ) -> "Dataset":
        """Build a data set from the log of all users."""
        return cls(*pairs.summarise(events), events, scale, user_attributes, item_attributes)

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

    @cached_property
    def events(self) -> Events:
        """Every rating, like and event behind the rows."""
        if len(self._log) == len(self):  # each pair has one row, and none was left out
            return self._log
        return self._log.select(np.isin(self._log.pair_keys(), pair_keys(self.users, self.items)))

    def history(self, user: int) -> History:
        """Return one user's rows and attributes."""
        rows = slice(self.starts[user], self.starts[user + 1])
        log = self._log.of_user(user)
        return History(
            self.items[rows], self.ratings[rows], self.likes[rows], self.times[rows], log, self.user_attributes[user]
        )

    def with_events(self, events: Events) -> "Dataset":
        """Return a data set of the same users and items, built from another log."""
        return Dataset.from_events(events, self.scale, self.user_attributes, self.item_attributes)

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
