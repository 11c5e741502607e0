"""Level 2's predicted rating: Bayesian factors, corrected by the user's errors on recent and on similar items."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Attributes, Dataset, Floats, History, Ints, Scale
from models.core.parts import Part
from models.features.taste import RANK, TasteSpace
from models.methods.baselines.biases import fit_biases
from models.methods.cascade.rating.factors import SIZE, Prior, factorise, user_posterior
from models.methods.cascade.signals.weighted_history import MAX_ROWS, decay
from models.numerics.item_table import ItemTable, Table, take
from models.numerics.kernels import brief_kernel
from models.numerics.linear_algebra import ridge

# What a predicted rating is a mix of, and each term's weight before any rehearsal.
TERMS = {
    "the user's bias": 1.0,
    "mean error over the last 2 ratings": 0.15,
    "mean error over the last 15": 0.15,
    "mean error on loosely similar items": 0.1,
    "mean error on closely similar items": 0.2,
    "the item's bias": 1.0,
    "product of the other factors": 1.0,
    "constant": 0.0,
    "log of the item's ratings": 0.0,
    "whether it has none": 0.0,
    "the item's bias times how widely the user rates": 0.0,
    "mean size of the user's errors": 0.0,
}
PRIOR_MIX = tuple(TERMS.values())
COUNT = 2 * SIZE  # a column of the items' table


class Rater(NamedTuple):
    """One user, folded in."""

    vector: Floats
    errors: Floats  # on the newest ratings
    places: Floats  # those items in taste space
    habits: Floats  # two recent mean errors, the spread of the ratings, and the mean size of the errors


class RatingModel(Part):
    """rating = mean + spread·(mix·terms). The factors work on ratings in those units."""

    mean: float
    spread: float
    items: ItemTable  # factors' means and variances, and the log of 1 + the number of ratings
    item_prior: Prior
    user_prior: Prior
    noise: float
    content_bias: Floats  # from features to an item's bias
    mix: Floats

    def with_items(self, items: Ints, attributes: Sequence[Attributes], taste: TasteSpace) -> "RatingModel":
        """Added items start at their prior. Trained ones keep what their ratings said."""
        added = np.flatnonzero(items >= len(self.items.trained))
        means = _item_side(taste.take(items[added]), np.zeros(len(added))) @ self.item_prior.regression
        means[:, 0] += taste.content.encode([attributes[at] for at in added.tolist()]) @ self.content_bias
        rows = np.hstack([means, np.broadcast_to(self.item_prior.variances, means.shape), np.zeros((len(added), 1))])
        return replace(self, items=self.items.with_rows(items[added], rows))

    def fold_in(self, history: History, vectors: Floats) -> Rater:
        """`vectors` place the history's newest MAX_ROWS items in taste space."""
        given, prior = (history.items, history.ratings, history.times, vectors, self.mean, self.spread), self.user_prior
        return Rater(*_fold_in(self.items.arrays, *given, prior.regression, prior.variances, self.noise))

    def estimates(self, rater: Rater, items: Ints) -> Floats:
        """The factors' plain product, as a column, for trained items."""
        return _products(self.items.trained, items, rater.vector)

    def terms(self, rater: Rater, items: Ints, taste: TasteSpace) -> Floats:
        return _terms(*rater, self.items.arrays, taste.vectors.arrays, np.ascontiguousarray(items, np.int32))

    def predict(self, rater: Rater, items: Ints, taste: TasteSpace, scale: Scale) -> Floats:
        return self.mixed(self.terms(rater, items, taste), scale)

    def mixed(self, terms: Floats, scale: Scale) -> Floats:
        return _mixed(terms, self.mix, self.mean, self.spread, scale.low, scale.high)

    def mixed_for(self, terms: Floats, ratings: Floats) -> "RatingModel":
        """With the mix that best predicts these later ratings, shrunk toward the prior one."""
        errors = (ratings - self.mean) / self.spread - terms @ PRIOR_MIX
        change = np.linalg.solve(terms.T @ terms + 20 * np.eye(len(PRIOR_MIX)), terms.T @ errors)
        return replace(self, mix=(PRIOR_MIX + change).astype(np.float32))


