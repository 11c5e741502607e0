"""The event log: every rating, like and event, in order and with its repeats."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from models.core.arrays import Bools, Floats, Ints, undated_first

# A row's `basket` is one of these, or a positive number that stands for the id of an order.
NO_BASKET = -1  # the row is undated or was stamped by the server, so nothing is known to have come with it
SAME_TIME = 0  # the user's rows that were given this timestamp belong together


@dataclass(frozen=True)
class Events:
    """Rows in the order of users and then of time. Undated rows come first, and equal times have no order."""

    users: Ints  # int32
    items: Ints  # int32
    ratings: Floats  # float32; NaN where the row has no rating
    strengths: Floats  # float32, from −1 to 1; an explicit row has 1 if it is a like, and −1 if not
    explicit: Bools  # a rating, a like or a dislike, and not merely something that the user did
    counts: Floats  # float32; plays or quantity
    times: Floats  # float64 epoch seconds; NaN where undated
    baskets: Ints  # int32

    @classmethod
    def of(
        cls,
        like: float,
        users: ArrayLike,
        items: ArrayLike,
        ratings: ArrayLike | None = None,
        times: ArrayLike | None = None,
        strengths: ArrayLike | None = None,
        counts: ArrayLike = 1,
        baskets: ArrayLike = SAME_TIME,
    ) -> "Events":
        """Build a log from rows in any order. `like` is the lowest rating that is a like.

        A row with neither a rating nor a strength (NaN) is a like, and one of strength −1 is a dislike. Rows of
        strength 0 are impressions, which say nothing about taste and are left out.
        """
        items = np.asarray(items, np.int32)
        ratings = _column(ratings, np.float32, len(items))
        strengths = _column(strengths, np.float32, len(items))
        rated = ~np.isnan(ratings)
        positive = rated | np.isnan(strengths)
        strengths = np.where(positive, np.float32(1), strengths)
        strengths[ratings < np.float32(like)] = -1
        events = cls(
            users=_column(users, np.int32, len(items)),
            items=items,
            ratings=ratings,
            strengths=strengths,
            explicit=positive | (strengths == -1),
            counts=_column(counts, np.float32, len(items)),
            times=_column(times, np.float64, len(items)),
            baskets=_column(baskets, np.int32, len(items)),
        )
        # Of a pair's rows with one time, a like comes first, then a dislike, then a rating. The last one decides.
        order = np.lexsort((strengths < 0, rated, items, undated_first(events.times), events.users))
        return events.select(order[strengths[order] != 0])

    def __len__(self) -> int:
        return len(self.items)

    def select(self, rows: Bools | Ints | slice) -> "Events":
        """Return only these rows."""
        return Events(*(getattr(self, name)[rows] for name in _COLUMNS))

    def followed_by(self, later: "Events") -> "Events":
        """Return these rows and then the later ones, which must keep the order of users and of time."""
        return Events(*(np.concatenate([getattr(self, name), getattr(later, name)]) for name in _COLUMNS))

    def of_user(self, user: int) -> "Events":
        """Return one user's rows."""
        start, end = self.users.searchsorted(np.array([user, user + 1], np.int32))
        return self.select(slice(start, end))

    def pair_keys(self) -> Ints:
        """Return a number for each row that is equal for the rows of one user and item."""
        return pair_keys(self.users, self.items)

    def has_repeats(self) -> bool:
        """Return whether some user has several rows for one item."""
        keys = np.sort(self.pair_keys())
        return bool((keys[1:] == keys[:-1]).any())

    def ages(self) -> Ints:
        """Return, for each row, how many of its user's rows are newer.

        Age counts rows and not seconds, so a user who has been away finds their history as they left it.
        """
        times = undated_first(self.times)
        ends_user = np.ones(len(self), bool)
        ends_user[:-1] = self.users[1:] != self.users[:-1]
        ends_moment = ends_user.copy()
        ends_moment[:-1] |= times[1:] != times[:-1]
        return _next_marked(ends_user) - _next_marked(ends_moment)

    def basket_numbers(self) -> Ints:
        """Return a number for each row that is equal for the rows of one basket, and NO_BASKET for a row in none."""
        by_time = self.baskets == SAME_TIME
        in_one = (self.baskets > 0) | (by_time & ~np.isnan(self.times))
        keys = np.column_stack([self.users, self.baskets, np.where(by_time, self.times, 0)])
        numbers = np.full(len(self), NO_BASKET)
        numbers[in_one] = np.unique(keys[in_one], axis=0, return_inverse=True)[1]
        return numbers


_COLUMNS = [field.name for field in fields(Events)]


def pair_keys(users: Ints, items: Ints) -> Ints:
    """Return one number for each pair of a user and an item."""
    return users.astype(np.int64) * 2**32 + items


def _column(values: ArrayLike | None, dtype: type, length: int) -> Any:
    """Return an array of this length, from an array, from one value for all rows, or from None for NaN."""
    column: Any = np.asarray(np.nan if values is None else values, dtype)
    return column if column.ndim else np.full(length, column)


def _next_marked(marked: Bools) -> Ints:
    """Return, for each position, the first marked one at or after it."""
    positions = np.flatnonzero(marked)
    marked_before: Ints = np.cumsum(marked) - marked
    return positions[marked_before]
