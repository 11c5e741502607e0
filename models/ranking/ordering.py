"""The list, for any method: accepted candidates, then rejected ones, then other eligible items by popularity."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import Profile, Scores, lookup, top
from models.numerics.kernels import brief_kernel


class Tier(IntEnum):
    ACCEPTED = 0
    REJECTED = 1
    POPULAR = 2
    EXPLORED = 3


class Ranking(NamedTuple):
    """Items, best first. Scores compare only within a tier."""

    items: Ints
    scores: Floats
    tiers: Ints

    def take(self, positions: Ints | slice) -> "Ranking":
        return Ranking(self.items[positions], self.scores[positions], self.tiers[positions])

    def sorted(self) -> "Ranking":
        scores = self.scores.astype(np.float32, copy=False)
        order = _keys(self.items, scores.view(np.int32), self.tiers).argsort()
        return Ranking(self.items.take(order), scores.take(order), self.tiers.take(order))

    def followed_by(self, rest: "Ranking") -> "Ranking":
        return Ranking._make(map(np.concatenate, zip(self, rest, strict=True)))


@brief_kernel
def _keys(items: Ints, score_bits: Ints, tiers: Ints) -> Ints:
    """Tier, falling score and item in one number, which sorts several times as fast as the three would."""
    keys = np.empty(len(items), np.int64)
    for at in range(len(items)):
        size = score_bits[at] & 0x7FFFFFFF  # a float's bits rise with its size
        keys[at] = ((np.int64(tiers[at]) << 32) + (size if score_bits[at] < 0 else -size) << 29) + items[at]
    return keys


EMPTY = Ranking(np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, np.int8))


def order(items: Ints, scores: Scores) -> Ranking:
    tiers = np.zeros(len(items), np.int8) if scores.accepted is None else (~scores.accepted).view(np.int8)
    return Ranking(items, scores.values, tiers).sorted()


def rank(profile: Profile, items: Ints) -> Ranking:
    """Order exactly these items."""
    return order(items, profile.score(items)) if len(items) else EMPTY


def fill(pool: Ranking, popularity: Floats, eligible: Bools, count: int) -> Ranking:
    """The first `count` items: the pool, then the most popular of the other eligible items."""
    missing = count - len(pool.items)
    if missing <= 0:
        return pool.take(slice(count))
    others = eligible.copy()
    others[pool.items] = False
    likes = lookup(popularity, np.arange(len(others)))
    items = top(likes, others, missing)
    items = items[np.lexsort((items, -likes[items]))]
    return pool.followed_by(Ranking(items, likes[items], np.full(len(items), Tier.POPULAR, np.int8)))


def recommend(profile: Profile, popularity: Floats, eligible: Bools, count: int) -> Ranking:
    """The pool does not depend on `count`, so a shorter list is always the start of a longer one."""
    return fill(rank(profile, profile.candidates(eligible)), popularity, eligible, count)
