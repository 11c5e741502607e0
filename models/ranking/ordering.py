"""Order any method's scores into a list: accepted candidates, then rejected ones, then other items by popularity."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import Profile, Scores, lookup, top


class Tier(IntEnum):
    """How an item got into a list. A lower tier sorts first."""

    ACCEPTED = 0  # a candidate that passed the method's filter (level 1), or any candidate if there is no filter
    REJECTED = 1  # a candidate that did not pass
    POPULAR = 2  # fills the list when the candidates run out
    EXPLORED = 3  # drawn at random
    PINNED = 4


class Ranking(NamedTuple):
    """Items, best first. Scores compare only within a tier."""

    items: Ints
    scores: Floats
    tiers: Ints

    def take(self, positions: Ints | Bools | slice) -> "Ranking":
        """Return the items at these positions."""
        return Ranking(self.items[positions], self.scores[positions], self.tiers[positions])

    def sorted(self) -> "Ranking":
        """Return the items by tier, then by falling score, then by index."""
        scores = self.scores.astype(np.float32, copy=False)
        positions = np.lexsort((self.items, -scores, self.tiers))
        return Ranking(self.items, scores, self.tiers).take(positions)

    def followed_by(self, rest: "Ranking") -> "Ranking":
        return Ranking(
            np.concatenate([self.items, rest.items]),
            np.concatenate([self.scores, rest.scores]),
            np.concatenate([self.tiers, rest.tiers]),
        )


EMPTY = Ranking(np.empty(0, np.int32), np.empty(0, np.float32), np.empty(0, np.int8))


def order(items: Ints, scores: Scores) -> Ranking:
    """Return scored items as a ranking, with the accepted ones first."""
    tiers = np.full(len(items), Tier.ACCEPTED, np.int8)
    if scores.accepted is not None:
        tiers[~scores.accepted] = Tier.REJECTED
    return Ranking(items, scores.values, tiers).sorted()


def rank(profile: Profile, items: Ints) -> Ranking:
    """Score and order exactly these items."""
    if not len(items):
        return EMPTY
    return order(items, profile.score(items))


def fill(pool: Ranking, popularity: Floats, eligible: Bools, count: int) -> Ranking:
    """Return the first `count` items of the pool. If it is too short, add the most popular other eligible items."""
    missing = count - len(pool.items)
    if missing <= 0:
        return pool.take(slice(count))
    others = eligible.copy()
    others[pool.items] = False
    likes = lookup(popularity, np.arange(len(others)))
    items = top(likes, others, missing)
    popular = Ranking(items, likes[items], np.full(len(items), Tier.POPULAR, np.int8))
    return pool.followed_by(popular.sorted())


def recommend(profile: Profile, popularity: Floats, eligible: Bools, count: int) -> Ranking:
    """Return a user's best `count` eligible items.

    The candidates do not depend on `count`, so a shorter list is always the start of a longer one.
    """
    pool = rank(profile, profile.candidates(eligible))
    return fill(pool, popularity, eligible, count)
