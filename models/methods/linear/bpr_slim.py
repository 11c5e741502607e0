"""`bpr-slim`: sparse item-to-item weights, learnt from pairs as BPR's factors are."""

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.core.method import Method, Model, Run
from models.core.params import Param, Params
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs
from models.methods.factors.pairs import PairSampler, descent_slope
from models.methods.knn.nearest import nearest_rows
from models.methods.knn.similarity import Similarity
from models.methods.knn.users import like_sets, likes_by_user
from models.methods.linear.weights import ItemWeights
from models.numerics.kernels import kernel
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import transposed


@kernel
def weight_steps(
    users: Ints,
    positives: Ints,
    negatives: Ints,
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
    """Take one gradient step for each pair, where score(i) = Σ like(k)·weight(i, k) over i's neighbours k."""
    likes = np.zeros(len(starts) - 1, np.float32)  # those of `current_user`, as a dense vector
    current_user = -1
    for at in range(len(users)):
        user = users[at]
        if user != current_user:
            if current_user >= 0:
                for entry in range(like_starts[current_user], like_starts[current_user + 1]):
                    likes[like_items[entry]] = 0
            for entry in range(like_starts[user], like_starts[user + 1]):
                likes[like_items[entry]] = like_values[entry]
            current_user = user

        signed_items = ((positives[at], np.float32(1)), (negatives[at], np.float32(-1)))
        margin = np.float32(0)
        for item, sign in signed_items:
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                margin += sign * weights[entry] * likes[np.uint32(neighbours[entry])]
        step = rate * strengths[at]
        slope = descent_slope(margin, False)
        for item, sign in signed_items:
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                like = likes[np.uint32(neighbours[entry])]
                weights[entry] += step * like * (sign * slope - penalty * weights[entry])


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    sampler = PairSampler.of(data, by_popularity=False)
    random = np.random.default_rng(run.seed)
    likes = likes_by_user(data)
    by_item = transposed(like_sets(data), data.n_items)
    nearest = nearest_rows(by_item, data.n_users, Similarity("cosine"), params["neighbours"])
    weights = np.zeros_like(nearest.values)
    for rate, penalty in epochs(params, run, weights):
        # In the order of the users, so that each one's likes are made dense only once.
        pairs = sampler.draw(random, len(sampler.users), by_user=True)
        weight_steps(
            *pairs, likes.starts, likes.columns, likes.values, nearest.starts, nearest.columns, weights, rate, penalty
        )
    by_target = CsrArrays(nearest.starts, nearest.columns, weights)
    return ItemWeights(BaseRates.for_ranking(data), transposed(by_target, data.n_items))


BPR_SLIM = Method(
    "bpr-slim",
    "Item-to-item weights trained to rank: explains as plainly as item-knn, but learns how much each link counts.",
    _fit,
    (
        Param("neighbours", int, 100, "How many nearest items may predict each item.", 1, 500),
        *descent_params(10, 0.02, 0.05),
    ),
)
