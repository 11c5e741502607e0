"""The six rating models of the form link(b(u) + b(i) + (p(u) + Y(u))·(q(i) + X(i))).

p and q are a user's and an item's own vector. Y(u) sums a vector y for each item that u rated, and X(i) a vector x
for each user who rated i. Each sum is divided by the root of its count.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from models.core.data import Dataset, Floats, History, Ints
from models.core.method import Method, Model, Profile, Run, Scores
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.methods.factors.folding import FactorProfile, solve
from models.methods.factors.link import Link
from models.methods.factors.rating_steps import rating_pass
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import rows_by_user, transposed

_BIAS_RATE = 0.35  # of the learning rate: a bias needs no help to get away from zero
_BIAS_PENALTY = np.float32(0.02)  # for each step
_USER_BIAS_PENALTY = 5.0  # for a whole history
_GAUSS_NEWTON_STEPS = 3

# The columns of a vector: the item's bias, the user's bias, then the factors.
_ITEM_BIAS = 0
_USER_BIAS = 1
_FACTORS = slice(2, None)


class Terms(NamedTuple):
    """Which terms of the equation a model has."""

    p: bool = False
    y: bool = False
    q: bool = False
    x: bool = False
    biases: bool = True
    sigmoid: bool = True


class RatingFactors(Model):
    """Predicts a rating as the link of the dot product of the item's vector with the user's.

    raw(u, i) = [b(i), 1, q(i) + X(i)]·[1, b(u), p(u) + Y(u)]
    Y(u) follows from the history. b(u) and p(u) are fitted to it by ridge regression, through the link.
    """

    base_rates: BaseRates
    link: Link
    vectors: Floats
    implicit: Floats  # y; no rows where the model has no Y
    penalties: Floats  # of b(u), then of p(u) where the model has one

    def fold_in(self, history: History) -> Profile:
        items, ratings = self.base_rates.trained_ratings(history)
        rows = self.vectors[items]
        if not rows[:, _FACTORS].any():
            return self.base_rates.fallback(history)

        implicit_parts = np.zeros_like(rows)
        if len(self.implicit):
            implicit_parts[:, _FACTORS] = self.implicit[items] / np.float32(np.sqrt(len(items)))
        user = implicit_parts.sum(axis=0)
        user[_ITEM_BIAS] = 1

        # Each Gauss-Newton step is a ridge regression on the link's tangent. For the identity, one step is exact.
        free = slice(_USER_BIAS, _USER_BIAS + len(self.penalties))
        targets = self.link.standardise(ratings)
        fixed_scores = rows @ user
        fitted = np.zeros(len(self.penalties), np.float32)
        n_steps = 1 if self.link.is_identity else _GAUSS_NEWTON_STEPS
        for _ in range(n_steps):
            predicted, slopes = self.link.apply(fixed_scores + rows[:, free] @ fitted)
            design = rows[:, free] * slopes[:, None]
            responses = targets - predicted + design @ fitted
            normal_matrix = design.T @ design + np.diag(self.penalties)
            fitted = solve(normal_matrix, responses @ design)
        user[free] += fitted

        def contributions() -> Floats:
            parts = implicit_parts.copy()
            parts[:, free] += solve(normal_matrix, design.T * responses).T
            parts[:, _USER_BIAS] = 0  # it raises every item alike
            return parts

        return _RatingProfile(self.vectors, user, items, contributions, self.link)


@dataclass
class _RatingProfile(FactorProfile):
    link: Link

    def score(self, items: Ints) -> Scores:
        """An item added since training has the user's bias alone."""
        is_trained = items < len(self.vectors)
        return Scores(np.where(is_trained, super().score(items).values, self.user[_USER_BIAS]))

    def predict(self, items: Ints) -> Floats:
        return self.link.ratings(self.score(items).values)


@dataclass
class _Side:
    """What training holds for the users, or for the items. An array has no rows where the model lacks its term."""

    ratings: CsrArrays  # a row for each user, or for each item
    own: Floats  # p or q
    implicit: Floats  # y or x, which has a row for each member of the other side
    biases: Floats

    def vectors(self) -> Floats:
        """Return the own vectors, or else the sums Y or X: Σ implicit[column] / √n over each row's n ratings."""
        if len(self.own):
            return self.own
        counts = np.diff(self.ratings.starts)
        scales = 1 / np.sqrt(np.maximum(counts, 1))
        weights = CsrArrays(self.ratings.starts, self.ratings.columns, np.repeat(scales, counts).astype(np.float32))
        return weights.to_csr(len(self.implicit)) @ self.implicit


