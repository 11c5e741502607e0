"""`bpr` (Rendle and others, 2009), `weighted-bpr` and `soft-margin`: factors that order pairs of items."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run
from models.core.params import Param, Params
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.methods.factors.folding import Folded
from models.methods.factors.pairs import Sampler, descent_slope
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks

_BLOCK = 2**15  # pairs drawn at once; they stay in the cache
_FOLD_IN_STEPS = 2000


class PairFactors(Model):
    """score(u, i) = [q(i), b(i)]·[p(u), 1]. A user's p comes from the steps of training, with the items held still."""

    prior: BaseRates
    vectors: Floats
    # The draws of a fold-in are made once, in training, so that one history always gives one answer.
    picks: Floats  # from 0 to 1
    against: Ints
    hinge: bool
    rate: float
    penalty: float

    def fold_in(self, history: History) -> Profile:
        liked, strengths = self.prior.trained_likes(history)
        unrated = np.ones(len(self.vectors), bool)
        unrated[history.items[history.items < len(unrated)]] = False
        against = self.against[unrated[self.against]]
        if not len(liked) or not len(against):
            return self.prior.fallback(history)
        picks = (self.picks[: len(against)] * len(liked)).astype(np.int32)
        user = np.zeros((1, self.vectors.shape[1]), np.float32)
        user[0, -1] = 1
        # The steps shrink toward nothing, or the last few pairs would decide.
        weights = strengths[picks] * np.linspace(1, 0, len(picks), endpoint=False, dtype=np.float32)
        pairs = np.zeros(len(picks), np.int32), liked[picks], against, weights
        rate, penalty = np.float32(self.rate), np.float32(self.penalty)
        steps = factor_steps(*pairs, user, self.vectors, self.hinge, rate, penalty, False)

        def pulls() -> Floats:
            kept = np.append(np.cumprod(1 - rate * penalty * weights[:0:-1])[::-1], 1)
            total = np.zeros((len(liked), user.shape[1]))
            np.add.at(total, picks, (steps * kept)[:, None] * (self.vectors[liked[picks]] - self.vectors[against]))
            total[:, -1] = 0
            return total

        return Folded(self.vectors, user[0], liked, pulls)


@kernel
def factor_steps(
    users: Ints,
    liked: Ints,
    unrated: Ints,
    weights: Floats,
    p: Floats,
    q: Floats,
    hinge: bool,
    rate: np.float32,
    penalty: np.float32,
    learn_items: bool,
) -> Floats:
    """One step for each pair, on x = p(u)·(q(i) − q(j)). The last column of p stays 1. Returns the steps' sizes."""
    steps, width = np.zeros(len(users), np.float32), p.shape[1] - 1
    gap = np.zeros(width, np.float32)
    for at in range(len(users)):
        u, i, j = users[at], liked[at], unrated[at]
        margin = q[i, width] - q[j, width]
        for f in range(width):
            gap[f] = q[i, f] - q[j, f]
            margin += p[u, f] * gap[f]
        step = rate * weights[at] * descent_slope(margin, hinge)
        keep, steps[at] = np.float32(1) - rate * weights[at] * penalty, step
        if learn_items:
            for f in range(width):
                q[i, f] = keep * q[i, f] + step * p[u, f]
            for f in range(width):
                q[j, f] = keep * q[j, f] - step * p[u, f]
            q[i, width], q[j, width] = keep * q[i, width] + step, keep * q[j, width] - step
        for f in range(width):
            p[u, f] = keep * p[u, f] + step * gap[f]
    return steps


def _fit(hinge: bool, by_popularity: bool, data: Dataset, params: Params, run: Run) -> Model:
    sampler, random = Sampler.of(data, by_popularity), np.random.default_rng(run.seed)
    shape, threads = (params["factors"] + 1,), params["threads"]
    p = random_factors(random, np.diff(data.starts), shape, 0.02)
    q = random_factors(random, np.bincount(data.items, minlength=data.n_items), shape, 0.02)
    p[:, -1], q[:, -1] = 1, 0

    def learn(rate: np.float32, penalty: np.float32, stream: np.random.Generator) -> None:
        for start, end in blocks(-(-len(sampler.users) // threads), _BLOCK):
            factor_steps(*sampler.draw(stream, end - start), p, q, hinge, rate, penalty, True)

    # Threads write without locks (Hogwild): two rarely meet at one vector, and little is lost when they do.
    with ThreadPoolExecutor(threads) as pool:
        streams = random.spawn(threads)
        for settings in epochs(params, run, q):
            list(pool.map(partial(learn, *settings), streams))
    # Multiples of the golden ratio spread evenly over any number of likes.
    picks = np.arange(_FOLD_IN_STEPS) * (np.sqrt(5) - 1) / 2 % 1
    draws = picks, sampler.against(random, len(picks))
    return PairFactors(BaseRates.for_ranking(data), q, *draws, hinge, params["learning_rate"], params["regularisation"])


def _method(name: str, summary: str, hinge: bool, by_popularity: bool, rate: float, penalty: float) -> Method:
    threads = Param("threads", int, 1, "With more than one, the same seed no longer gives the same model.", 1, 64)
    params = (factors_param(64), *descent_params(60, rate, penalty), threads)
    return Method(name, summary, partial(_fit, hinge, by_popularity), params)


METHODS = (
    _method("bpr", "Bayesian personalised ranking: factors for lists from plain likes.", False, False, 0.1, 0.01),
    _method(
        "weighted-bpr",
        "BPR against popular items: lists that owe less to popularity, and reach further into the catalogue.",
        False,
        True,
        0.1,
        0.01,
    ),
    _method(
        "soft-margin",
        "BPR with a hinge loss: spends its steps on the pairs that are still in the wrong order.",
        True,
        False,
        0.04,
        0.015,
    ),
)