def fit_ratings(data: Dataset, taste: TasteSpace, features: csr_array) -> RatingModel | None:
    if not data.has_ratings:
        return None
    vectors, rated = taste.vectors.trained, data.select(~np.isnan(data.ratings))
    biases, residuals = fit_biases(rated, sweeps=3)
    spread = max(float(rated.ratings.std(dtype=np.float64)), (data.scale.high - data.scale.low) / 20, 1e-9)
    counts = np.bincount(rated.items, minlength=data.n_items)
    plain_bias = (biases.items + np.bincount(rated.items, residuals, data.n_items) / np.maximum(counts, 1)) / spread
    content_bias = ridge(features, plain_bias[:, None], counts / (counts + 4), penalty=10.0)[:, 0]
    offsets = features @ content_bias
    values = (rated.ratings - biases.mean) / spread - offsets[rated.items]
    shape, lengths = (data.n_users, data.n_items), np.diff(data.starts)
    chosen = csr_array((np.ones(len(data), np.float32), data.items, data.starts), shape=shape) @ vectors
    user_side = np.column_stack([chosen / (lengths + 2)[:, None], np.log1p(lengths) / 4, np.ones(len(lengths))])
    result = factorise(
        csr_array((values, rated.items, rated.starts), shape=shape),
        user_side.astype(np.float32),
        _item_side(vectors, counts),
        start=0.3 * vectors,
        sweeps=int(np.clip(12e6 // len(rated), 6, 15)),  # more data needs fewer
    )
    result.items[:, 0] += offsets
    items = ItemTable.of(np.column_stack([result.items, np.log1p(counts, dtype=np.float32)]))
    return RatingModel(biases.mean, spread, items, *result[1:], content_bias, np.array(PRIOR_MIX, np.float32))


def _item_side(vectors: Floats, counts: Ints | Floats) -> Floats:
    """Scaled down, the vectors are regularised harder: an item's own few likes helped to place it."""
    return np.column_stack([0.05 * vectors, np.log1p(counts) / 4, np.ones(len(vectors))]).astype(np.float32)


@brief_kernel
def _products(rows: Floats, items: Ints, vector: Floats) -> Floats:
    products = np.zeros((len(items), 1), np.float32)
    for at in range(len(items)):
        total = np.float32(0)
        for a in range(SIZE):
            total += rows[np.uint32(items[at]), a] * vector[a]
        products[at, 0] = total
    return products


@brief_kernel
def _fold_in(
    table: Table,
    history: Ints,
    ratings: Floats,
    times: Floats,
    vectors: Floats,
    centre: float,
    spread: float,
    regression: Floats,
    variances: Floats,
    noise: float,
) -> tuple[Floats, Floats, Floats, Floats]:
    items, side, mean = take(table, history), np.zeros(RANK + 2, np.float32), np.zeros(SIZE, np.float32)
    for row in range(len(vectors)):
        for axis in range(RANK):
            side[axis] += vectors[row, axis] * np.float32(1 / (len(vectors) + 2))
    side[RANK], side[RANK + 1] = np.log1p(len(items)) / 4, 1
    for feature in range(len(side)):
        for a in range(SIZE):
            mean[a] += side[feature] * regression[feature, a]
    rows, values, count = np.empty(len(items), np.int32), np.empty(len(items), np.float32), 0
    for row in range(len(items)):
        items[row, 1] = 1  # an unknown item comes as zeros
        rows[count], values[count] = row, (ratings[row] - centre) / spread
        count += ratings[row] == ratings[row]
    vector = user_posterior(items, rows[:count], values[:count], mean, variances, noise)[0]

    skipped = max(len(items) - MAX_ROWS, 0)
    errors, places, kept = np.empty(count, np.float32), np.empty((len(vectors), RANK), np.float32), 0
    moments = np.empty(count)
    for at in range(count):
        if rows[at] >= skipped:
            errors[kept], moments[kept] = values[at], times[rows[at]]
            for a in range(SIZE):
                errors[kept] -= vector[a] * items[rows[at], a]
            for axis in range(RANK):
                places[kept, axis] = vectors[rows[at] - skipped, axis]
            kept += 1
    habits = np.zeros(4, np.float32)
    for mood, half_life in enumerate((2.0, 15.0)):
        weights, total = decay(moments[:kept], half_life), 1.0
        for at in range(kept):
            habits[mood] += weights[at] * errors[at]
            total += weights[at]
        habits[mood] /= total
    habits[2] = (np.std(values[:count]) - 0.8) * count / (count + 2) if count else 0
    habits[3] = (np.abs(errors[:kept]).sum() + 1) / (kept + 2) - 0.5
    return vector, errors[:kept], places[:kept], habits


@brief_kernel
def _terms(
    vector: Floats, errors: Floats, places: Floats, habits: Floats, table: Table, taste: Table, wanted: Ints
) -> Floats:
    items, vectors = take(table, wanted), take(taste, wanted)
    terms = np.zeros((len(items), len(PRIOR_MIX)), np.float32)
    for item in range(len(items)):
        terms[item, 0], terms[item, 5], terms[item, 7] = vector[1], items[item, 0], 1
        for a in range(2, SIZE):
            terms[item, 6] += vector[a] * items[item, a]
        loose, close, loose_total, close_total = 0.0, 0.0, 1.0, 0.3
        for row in range(len(errors)):
            cosine = np.float32(0)
            for axis in range(RANK):
                cosine += places[row, axis] * vectors[item, axis]
            weight = max(cosine.item(), 0.0) ** 2
            loose, loose_total = loose + weight * errors[row], loose_total + weight
            close, close_total = close + weight**4 * errors[row], close_total + weight**4
        terms[item, 1], terms[item, 2] = habits[0], habits[1]
        terms[item, 3], terms[item, 4] = loose / loose_total, close / close_total
        terms[item, 8], terms[item, 9] = items[item, COUNT], items[item, COUNT] == 0
        terms[item, 10], terms[item, 11] = habits[2] * items[item, 0], habits[3]
    return terms


@brief_kernel
def _mixed(terms: Floats, mix: Floats, mean: float, spread: float, low: float, high: float) -> Floats:
    ratings = np.empty(len(terms))
    for item in range(len(terms)):
        total = 0.0
        for term in range(len(mix)):
            total += terms[item, term] * mix[term]
        ratings[item] = min(max(mean + spread * total, low), high)
    return ratings
