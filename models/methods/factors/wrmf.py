"""`wrmf` (Hu, Koren and Volinsky, 2008): alternating least squares over every user and item, observed or not."""

from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run
from models.core.params import Param, Params
from models.core.requirements import need_likes
from models.methods.baselines.base_rates import BaseRates, likes_per_item
from models.methods.factors.descent import factors_param, random_factors
from models.methods.factors.folding import FactorProfile, solve
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.numerics.sparse_slices import transposed

_STEPS = 3  # of conjugate gradients; each epoch goes on from the last one's solution
_BLOCK = 512  # rows that a thread solves at once


class WeightedFactors(Model):
    """Scores an item by p(u)·q(i), where the vectors are fitted to give 1 for a like and 0 for any other pair.

    They minimise Σ c(u, i)·(liked(u, i) − p(u)·q(i))² + λ·(‖p‖² + ‖q‖²), with the confidence c = 1 + α·like.
    """

    base_rates: BaseRates
    vectors: Floats
    gram: Floats  # QᵀQ + λI
    alpha: float

    def fold_in(self, history: History) -> Profile:
        liked, strengths = self.base_rates.trained_likes(history)
        if not len(liked):
            return self.base_rates.fallback(history)
        rows = self.vectors[liked]
        extra_confidence = self.alpha * strengths
        confidence = 1 + extra_confidence
        normal_matrix = self.gram + (rows.T * extra_confidence) @ rows
        user = solve(normal_matrix, confidence @ rows)

        def contributions() -> Floats:
            return solve(normal_matrix, rows.T * confidence).T

        return FactorProfile(self.vectors, user, liked, contributions)


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    need_likes(data)
    n_factors = params["factors"]
    alpha = params["alpha"]
    likes = CsrArrays.of(user_item_matrix(data, data.likes))
    by_user = CsrArrays(likes.starts, likes.columns, likes.values * np.float32(alpha))
    by_item = transposed(by_user, data.n_items)
    penalty = params["regularisation"]
    if penalty is None:
        # The noise in the likes' singular values grows as the root of their density, and the penalty must outweigh it.
        penalty = max(40.0, 10 * likes_per_item(data) ** 0.5)

    random = np.random.default_rng(run.seed)
    q = random_factors(random, np.diff(by_item.starts), (n_factors,), std=0.1)
    p = np.zeros((data.n_users, n_factors), np.float32)
    # BLAS's idle threads would spin on the cores that the solver needs.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(joblib.cpu_count()) as pool:
        for epoch in range(params["epochs"]):
            run.progress(epoch / params["epochs"], "fitting")
            p, q = _solve_side(by_user, p, q, penalty, pool)
            q, p = _solve_side(by_item, q, p, penalty, pool)
    gram = q.T.astype(np.float64) @ q + penalty * np.eye(n_factors)
    return WeightedFactors(BaseRates.for_ranking(data), q, gram, alpha)


def _solve_side(rows: CsrArrays, own: Floats, other: Floats, penalty: float, pool: Executor) -> tuple[Floats, Floats]:
    """Improve `own` with `other` held still. Returns both, rotated onto the main axes of `other`.

    The rotation changes no product and no norm, but makes the Gram matrix of `other` diagonal. A step then costs time
    linear in the factors, and the diagonal is a good preconditioner.
    """
    eigenvalues, axes = np.linalg.eigh(other.T @ other)
    own = own @ axes
    other = other @ axes
    diagonal = np.maximum(eigenvalues, 0) + np.float32(penalty)
    solve_block = partial(_conjugate_gradients, rows.starts, rows.columns, rows.values, own, other, diagonal)
    jobs = [pool.submit(solve_block, first, last) for first, last in blocks(len(rows), _BLOCK)]
    for job in jobs:
        job.result()
    return own, other


@kernel
def _conjugate_gradients(
    starts: Ints, columns: Ints, extra: Floats, own: Floats, other: Floats, diagonal: Floats, first: int, last: int
) -> None:
    """Move the rows of `own` from `first` up to `last` toward the solution of A·own[row] = b, in place.

    A = diagonal + Σ extra·q·qᵀ and b = Σ (1 + extra)·q, over the vectors q in `other` of the row's entries.
    """
    width = len(diagonal)
    residual = np.zeros(width, np.float32)
    direction = np.zeros(width, np.float32)
    product = np.zeros(width, np.float32)
    for row in range(first, last):
        size = np.float32(0)  # the residual's squared norm, under the preconditioner
        for f in range(width):
            direction[f] = own[row, f]
        for step in range(_STEPS + 1):
            # The product is A·direction. Step 0 only finds the residual, so there it is A·own[row] − b.
            for f in range(width):
                product[f] = diagonal[f] * direction[f]
            for entry in range(starts[row], starts[row + 1]):
                column = columns[entry]
                dot = np.float32(0)
                for f in range(width):
                    dot += other[column, f] * direction[f]
                weight = extra[entry] * dot
                if step == 0:
                    weight -= np.float32(1) + extra[entry]
                for f in range(width):
                    product[f] += weight * other[column, f]

            if step == 0:
                for f in range(width):
                    residual[f] = -product[f]
            else:
                curvature = np.float32(0)
                for f in range(width):
                    curvature += direction[f] * product[f]
                length = size / curvature
                for f in range(width):
                    own[row, f] += length * direction[f]
                    residual[f] -= length * product[f]

            previous_size = size
            size = np.float32(0)
            for f in range(width):
                size += residual[f] * residual[f] / diagonal[f]
            if size < 1e-16:
                break
            momentum = size / previous_size if step else np.float32(0)
            for f in range(width):
                direction[f] = residual[f] / diagonal[f] + momentum * direction[f]


WRMF = Method(
    "wrmf",
    "Weighted matrix factorisation: strong lists from plain likes, on a catalogue of any size.",
    _fit,
    (
        factors_param(64),
        Param("epochs", int, 15, "Rounds of solving for the users, then the items.", 1, 200),
        Param("alpha", float, 5.0, "How much more a like counts than an unobserved pair.", 0, 1000),
        Param(
            "regularisation",
            float,
            None,
            "Shrinks every vector; by default more where items have more likes.",
            0.001,
            10_000,
        ),
    ),
)
