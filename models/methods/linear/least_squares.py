"""`ease` and `slim`: rebuild each item's column of likes from the other items' columns."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.method import Method, Model, Run
from models.core.params import Param, Params
from models.core.requirements import need_likes
from models.methods.baselines.base_rates import BaseRates, likes_per_item
from models.methods.linear.weights import ItemWeights
from models.numerics.ease import MAX_ITEMS, ease
from models.numerics.kernels import kernel
from models.numerics.neighbours import BLOCK, strongest_products
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.numerics.sparse_slices import transposed

_MAX_SWEEPS = 100
_TOLERANCE = 1e-5  # a smaller change of a weight is not made


def _fit_ease(data: Dataset, params: Params, run: Run) -> Model:
    need_likes(data)
    penalty = params["regularisation"]
    if penalty is None:
        penalty = max(200.0, 12 * likes_per_item(data))  # in step with XᵀX's diagonal
    weights = ease(user_item_matrix(data, data.likes), penalty, params["neighbours"], params["items"])
    return ItemWeights(BaseRates.for_ranking(data), weights)


def _fit_slim(data: Dataset, params: Params, run: Run) -> Model:
    """Regress each item on its nearest by cosine among the most liked items, so one small Gram matrix serves all."""
    need_likes(data)
    likes = user_item_matrix(data, data.likes)
    by_item = likes.T.tocsr()
    norms = np.sqrt(np.bincount(data.items, np.square(data.likes), data.n_items)).astype(np.float32)
    n_predictors = min(params["items"], int(np.count_nonzero(norms)))
    predictors = np.argsort(-norms, kind="stable")[:n_predictors]

    scales = np.zeros(data.n_items, np.float32)
    scales[predictors] = 1 / norms[predictors]
    unit_predictors = csr_array(likes.multiply(scales))
    unit_predictors.eliminate_zeros()
    nearest = strongest_products(by_item, unit_predictors, params["neighbours"])
    run.progress(0.4, "fitting")

    gram = np.zeros((n_predictors, n_predictors), np.float32)
    predictor_likes = likes[:, predictors]
    for start, end in blocks(n_predictors, BLOCK):
        gram[start:end] = (by_item[predictors[start:end]] @ predictor_likes).toarray()
    places = np.zeros(data.n_items, np.int32)  # of each predictor in the Gram matrix
    places[predictors] = np.arange(n_predictors)
    products = nearest.values * norms[nearest.columns]
    weights = _elastic_nets(nearest.starts, places[nearest.columns], products, gram, params["l1"], params["l2"])

    by_target = CsrArrays(nearest.starts, nearest.columns, weights).to_csr(data.n_items)
    by_target.eliminate_zeros()
    return ItemWeights(BaseRates.for_ranking(data), transposed(CsrArrays.of(by_target), data.n_items))


@kernel
def _elastic_nets(starts: Ints, places: Ints, products: Floats, gram: Floats, l1: float, l2: float) -> Floats:
    """Return for each item the w ≥ 0 that minimises ½‖x − X·w‖² + l1·Σw + ½·l2·‖w‖², by coordinate descent.

    x is the item's column of likes and X those of its predictors. `products` is Xᵀx, and `gram` XᵀX.
    """
    # With a call to scikit-learn's solver for each item, a fit on 300,000 ratings takes 1.7 times as long.
    weights = np.zeros(len(places), np.float32)
    residual_products = products.copy()  # Xᵀ(x − X·w)
    for item in range(len(starts) - 1):
        for _ in range(_MAX_SWEEPS):
            changed = False
            for entry in range(starts[item], starts[item + 1]):
                place = places[entry]
                square = gram[place, place]
                without_own = residual_products[entry] + square * weights[entry]
                best = max(without_own - l1, 0.0) / (square + l2)
                change = best - weights[entry]
                if abs(change) > _TOLERANCE:
                    changed = True
                    weights[entry] += change
                    for other in range(starts[item], starts[item + 1]):
                        residual_products[other] -= change * gram[place, places[other]]
            if not changed:
                break
    return weights


_ITEMS = Param("items", int, MAX_ITEMS, "How many of the most liked items may predict others.", 1, 10_000)
EASE = Method(
    "ease",
    "Item-to-item weights in closed form: among the best lists from likes, over the most liked items.",
    _fit_ease,
    (
        Param(
            "regularisation",
            float,
            None,
            "Shrinks the weights; by default more where items have more likes.",
            0.01,
            1e6,
        ),
        Param("neighbours", int, 500, "How many weights each item keeps.", 1, 2000),
        _ITEMS,
    ),
)
SLIM = Method(
    "slim",
    "Sparse, positive item-to-item weights: lists close to those of ease from a smaller model, rare items included.",
    _fit_slim,
    (
        Param("l1", float, 0.5, "Sets small weights to zero.", 0, 10_000),
        Param("l2", float, 200.0, "Shrinks the weights.", 0, 1e6),
        Param("neighbours", int, 100, "How many nearest items may predict each item.", 1, 500),
        _ITEMS,
    ),
)
