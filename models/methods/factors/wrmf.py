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
from models.methods.factors.folding import Folded, solve
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays, user_item_matrix
from models.numerics.sparse_slices import transposed

_STEPS = 3  # of conjugate gradients; each epoch goes on from the last one's solution
_BLOCK = 512


class WeightedFactors(Model):
    """Minimises Σ c(u, i)·(liked(u, i) − p(u)·q(i))² + λ·(‖p‖² + ‖q‖²), with c = 1 + α·like."""

    prior: BaseRates
    vectors: Floats
    gram: Floats  # QᵀQ + λI
    alpha: float

    def fold_in(self, history: History) -> Profile:
        liked, strengths = self.prior.trained_likes(history)
        if not len(liked):
            return self.prior.fallback(history)
        rows, extra = self.vectors[liked], self.alpha * strengths
        normal = self.gram + (rows.T * extra) @ rows
        user = solve(normal, (1 + extra) @ rows)
        return Folded(self.vectors, user, liked, lambda: solve(normal, rows.T * (1 + extra)).T)


def _improve(rows: CsrArrays, own: Floats, other: Floats, penalty: float, pool: Executor) -> tuple[Floats, Floats]:
    """Solve for `own` with `other` held still.

    Turning both onto the axes of `other` changes no product and no norm, but makes its Gram matrix diagonal. A step
    then costs time linear in the factors, and the diagonal is a good preconditioner.
    """
    squares, axes = np.linalg.eigh(other.T @ other)
    own, other, diagonal = own @ axes, other @ axes, np.maximum(squares, 0) + np.float32(penalty)
    solve_block = partial(_conjugate_gradients, rows.starts, rows.columns, rows.values, own, other, diagonal)
    list(pool.map(solve_block, *zip(*blocks(len(rows), _BLOCK), strict=True)))
    return own, other


@kernel
def _conjugate_gradients(
    starts: Ints, columns: Ints, extra: Floats, own: Floats, other: Floats, diagonal: Floats, first: int, last: int
) -> None:
    """Toward (diagonal + Σ extra·q·qᵀ)·own[row] = Σ (1 + extra)·q, over each row's entries."""
    width = len(diagonal)
    residual, direction, image = np.zeros(width, np.float32), np.zeros(width, np.float32), np.zeros(width, np.float32)
    for row in range(first, last):
        size = np.float32(0)
        for f in range(width):
            direction[f] = own[row, f]
        for step in range(_STEPS + 1):  # step 0 finds the residual
            for f in range(width):
                image[f] = diagonal[f] * direction[f]
            for entry in range(starts[row], starts[row + 1]):
                column, along = columns[entry], np.float32(0)
                for f in range(width):
                    along += other[column, f] * direction[f]
                along = extra[entry] * along - (np.float32(0) if step else np.float32(1) + extra[entry])
                for f in range(width):
                    image[f] += along * other[column, f]
            if step:
                curvature = np.float32(0)
                for f in range(width):
                    curvature += direction[f] * image[f]
                for f in range(width):
                    own[row, f] += size / curvature * direction[f]
                    residual[f] -= size / curvature * image[f]
            else:
                for f in range(width):
                    residual[f] = -image[f]
            before, size = size, np.float32(0)
            for f in range(width):
                size += residual[f] * residual[f] / diagonal[f]
            if size < 1e-16:
                break
            carried = size / before if step else np.float32(0)
            for f in range(width):
                direction[f] = residual[f] / diagonal[f] + carried * direction[f]


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    need_likes(data)
    likes, width, alpha = CsrArrays.of(user_item_matrix(data, data.likes)), params["factors"], params["alpha"]
    by_user = CsrArrays(likes.starts, likes.columns, likes.values * np.float32(alpha))
    by_item = transposed(by_user, data.n_items)
    # The noise in the likes' singular values grows as the root of their density, and the penalty must outweigh it.
    penalty = params["regularisation"] or max(40.0, 10 * likes_per_item(data) ** 0.5)
    q = random_factors(np.random.default_rng(run.seed), np.diff(by_item.starts), (width,), 0.1)
    p = np.zeros((data.n_users, width), np.float32)
    # BLAS's idle threads would spin on the cores that the solver needs.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(joblib.cpu_count()) as pool:
        for epoch in range(params["epochs"]):
            run.progress(epoch / params["epochs"], "fitting")
            p, q = _improve(by_user, p, q, penalty, pool)
            q, p = _improve(by_item, q, p, penalty, pool)
    return WeightedFactors(BaseRates.for_ranking(data), q, q.T.astype(np.float64) @ q + penalty * np.eye(width), alpha)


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
