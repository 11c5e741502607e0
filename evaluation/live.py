"""Score served lists by the ratings and events that followed them, and split users for an A/B test."""

import hashlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evaluation.metrics import formulas
from evaluation.metrics.ratios import Ratios

Pair = tuple[int, str]  # a user and an item id


class ShownList(NamedTuple):
    """A list that a user was served. A rating counts for it if it is dated from `start` up to `end`."""

    user: int
    start: int
    end: int
    predictions: Mapping[str, float | None]  # by item id


class Feedback(NamedTuple):
    """A user's rating, like or event for one item."""

    time: int
    rating: float | None
    liked: bool


def score(lists: Sequence[ShownList], feedback: Mapping[Pair, Sequence[Feedback]], n_users: int) -> Ratios:
    """Return the lists' hit rate, RMSE and MAE. Each pair's feedback must be in the order of time.

    A list has a hit if any like or positive event for one of its items falls in its time, whatever comes later. A
    rating's error counts once, against the last list that offered the item, however many did.
    """
    lists = sorted(lists, key=lambda shown: shown.start)
    has_hit = np.zeros(len(lists), bool)
    rows_by_pair = {}
    for position, shown in enumerate(lists):
        for item_id, predicted_rating in shown.predictions.items():
            for given in _within(feedback.get((shown.user, item_id), ()), shown):
                has_hit[position] |= given.liked
                if given.rating is not None:
                    rows_by_pair[shown.user, item_id] = (shown.user, given.rating, predicted_rating)

    rows = np.array(list(rows_by_pair.values()), float)  # None becomes NaN
    row_users, ratings, predicted = rows.reshape(-1, 3).T
    errors = formulas.errors(row_users.astype(int), n_users, ratings, predicted)
    list_users = np.array([shown.user for shown in lists], int)
    hit_rate = formulas.hit_rate(list_users, n_users, has_hit)
    return {"hit_rate": hit_rate, "rmse": errors["rmse"], "mae": errors["mae"]}


def _within(feedback: Sequence[Feedback], shown: ShownList) -> Sequence[Feedback]:
    start = bisect_left(feedback, shown.start, key=lambda given: given.time)
    end = bisect_left(feedback, shown.end, key=lambda given: given.time)
    return feedback[start:end]


def is_challenged(test_id: int, share: float, user_id: str) -> bool:
    """Return whether the user gets the challenger in this A/B test.

    The answer is the same on every machine, and independent of the answer for any other test.
    """
    digest = hashlib.blake2s(f"{test_id}:{user_id}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) < share * 2**32
