"""`bpr-slim`: sparse item-to-item weights, learnt from pairs as BPR's factors are."""

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.core.method import Method, Model, Run
from models.core.params import Param, Params
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs
from models.methods.factors.pairs import Sampler, descent_slope
from models.methods.knn.similarity import Similarity, nearest_rows
from models.methods.knn.users import like_sets, likes_by_user
from models.methods.linear.weights import ItemWeights
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import transposed


@kernel
def weight_steps(
    users: Ints,
    liked: Ints,
    unrated: Ints,
    strengths: Floats,
    like_starts: Ints,
    like_items: Ints,
    like_values: Floats,
    starts: Ints,
    neighbours: Ints,
    weights: Floats,
    rate: np.float32,
    penalty: np.float32,
) -> None:
    """One step for each pair, where score(i) = Σ like(k)·weight(i, k) over i's neighbours k."""
    likes, current = np.zeros(len(starts) - 1, np.float32), -1  # the current user's, as a dense vector
    for at in range(len(users)):
        if users[at] != current:
            for user, present in ((current, 0), (np.int64(users[at]), 1)):
                for entry in range(like_starts[max(user, 0)], like_starts[user + 1]):
                    likes[like_items[entry]] = present * like_values[entry]
            current = users[at]
        margin, sides = np.float32(0), ((liked[at], np.float32(1)), (unrated[at], np.float32(-1)))
        for item, sign in sides:
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                margin += sign * weights[entry] * likes[np.uint32(neighbours[entry])]
        size, slope = rate * strengths[at], descent_slope(margin, False)
        for item, sign in sides:
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                weights[entry] += size * likes[np.uint32(neighbours[entry])] * (sign * slope - penalty * weights[entry])


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    sampler, likes, random = Sampler.of(data, False), likes_by_user(data), np.random.default_rng(run.seed)
    by_item = transposed(like_sets(data), data.n_items)
    nearest = nearest_rows(by_item, data.n_users, Similarity("cosine"), params["neighbours"])
    weights = CsrArrays(nearest.starts, nearest.columns, np.zeros_like(nearest.values))
    arrays = likes.starts, likes.columns, likes.values, weights.starts, weights.columns, weights.values
    for settings in epochs(params, run, weights.values):
        # In the order of the users, so that each one's likes are laid out once.
        pairs = sampler.draw(random, len(sampler.users), by_user=True)
        weight_steps(pairs.users, pairs.liked, pairs.unrated, pairs.strengths, *arrays, *settings)
    return ItemWeights(BaseRates.for_ranking(data), transposed(weights, data.n_items))


BPR_SLIM = Method(
    "bpr-slim",
    "Item-to-item weights trained to rank: explains as plainly as item-knn, but learns how much each link counts.",
    _fit,
    (
        Param("neighbours", int, 100, "How many nearest items may predict each item.", 1, 500),
        *descent_params(10, 0.02, 0.05),
    ),
)
