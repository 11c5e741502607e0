"""`bpr` (Rendle and others, 2009), `weighted-bpr` and `soft-margin`: factors that order pairs of items."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run
from models.core.params import Param, Params
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.methods.factors.folding import FactorProfile
from models.methods.factors.pairs import Pairs, PairSampler, descent_slope
from models.numerics.kernels import kernel
from models.numerics.parallel import blocks

_BLOCK = 2**15  # pairs drawn at once; they stay in the processor's cache
_FOLD_IN_STEPS = 2000


class PairFactors(Model):
    """Scores an item by the dot product of its vector with the user's, plus the item's bias.

    score(u, i) = [q(i), b(i)]·[p(u), 1]. A user's p comes from the steps of training, with the items held still.
    """

    base_rates: BaseRates
    vectors: Floats
    # The draws of a fold-in are made once, in training, so that one history always gives one answer.
    like_draws: Floats  # from 0 to 1: which of the history's likes each step takes
    negatives: Ints
    hinge: bool
    rate: float
    penalty: float

    def fold_in(self, history: History) -> Profile:
        liked, strengths = self.base_rates.trained_likes(history)
        unrated = np.ones(len(self.vectors), bool)
        unrated[history.items[history.items < len(unrated)]] = False
        negatives = self.negatives[unrated[self.negatives]]
        n_steps = len(negatives)
        if not len(liked) or not n_steps:
            return self.base_rates.fallback(history)

        picks = (self.like_draws[:n_steps] * len(liked)).astype(np.int32)
        positives = liked[picks]
        # The steps shrink toward nothing, or the last few pairs would decide.
        weights = strengths[picks] * np.linspace(1, 0, n_steps, endpoint=False, dtype=np.float32)
        pairs = Pairs(np.zeros(n_steps, np.int32), positives, negatives, weights)
        user = np.zeros((1, self.vectors.shape[1]), np.float32)
        user[0, -1] = 1
        rate = np.float32(self.rate)
        penalty = np.float32(self.penalty)
        steps = factor_steps(*pairs, user, self.vectors, self.hinge, rate, penalty, learn_items=False)

        def contributions() -> Floats:
            # Every step shrinks the user's vector, and with it what the earlier steps added.
            decays = 1 - rate * penalty * weights
            later_decays = np.cumprod(decays[:0:-1])[::-1]
            remaining = steps * np.append(later_decays, 1)
            directions = self.vectors[positives] - self.vectors[negatives]
            totals = np.zeros((len(liked), user.shape[1]))
            np.add.at(totals, picks, remaining[:, None] * directions)
            totals[:, -1] = 0  # the item's bias owes nothing to the history
            return totals

        return FactorProfile(self.vectors, user[0], liked, contributions)


@kernel
def factor_steps(
    users: Ints,
    positives: Ints,
    negatives: Ints,
    weights: Floats,
    p: Floats,
    q: Floats,
    hinge: bool,
    rate: np.float32,
    penalty: np.float32,
    learn_items: bool,
) -> Floats:
    """Take one gradient step for each pair (u, i, j), on the margin p(u)·(q(i) − q(j)). Returns the steps' sizes.

    The last column of q is the item's bias, and that of p stays 1.
    """
    width = p.shape[1] - 1
    steps = np.zeros(len(users), np.float32)
    difference = np.zeros(width, np.float32)
    for at in range(len(users)):
        u = users[at]
        i = positives[at]
        j = negatives[at]
        margin = q[i, width] - q[j, width]
        for f in range(width):
            difference[f] = q[i, f] - q[j, f]
            margin += p[u, f] * difference[f]
        step = rate * weights[at] * descent_slope(margin, hinge)
        decay = np.float32(1) - rate * weights[at] * penalty
        steps[at] = step
        if learn_items:
            for f in range(width):
                q[i, f] = decay * q[i, f] + step * p[u, f]
            for f in range(width):
                q[j, f] = decay * q[j, f] - step * p[u, f]
            q[i, width] = decay * q[i, width] + step
            q[j, width] = decay * q[j, width] - step
        for f in range(width):
            p[u, f] = decay * p[u, f] + step * difference[f]
    return steps


def _fit(data: Dataset, params: Params, run: Run, *, hinge: bool, by_popularity: bool) -> Model:
    sampler = PairSampler.of(data, by_popularity)
    random = np.random.default_rng(run.seed)
    shape = (params["factors"] + 1,)
    p = random_factors(random, np.diff(data.starts), shape)
    q = random_factors(random, np.bincount(data.items, minlength=data.n_items), shape)
    p[:, -1] = 1
    q[:, -1] = 0

    threads = params["threads"]
    pairs_per_thread = math.ceil(len(sampler.users) / threads)

    def learn(rate: np.float32, penalty: np.float32, generator: np.random.Generator) -> None:
        for start, end in blocks(pairs_per_thread, _BLOCK):
            pairs = sampler.draw(generator, end - start)
            factor_steps(*pairs, p, q, hinge, rate, penalty, learn_items=True)

    # Threads write without locks (Hogwild): two rarely meet at one vector, and little is lost when they do.
    generators = random.spawn(threads)
    with ThreadPoolExecutor(threads) as pool:
        for rate, penalty in epochs(params, run, q):
            list(pool.map(partial(learn, rate, penalty), generators))

    # Multiples of the golden ratio fall evenly on any number of likes.
    like_draws = np.arange(_FOLD_IN_STEPS) * (np.sqrt(5) - 1) / 2 % 1
    negatives = sampler.draw_negatives(random, _FOLD_IN_STEPS)
    base_rates = BaseRates.for_ranking(data)
    return PairFactors(base_rates, q, like_draws, negatives, hinge, params["learning_rate"], params["regularisation"])


def _params(learning_rate: float, regularisation: float) -> tuple[Param, ...]:
    threads = Param("threads", int, 1, "With more than one, the same seed no longer gives the same model.", 1, 64)
    return (factors_param(64), *descent_params(60, learning_rate, regularisation), threads)


METHODS = (
    Method(
        "bpr",
        "Bayesian personalised ranking: factors for lists from plain likes.",
        partial(_fit, hinge=False, by_popularity=False),
        _params(learning_rate=0.1, regularisation=0.01),
    ),
    Method(
        "weighted-bpr",
        "BPR against popular items: lists that owe less to popularity, and reach further into the catalogue.",
        partial(_fit, hinge=False, by_popularity=True),
        _params(learning_rate=0.1, regularisation=0.01),
    ),
    Method(
        "soft-margin",
        "BPR with a hinge loss: spends its steps on the pairs that are still in the wrong order.",
        partial(_fit, hinge=True, by_popularity=False),
        _params(learning_rate=0.04, regularisation=0.015),
    ),
)
