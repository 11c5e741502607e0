"""The six rating models of the form link(b(u) + b(i) + (p(u) + Y(u))·(q(i) + X(i)))."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from models.core.data import Dataset, Floats, History, Ints, Scale
from models.core.method import Method, Model, Profile, Run, Scores
from models.core.params import Param, Params
from models.core.parts import Part
from models.core.requirements import rated_rows
from models.methods.baselines.base_rates import BaseRates
from models.methods.factors.descent import descent_params, epochs, factors_param, random_factors
from models.methods.factors.folding import Folded, solve
from models.methods.factors.rating_steps import rating_pass
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import rows_by_user, transposed

_START = 0.02  # the spread of the first factors
_BIAS_RATE = 0.35  # of the learning rate: a bias needs no help to get away from zero
_BIAS_PENALTY = 0.02  # for each step
_USER_BIAS_PENALTY = 5.0  # for a whole history


class Terms(NamedTuple):
    """Which of p, Y, q and X a model has. Y sums a vector for each of a user's items, and X for an item's users."""

    user: str
    item: str
    biased: bool = True
    sigmoid: bool = True


class Link(Part):
    """From a raw score to a rating in standard units, so that one set of parameters suits every scale.

    The sigmoid spans the scale. Like the identity, it passes through the mean rating at 0 with slope 1.
    """

    mean: float
    spread: float
    curve: Floats  # low, span, offset and gain of low + span·σ(offset + gain·x); empty for the identity

    @classmethod
    def of(cls, ratings: Floats, scale: Scale, sigmoid: bool) -> "Link":
        mean, width = float(ratings.mean(dtype=np.float64)), scale.high - scale.low
        spread = max(float(ratings.std(dtype=np.float64)), width / 20)
        share, span = float(np.clip((mean - scale.low) / width, 0.02, 0.98)), width / spread
        curve = [(scale.low - mean) / spread, span, logit(share), 1 / (span * share * (1 - share))]
        return cls(mean, spread, np.array(curve if sigmoid else [], np.float32))

    def standardise(self, ratings: Floats) -> Floats:
        return ((ratings - self.mean) / self.spread).astype(np.float32)

    def apply(self, raw: Floats) -> tuple[Floats, Floats]:
        """The standardised ratings, and their slopes."""
        if not len(self.curve):
            return raw, np.ones_like(raw)
        low, span, offset, gain = self.curve.tolist()
        share = expit(offset + gain * raw)
        return low + span * share, span * gain * share * (1 - share)


class RatingFactors(Model):
    """raw(u, i) = [b(i), 1, q(i) + X(i)]·[1, b(u), p(u) + Y(u)].

    Y(u) follows from the history. b(u) and p(u) are fitted to it by ridge regression, through the link.
    """

    prior: BaseRates
    link: Link
    vectors: Floats
    implicit: Floats  # y; no rows where the model has no Y
    penalties: Floats  # of b(u), then of p(u) where the model has one

    def fold_in(self, history: History) -> Profile:
        items, ratings = self.prior.trained_ratings(history)
        rows = self.vectors[items]
        if not rows[:, 2:].any():
            return self.prior.fallback(history)
        user, pulls = np.zeros(rows.shape[1], np.float32), np.zeros_like(rows)
        if len(self.implicit):
            pulls[:, 2:] = self.implicit[items] / np.float32(np.sqrt(len(items)))
            user = pulls.sum(axis=0)
        user[0] = 1
        free = slice(1, 1 + len(self.penalties))
        targets, fixed, fitted = self.link.standardise(ratings), rows @ user, np.zeros(len(self.penalties), np.float32)
        for _ in range(3 if len(self.link.curve) else 1):  # Gauss-Newton
            predicted, slopes = self.link.apply(fixed + rows[:, free] @ fitted)
            design = rows[:, free] * slopes[:, None]
            wanted, normal = targets - predicted + design @ fitted, design.T @ design + np.diag(self.penalties)
            fitted = solve(normal, wanted @ design)
        user[free] += fitted

        def all_pulls() -> Floats:
            added = pulls.copy()
            added[:, free] += solve(normal, design.T * wanted).T
            added[:, 1] = 0  # the user's bias raises every item alike
            return added

        return _Rated(self.vectors, user, items, all_pulls, self.link)


@dataclass
class _Rated(Folded):
    link: Link

    def score(self, items: Ints) -> Scores:
        """An item added since training has the user's bias alone."""
        return Scores(np.where(items < len(self.vectors), super().score(items).values, self.user[1]))

    def predict(self, items: Ints) -> Floats:
        return self.link.mean + self.link.spread * self.link.apply(self.score(items).values)[0]


