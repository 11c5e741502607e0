"""Learning to rank from pairs: a like should score above an item that its user has not rated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.core.requirements import need_likes
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays, user_item_matrix


class Pairs(NamedTuple):
    """Training examples: each user should score the positive item above the negative one."""

    users: Ints
    positives: Ints  # liked
    negatives: Ints  # unrated
    strengths: Floats  # of the likes


@dataclass(frozen=True)
class PairSampler:
    """Draws likes uniformly, and for each a negative from `pool`. A negative that the user has rated is dropped."""

    users: Ints
    items: Ints
    strengths: Floats
    rated: CsrArrays  # by user; each row ascending
    pool: Ints

    @classmethod
    def of(cls, data: Dataset, by_popularity: bool) -> "PairSampler":
        """Return a sampler that draws negatives uniformly, or in proportion to their number of rows."""
        need_likes(data)
        liked = data.likes > 0
        rated = user_item_matrix(data, np.ones(len(data))).sorted_indices()
        pool = data.items if by_popularity else np.unique(data.items)
        return cls(data.users[liked], data.items[liked], data.likes[liked], CsrArrays.of(rated), pool)

    def draw(self, random: np.random.Generator, count: int, by_user: bool = False) -> Pairs:
        """Return up to `count` pairs, in random order or sorted by user."""
        likes = random.integers(len(self.users), size=count, dtype=np.int32)
        if by_user:
            likes.sort()
        negatives = self.draw_negatives(random, count)
        drawn = Pairs(self.users.take(likes), self.items.take(likes), negatives, self.strengths.take(likes))
        n_kept = _drop_rated(self.rated.starts, self.rated.columns, *drawn)
        return Pairs._make(column[:n_kept] for column in drawn)

    def draw_negatives(self, random: np.random.Generator, count: int) -> Ints:
        """Return `count` items from the pool, whoever has rated them."""
        return self.pool.take(random.integers(len(self.pool), size=count, dtype=np.int32))


@kernel
def _drop_rated(starts: Ints, rated: Ints, users: Ints, positives: Ints, negatives: Ints, strengths: Floats) -> int:
    """Move the pairs whose negative the user has not rated to the front, and return their number."""
    n_kept = 0
    for at in range(len(users)):
        user = users[at]
        negative = negatives[at]
        # A binary search that does not branch on the comparison. With np.searchsorted, fitting `bpr` on a million
        # ratings takes 36% longer.
        low = np.uint64(starts[user])
        span = np.uint64(starts[user + 1] - starts[user])
        while span > 1:
            half = span >> np.uint64(1)
            low += half * np.uint64(rated[low + half] <= negative)
            span -= half
        users[n_kept] = user
        positives[n_kept] = positives[at]
        negatives[n_kept] = negative
        strengths[n_kept] = strengths[at]
        n_kept += rated[low] != negative
    return n_kept


@kernel
def descent_slope(margin: np.float32, hinge: bool) -> np.float32:
    """Return −d loss / d margin, for the hinge loss max(0, 1 − x) or else for the logistic loss −ln σ(x)."""
    if hinge:
        return np.float32(margin < 1)
    one = np.float32(1)
    return one / (one + np.exp(margin))
