"""The neighbourhood of whole histories. Unlike links between two items, it rewards a combination of them."""

from typing import ClassVar, Self

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Floats, Ints, undated_first
from models.methods.cascade.signals.signal import Signal, TrainingSet
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.co_occurrence import last_entries
from models.numerics.kernels import brief_kernel
from models.numerics.selection import highest_positive
from models.numerics.sparse import CsrArrays, Graph, user_item_matrix

NEIGHBOURS = 100
MAX_LIKES = 200  # of one neighbour
MAX_FANS = 300  # of one item; the most recently active ones
FLOOR = 1e-3


class NearestUsersSignal(Signal):
    """log Σ cosine², over those who liked the candidate among the NEIGHBOURS users most like this one.

    In the cosine, an item counts by the logarithm of how rare it is.
    """

    name = "nearest users"
    outputs = ("all", "last 3")  # views of the history
    prior: ClassVar = {"all": 0.1}

    likes: CsrArrays  # users × items, with the most recently active user last
    fans: CsrArrays  # items × users, with what the item adds to their cosine

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        data = training.data
        newest_times = np.full(data.n_users, -np.inf)
        np.maximum.at(newest_times, data.users, undated_first(data.times))
        likes = user_item_matrix(data, np.sign(data.likes))[np.argsort(newest_times, kind="stable")]
        likes = last_entries(likes[np.diff(likes.indptr) > 1], MAX_LIKES)
        if not likes.nnz:
            return None
        rarities = np.log((likes.shape[0] + 1) / (likes.sum(axis=0) + 0.5))
        shares = likes.multiply(likes.sum(axis=1)[:, None] ** -0.5).multiply(rarities / rarities.mean())
        fans = last_entries(csr_array(shares.T).sorted_indices(), MAX_FANS)
        return cls(CsrArrays.of(likes), CsrArrays.of(fans))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        history = user.weighted
        arrays = (self.likes.arrays, self.fans.arrays, history.items, candidates.places, len(candidates.items))
        votes = [_votes(*arrays, history.view(view)) for view in self.outputs]
        return np.log(np.array(votes) + FLOOR)


@brief_kernel
def _votes(likes: Graph, fans: Graph, history: Ints, places: Ints, n_candidates: int, weights: Floats) -> Floats:
    like_starts, liked_items, _ = likes
    fan_starts, fan_users, fan_values = fans
    cosines = np.zeros(len(like_starts), np.float32)
    touched = np.empty(len(history) * MAX_FANS + 1, np.int32)
    n_touched = 0
    for row, item in enumerate(history):
        if item < len(fan_starts) - 1 and weights[row] > 1e-3:
            for entry in range(fan_starts[item], fan_starts[item + 1]):
                user = np.uint32(fan_users[entry])
                touched[n_touched] = user  # kept only if the next line moves past it
                n_touched += cosines[user] == 0
                cosines[user] += weights[row] * fan_values[entry]
    touched = touched[:n_touched][::-1]  # of equals, the most recently active
    votes = np.zeros(n_candidates + 1, np.float32)
    for neighbour in touched[highest_positive(cosines[touched], NEIGHBOURS)]:
        for entry in range(like_starts[neighbour], like_starts[neighbour + 1]):
            votes[places[liked_items[entry]]] += cosines[neighbour] ** 2
    return votes[1:]