def _summed(rows: CsrArrays, implicit: Floats) -> Floats:
    """Σ implicit[column] / √n over each row's n entries."""
    counts = np.diff(rows.starts)
    shares = np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts).astype(np.float32)
    return CsrArrays(rows.starts, rows.columns, shares).to_csr(len(implicit)) @ implicit


def _fit(terms: Terms, data: Dataset, params: Params, run: Run) -> Model:
    rated, random, width = rated_rows(data), np.random.default_rng(run.seed), params["factors"]
    link = Link.of(rated.ratings, data.scale, terms.sigmoid)
    by_user = rows_by_user(rated, link.standardise(rated.ratings))
    by_item = transposed(by_user, data.n_items) if terms.item == "X" else by_user
    users, items = np.diff(by_user.starts), np.bincount(rated.items, minlength=data.n_items)
    p, y, q, x = (
        random_factors(random, counts if term in terms.user + terms.item else counts[:0], (width,), _START)
        for term, counts in (("p", users), ("Y", items), ("q", items), ("X", users))
    )
    of_users, of_items = np.zeros(data.n_users, np.float32), np.zeros(data.n_items, np.float32)

    def visit(rows: CsrArrays, *rest: Any) -> None:
        rating_pass(rows.starts, rows.columns, rows.values, random.permutation(len(rows)), *rest)

    # Y is learnt user by user, and X item by item. A model with both takes turns, and holds the other still.
    for rate, penalty in epochs(params, run, q, y, x, of_items):
        settings = link.curve, rate, penalty, rate * np.float32(terms.biased * _BIAS_RATE), np.float32(_BIAS_PENALTY)
        if len(q) or len(y):
            visit(by_user, p, y, q if len(q) else _summed(by_item, x), of_users, of_items, len(q) > 0, *settings)
        if len(x):
            visit(by_item, q, x, p if len(p) else _summed(by_user, y), of_items, of_users, len(p) > 0, *settings)
    vectors = np.column_stack([of_items, np.full_like(of_items, terms.biased), q if len(q) else _summed(by_item, x)])
    penalties = [_USER_BIAS_PENALTY] + [params["user_regularisation"]] * width if len(p) else [_USER_BIAS_PENALTY]
    return RatingFactors(BaseRates.for_rating(data), link, vectors, y, np.array(penalties, np.float32))


def _method(name: str, summary: str, terms: Terms, rate: float, penalty: float, user_penalty: float = 0) -> Method:
    params = (factors_param(32), *descent_params(30, rate, penalty))
    if "p" in terms.user:
        text = "Shrinks the vector that is fitted to a history."
        params += (Param("user_regularisation", float, user_penalty, text, 0.01, 1000),)
    return Method(name, summary, partial(_fit, terms), params)


METHODS = (
    _method(
        "mf",
        "Matrix factorisation without biases: the plainest factor model, to compare the others with.",
        Terms("p", "q", biased=False, sigmoid=False),
        0.04,
        0.12,
        4.0,
    ),
    _method(
        "biased-mf",
        "Matrix factorisation with biases: accurate ratings from a quick fit.",
        Terms("p", "q"),
        0.04,
        0.07,
        10.0,
    ),
    _method(
        "svdpp",
        "SVD++ also learns from which items a user chose to rate: among the most accurate ratings.",
        Terms("pY", "q", sigmoid=False),
        0.02,
        0.03,
        15.0,
    ),
    _method(
        "item-asymmetric",
        "A user is the sum of the items they rated: for many users with short histories.",
        Terms("Y", "q"),
        0.02,
        0.02,
    ),
    _method(
        "user-asymmetric",
        "An item is the sum of the users who rated it: for many items with few ratings each.",
        Terms("p", "X"),
        0.02,
        0.03,
        10.0,
    ),
    _method(
        "combined-asymmetric",
        "Users and items are both sums of each other: for data where the choice to rate says the most.",
        Terms("Y", "X"),
        0.008,
        0.03,
    ),
)
