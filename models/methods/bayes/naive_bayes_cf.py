"""`naive-bayes-cf`: the level of a rating is the class, and the user's other ratings are the evidence."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import expectation, expectation_slopes, nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.similarity import Similarity, nearest_rows
from models.numerics.kernels import kernel
from models.numerics.neighbours import neighbour_scores
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import entries, rows_by_user, transposed
from models.ranking.contributions import strongest_contributions

_BLOCK = 512
_USUAL = 10.0  # an item's own levels are mixed with this many ratings at the overall shares


class LevelEvidence(Model):
    """P(r(i) = c | history) ∝ P(r(i) = c)·Π P(r(j) = r(u, j) | r(i) = c), over i's nearest items j that u rated.

    P(r(j) = l | r(i) = c) = (n(j=l, i=c) + s) / (n(j rated, i=c) + s·levels). The prediction is the expectation.
    Less a constant, its log is ln(1 + n(j=l, i=c) / s) − ln(1 + n(j rated, i=c) / (s·levels)): two sparse tables.
    """

    prior: BaseRates
    levels: Floats
    logits: Floats  # levels × items, before any evidence; the last item stands for those added since training
    evidence: CsrArrays  # (j, l) → (c, i), with l = levels for the second table

    def fold_in(self, history: History) -> Profile:
        profile = _Posterior(self, *self.prior.trained_ratings(history))
        return profile if profile.informed else self.prior.fallback(history)


class _Posterior(Profile):
    def __init__(self, model: LevelEvidence, items: Ints, ratings: Floats) -> None:
        self.model, self.sources = model, items
        first = items * (len(model.levels) + 1)
        self.keys = np.concatenate([first + nearest_level(model.levels, ratings), first + len(model.levels)])
        added = neighbour_scores(model.evidence, self.keys, np.ones(len(self.keys)), model.logits.size)
        self.informed = (model.evidence.starts[self.keys + 1] > model.evidence.starts[self.keys]).any()
        self.logits = model.logits + added.reshape(model.logits.shape)

    def candidates(self, eligible: Bools) -> Ints:
        return top(expectation(self.model.levels, self.logits)[:-1], eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        return expectation(self.model.levels, self.logits.take(items, axis=1, mode="clip"))

    def explain(self, items: Ints) -> list[Explanation]:
        """A rating's share is how far its evidence would move the expectation from the item's prior."""
        width = self.logits.shape[1]
        items, found = np.minimum(items, width - 1), entries(self.model.evidence, self.keys)
        slopes = expectation_slopes(self.model.levels, self.model.logits).ravel()
        owners, moves = found.owners % len(self.sources), found.values * slopes[found.columns]
        shares = csr_array((moves, (found.columns % width, owners)), shape=(width, len(self.sources)))
        return strongest_contributions(self.sources, shares[items].toarray())


@kernel
def _co_ratings(
    item_starts: Ints,
    raters: Ints,
    classes: Floats,
    user_starts: Ints,
    items: Ints,
    codes: Floats,
    starts: Ints,
    neighbours: Ints,
    levels: int,
    first: int,
    last: int,
) -> Floats:
    """For each pair (i, j) of these items and their neighbours, n(j=l, i=c) as (levels + 1) × levels."""
    counts = np.zeros((starts[last] - starts[first], levels + 1, levels), np.float32)
    pairs = np.zeros(len(starts) - 1, np.int32)  # one more than each neighbour's place in the counts
    for item in range(first, last):
        for entry in range(starts[item], starts[item + 1]):
            pairs[neighbours[entry]] = entry - starts[first] + 1
        for rating in range(item_starts[item], item_starts[item + 1]):
            user, level = raters[rating], int(classes[rating])
            for other in range(np.uint64(user_starts[user]), np.uint64(user_starts[user + 1])):
                pair = pairs[np.uint32(items[other])]
                if pair:
                    counts[pair - 1, int(codes[other]), level] += 1
                    counts[pair - 1, levels, level] += 1
        for entry in range(starts[item], starts[item + 1]):
            pairs[neighbours[entry]] = 0
    return counts


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated, levels, smoothing = rated_rows(data), rating_levels(data), params["smoothing"]
    count, width, codes = len(levels), data.n_items + 1, nearest_level(levels, rated.ratings)
    by_user = rows_by_user(rated, codes.astype(np.float32))
    by_item = transposed(by_user, data.n_items)
    nearest = nearest_rows(by_item, data.n_users, Similarity("cosine"), params["neighbours"])
    targets = np.repeat(np.arange(data.n_items, dtype=np.int32), np.diff(nearest.starts))
    arrays = by_item.starts, by_item.columns, by_item.values, by_user.starts, by_user.columns, by_user.values
    pieces = []
    for first, last in blocks(data.n_items, _BLOCK):
        run.progress(first / width, "counting")
        counts = _co_ratings(*arrays, nearest.starts, nearest.columns, count, first, last)
        found = np.flatnonzero(counts != 0)
        pair, level, of_target = (at.astype(np.int32) for at in np.unravel_index(found, counts.shape))
        pair, seen = pair + nearest.starts[first], counts.ravel()[found] / smoothing
        logs = np.where(level < count, np.log1p(seen), -np.log1p(seen / count))
        pieces.append((logs, nearest.columns[pair] * (count + 1) + level, of_target * width + targets[pair]))
    logs, keys, columns = map(np.concatenate, zip(*pieces, strict=True))
    evidence = CsrArrays.of(csr_array((logs, (keys, columns)), shape=(data.n_items * (count + 1), count * width)))
    totals = np.bincount(codes * width + rated.items, minlength=count * width).reshape(count, width)
    logits = np.log(totals + _USUAL * (totals.sum(axis=1, keepdims=True) + 0.5) / len(rated)).astype(np.float32)
    return LevelEvidence(BaseRates.for_rating(data), levels, logits, evidence)


NAIVE_BAYES_CF = Method(
    "naive-bayes-cf",
    "Naive Bayes over a user's other ratings: for dense data on a scale of a few levels, such as thumbs up and down.",
    _fit,
    (
        Param("neighbours", int, 30, "How many items, of those most often rated with it, bear on each item.", 1, 50),
        Param("smoothing", float, 2.0, "The count that every pair of levels starts with.", 0.001, 1000),
    ),
)