def _fit(terms: Terms, data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    random = np.random.default_rng(run.seed)
    n_factors = params["factors"]
    link = Link.of(rated.ratings, data.scale, terms.sigmoid)
    by_user = rows_by_user(rated, link.standardise(rated.ratings))
    by_item = transposed(by_user, data.n_items)

    def first_factors(wanted: bool, owners: CsrArrays) -> Floats:
        if not wanted:
            return np.zeros((0, n_factors), np.float32)
        return random_factors(random, np.diff(owners.starts), (n_factors,))

    p = first_factors(terms.p, by_user)
    y = first_factors(terms.y, by_item)
    q = first_factors(terms.q, by_item)
    x = first_factors(terms.x, by_user)
    users = _Side(by_user, p, y, np.zeros(data.n_users, np.float32))
    items = _Side(by_item, q, x, np.zeros(data.n_items, np.float32))
    bias_share = np.float32(_BIAS_RATE if terms.biases else 0)

    def learn(side: _Side, other: _Side, rate: np.float32, penalty: np.float32) -> None:
        rating_pass(
            side.ratings.starts,
            side.ratings.columns,
            side.ratings.values,
            order=random.permutation(len(side.ratings)),
            own=side.own,
            implicit=side.implicit,
            other=other.vectors(),
            own_biases=side.biases,
            other_biases=other.biases,
            learn_other=len(other.own) > 0,
            curve=link.curve,
            rate=rate,
            penalty=penalty,
            bias_rate=rate * bias_share,
            bias_penalty=_BIAS_PENALTY,
        )

    # Y is learnt user by user, and X item by item. A model with both takes turns, and holds the other still.
    for rate, penalty in epochs(params, run, q, y, x, items.biases):
        if terms.q or terms.y:
            learn(users, items, rate, penalty)
        if terms.x:
            learn(items, users, rate, penalty)

    user_bias_column = np.full(data.n_items, terms.biases, np.float32)
    vectors = np.column_stack([items.biases, user_bias_column, items.vectors()])
    penalties = [_USER_BIAS_PENALTY]
    if terms.p:
        penalties += [params["user_regularisation"]] * n_factors
    return RatingFactors(BaseRates.for_rating(data), link, vectors, y, np.array(penalties, np.float32))


def _method(name: str, summary: str, terms: Terms, *, rate: float, penalty: float, user_penalty: float = 0) -> Method:
    params = (factors_param(32), *descent_params(30, rate, penalty))
    if terms.p:
        text = "Shrinks the vector that is fitted to a history."
        params += (Param("user_regularisation", float, user_penalty, text, 0.01, 1000),)
    return Method(name, summary, partial(_fit, terms), params)


METHODS = (
    _method(
        "mf",
        "Matrix factorisation without biases: the plainest factor model, to compare the others with.",
        Terms(p=True, q=True, biases=False, sigmoid=False),
        rate=0.04,
        penalty=0.12,
        user_penalty=4.0,
    ),
    _method(
        "biased-mf",
        "Matrix factorisation with biases: accurate ratings from a quick fit.",
        Terms(p=True, q=True),
        rate=0.04,
        penalty=0.07,
        user_penalty=10.0,
    ),
    _method(
        "svdpp",
        "SVD++ also learns from which items a user chose to rate: among the most accurate ratings.",
        Terms(p=True, y=True, q=True, sigmoid=False),
        rate=0.02,
        penalty=0.03,
        user_penalty=15.0,
    ),
    _method(
        "item-asymmetric",
        "A user is the sum of the items they rated: for many users with short histories.",
        Terms(y=True, q=True),
        rate=0.02,
        penalty=0.02,
    ),
    _method(
        "user-asymmetric",
        "An item is the sum of the users who rated it: for many items with few ratings each.",
        Terms(p=True, x=True),
        rate=0.02,
        penalty=0.03,
        user_penalty=10.0,
    ),
    _method(
        "combined-asymmetric",
        "Users and items are both sums of each other: for data where the choice to rate says the most.",
        Terms(y=True, x=True),
        rate=0.008,
        penalty=0.03,
    ),
)
