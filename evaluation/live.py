"""Score served lists by the ratings that followed them, and split users for an A/B test."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evaluation.metrics import formulas
from evaluation.metrics.tally import Tally


class Shown(NamedTuple):
    user: int
    start: int  # a rating counts for the list if it is dated from `start` up to `end`
    end: int
    predictions: Mapping[str, float | None]  # by item


class Reaction(NamedTuple):
    time: int
    rating: float | None
    liked: bool


def score(lists: Sequence[Shown], reactions: Mapping[int, Mapping[str, Reaction]], users: int) -> Tally:
    """A rating's error counts once, against the last list that offered the item, however many did."""
    lists = sorted(lists, key=lambda shown: shown.start)
    hits, pairs = np.zeros(len(lists), bool), {}
    for place, shown in enumerate(lists):
        theirs = reactions.get(shown.user, {})
        for item in theirs.keys() & shown.predictions.keys():
            if shown.start <= theirs[item].time < shown.end:
                hits[place] |= theirs[item].liked
                pairs[shown.user, item] = shown.user, theirs[item].rating, shown.predictions[item]
    owners, ratings, predicted = np.array(list(pairs.values()), float).reshape(-1, 3).T
    errors = formulas.errors(owners.astype(int), users, ratings, predicted)
    hit_rate = formulas.hit_rate(np.array([shown.user for shown in lists], int), users, hits)
    return {"hit_rate": hit_rate, "rmse": errors["rmse"], "mae": errors["mae"]}


def is_challenged(test_id: int, share: float, user_id: str) -> bool:
    """A user's arm in an A/B test: the same on every machine, and independent of their arm in any other test."""
    digest = hashlib.blake2s(f"{test_id}:{user_id}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) < share * 2**32
