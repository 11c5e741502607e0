"""Score served lists by the ratings that followed them, and split users for an A/B test."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evaluation.metrics import formulas
from evaluation.metrics.ratios import Ratios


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


def score(lists: Sequence[ShownList], feedback: Mapping[int, Mapping[str, Feedback]], n_users: int) -> Ratios:
    """Return the lists' hit rate, RMSE and MAE. `feedback` is by user, and then by item id.

    A rating's error counts once, against the last list that offered the item, however many did.
    """
    lists = sorted(lists, key=lambda shown: shown.start)
    has_hit = np.zeros(len(lists), bool)
    rows_by_pair = {}
    for position, shown in enumerate(lists):
        by_item = feedback.get(shown.user, {})
        for item_id in by_item.keys() & shown.predictions.keys():
            given = by_item[item_id]
            if shown.start <= given.time < shown.end:
                has_hit[position] |= given.liked
                rows_by_pair[shown.user, item_id] = (shown.user, given.rating, shown.predictions[item_id])

    rows = np.array(list(rows_by_pair.values()), float)  # None becomes NaN
    row_users, ratings, predicted = rows.reshape(-1, 3).T
    errors = formulas.errors(row_users.astype(int), n_users, ratings, predicted)
    list_users = np.array([shown.user for shown in lists], int)
    hit_rate = formulas.hit_rate(list_users, n_users, has_hit)
    return {"hit_rate": hit_rate, "rmse": errors["rmse"], "mae": errors["mae"]}


def is_challenged(test_id: int, share: float, user_id: str) -> bool:
    """Return whether the user gets the challenger in this A/B test.

    The answer is the same on every machine, and independent of the answer for any other test.
    """
    digest = hashlib.blake2s(f"{test_id}:{user_id}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) < share * 2**32
