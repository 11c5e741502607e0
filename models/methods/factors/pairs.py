"""Learning to rank from pairs: a like should score above an item that its user has not rated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.core.requirements import need_likes
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays, user_item_matrix


class Pairs(NamedTuple):
    users: Ints
    liked: Ints
    unrated: Ints
    strengths: Floats  # of the likes


@dataclass(frozen=True)
class Sampler:
    """Draws likes uniformly, and against each an item from `pool`. A draw that the user has rated is dropped."""

    users: Ints
    items: Ints
    strengths: Floats
    rated: CsrArrays  # each row ascending
    pool: Ints

    @classmethod
    def of(cls, data: Dataset, by_popularity: bool) -> "Sampler":
        need_likes(data)
        liked = data.likes > 0
        rated = CsrArrays.of(user_item_matrix(data, np.ones(len(data))).sorted_indices())
        pool = data.items if by_popularity else np.unique(data.items)
        return cls(data.users[liked], data.items[liked], data.likes[liked], rated, pool)

    def draw(self, random: np.random.Generator, count: int, by_user: bool = False) -> Pairs:
        likes = random.integers(len(self.users), size=count, dtype=np.int32)
        if by_user:
            likes.sort()
        drawn = self.users.take(likes), self.items.take(likes), self.against(random, count), self.strengths.take(likes)
        size = _drop_rated(self.rated.starts, self.rated.columns, *drawn)
        return Pairs._make(column[:size] for column in drawn)

    def against(self, random: np.random.Generator, count: int) -> Ints:
        return self.pool.take(random.integers(len(self.pool), size=count, dtype=np.int32))


@kernel
def _drop_rated(starts: Ints, rated: Ints, users: Ints, liked: Ints, unrated: Ints, strengths: Floats) -> int:
    size = 0
    for at in range(len(users)):
        user, item = users[at], unrated[at]
        low, span = np.uint64(starts[user]), np.uint64(starts[user + 1] - starts[user])
        while span > 1:  # a binary search without a branch on the comparison
            half = span >> np.uint64(1)
            low += half * np.uint64(rated[low + half] <= item)
            span -= half
        users[size], liked[size], unrated[size], strengths[size] = user, liked[at], item, strengths[at]
        size += rated[low] != item
    return size


@kernel
def descent_slope(margin: np.float32, hinge: bool) -> np.float32:
    """−d loss / d margin, for max(0, 1 − x) or for −ln σ(x)."""
    one = np.float32(1)
    return np.float32(margin < 1) if hinge else one / (one + np.exp(margin))
