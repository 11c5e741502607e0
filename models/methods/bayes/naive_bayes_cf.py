"""`naive-bayes-cf`: the level of a rating is the class, and the user's other ratings are the evidence."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Explanation, Method, Model, Profile, Run, Scores, top
from models.core.params import Param, Params
from models.core.requirements import rated_rows
from models.features.rating_levels import expectation, expectation_slopes, nearest_level, rating_levels
from models.methods.baselines.base_rates import BaseRates
from models.methods.knn.nearest import nearest_rows
from models.methods.knn.similarity import Similarity
from models.numerics.kernels import kernel
from models.numerics.neighbours import neighbour_scores
from models.numerics.parallel import blocks
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import entries, rows_by_user, transposed
from models.ranking.contributions import strongest_contributions

_BLOCK = 512  # items whose co-ratings are counted at once
_PRIOR_RATINGS = 10.0  # an item's own levels are mixed with this many ratings at the overall shares


class NaiveBayesRatings(Model):
    """Gives each rating level of an item a probability, from the user's ratings of its nearest items.

    P(r(i) = c | history) ∝ P(r(i) = c)·Π P(r(j) = r(u, j) | r(i) = c), over i's nearest items j that u rated.
    P(r(j) = l | r(i) = c) = (n(j=l, i=c) + s) / (n(j rated, i=c) + s·levels). The prediction is the expectation.
    Less a constant, its log is ln(1 + n(j=l, i=c) / s) − ln(1 + n(j rated, i=c) / (s·levels)): two sparse tables.
    """

    base_rates: BaseRates
    levels: Floats
    log_priors: Floats  # levels × items; the last item stands for those added since training
    log_likelihoods: CsrArrays  # rows (j, l) × columns (c, i), with l = levels for the second table

    def fold_in(self, history: History) -> Profile:
        items, ratings = self.base_rates.trained_ratings(history)
        profile = _PosteriorProfile(self, items, ratings)
        return profile if profile.has_evidence else self.base_rates.fallback(history)


class _PosteriorProfile(Profile):
    def __init__(self, model: NaiveBayesRatings, items: Ints, ratings: Floats) -> None:
        self.model = model
        self.sources = items
        # Each rated item reads two rows: that of its level, and that of the second table.
        n_levels = len(model.levels)
        first_rows = items * (n_levels + 1)
        self.rows = np.concatenate([first_rows + nearest_level(model.levels, ratings), first_rows + n_levels])
        table = model.log_likelihoods
        self.has_evidence = (table.starts[self.rows + 1] > table.starts[self.rows]).any()
        evidence = neighbour_scores(table, self.rows, np.ones(len(self.rows)), model.log_priors.size)
        self.logits = model.log_priors + evidence.reshape(model.log_priors.shape)

    def candidates(self, eligible: Bools) -> Ints:
        ratings = expectation(self.model.levels, self.logits)
        return top(ratings[:-1], eligible)

    def score(self, items: Ints) -> Scores:
        return Scores(self.predict(items))

    def predict(self, items: Ints) -> Floats:
        return expectation(self.model.levels, self.logits.take(items, axis=1, mode="clip"))

    def explain(self, items: Ints) -> list[Explanation]:
        """A rating's contribution is how far it would move the expectation from the item's prior."""
        width = self.logits.shape[1]
        evidence = entries(self.model.log_likelihoods, self.rows)
        slopes = expectation_slopes(self.model.levels, self.model.log_priors).ravel()
        moves = evidence.values * slopes[evidence.columns]
        targets = evidence.columns % width
        sources = evidence.owners % len(self.sources)
        contributions = csr_array((moves, (targets, sources)), shape=(width, len(self.sources)))
        asked = np.minimum(items, width - 1)
        return strongest_contributions(self.sources, contributions[asked].toarray())


def _fit(data: Dataset, params: Params, run: Run) -> Model:
    rated = rated_rows(data)
    levels = rating_levels(data)
    row_levels = nearest_level(levels, rated.ratings)
    log_likelihoods = _log_likelihoods(rated, row_levels, len(levels), params, run)
    log_priors = _log_priors(rated, row_levels, len(levels))
    return NaiveBayesRatings(BaseRates.for_rating(data), levels, log_priors, log_likelihoods)


def _log_priors(rated: Dataset, row_levels: Ints, n_levels: int) -> Floats:
    """Return the log of each item's smoothed count of each level, as levels × (items + 1)."""
    width = rated.n_items + 1
    cells = row_levels * width + rated.items
    counts = np.bincount(cells, minlength=n_levels * width).reshape(n_levels, width)
    level_totals = counts.sum(axis=1, keepdims=True) + 0.5
    return np.log(counts + _PRIOR_RATINGS * level_totals / len(rated)).astype(np.float32)


def _log_likelihoods(rated: Dataset, row_levels: Ints, n_levels: int, params: Params, run: Run) -> CsrArrays:
    """Return the two tables that `NaiveBayesRatings` describes, as one sparse matrix."""
    width = rated.n_items + 1
    by_user = rows_by_user(rated, row_levels.astype(np.float32))
    by_item = transposed(by_user, rated.n_items)
    nearest = nearest_rows(by_item, rated.n_users, Similarity("cosine"), params["neighbours"])
    targets = np.repeat(np.arange(rated.n_items, dtype=np.int32), np.diff(nearest.starts))

    logs = []
    rows = []
    columns = []
    for first, last in blocks(rated.n_items, _BLOCK):
        run.progress(first / width, "counting")
        counts = _count_co_ratings(
            by_item.starts,
            by_item.columns,
            by_item.values,
            by_user.starts,
            by_user.columns,
            by_user.values,
            nearest.starts,
            nearest.columns,
            n_levels,
            first,
            last,
        )
        found = np.flatnonzero(counts != 0)
        pairs, neighbour_levels, target_levels = np.array(np.unravel_index(found, counts.shape), np.int32)
        pairs = pairs + nearest.starts[first]
        ratios = counts.ravel()[found] / params["smoothing"]
        in_first_table = neighbour_levels < n_levels
        logs.append(np.where(in_first_table, np.log1p(ratios), -np.log1p(ratios / n_levels)))
        rows.append(nearest.columns[pairs] * (n_levels + 1) + neighbour_levels)
        columns.append(target_levels * width + targets[pairs])

    cells = (np.concatenate(rows), np.concatenate(columns))
    shape = (rated.n_items * (n_levels + 1), n_levels * width)
    return CsrArrays.of(csr_array((np.concatenate(logs), cells), shape=shape))


@kernel
def _count_co_ratings(
    item_starts: Ints,
    raters: Ints,
    rater_levels: Floats,
    user_starts: Ints,
    user_items: Ints,
    user_levels: Floats,
    neighbour_starts: Ints,
    neighbours: Ints,
    n_levels: int,
    first: int,
    last: int,
) -> Floats:
    """Count n(j=l, i=c) for the items i from `first` up to `last` and each of their neighbours j.

    Returns pairs × (levels + 1) × levels. The extra level of j counts all its ratings.
    """
    n_pairs = neighbour_starts[last] - neighbour_starts[first]
    counts = np.zeros((n_pairs, n_levels + 1, n_levels), np.float32)
    pair_numbers = np.zeros(len(neighbour_starts) - 1, np.int32)  # from 1; 0 for an item that is no neighbour
    for item in range(first, last):
        for entry in range(neighbour_starts[item], neighbour_starts[item + 1]):
            pair_numbers[neighbours[entry]] = entry - neighbour_starts[first] + 1
        for rating in range(item_starts[item], item_starts[item + 1]):
            user = raters[rating]
            level = int(rater_levels[rating])
            for other in range(np.uint64(user_starts[user]), np.uint64(user_starts[user + 1])):
                pair = pair_numbers[np.uint32(user_items[other])]
                if pair:
                    counts[pair - 1, int(user_levels[other]), level] += 1
                    counts[pair - 1, n_levels, level] += 1
        for entry in range(neighbour_starts[item], neighbour_starts[item + 1]):
            pair_numbers[neighbours[entry]] = 0
    return counts


NAIVE_BAYES_CF = Method(
    "naive-bayes-cf",
    "Naive Bayes over a user's other ratings: for dense data on a scale of a few levels, such as thumbs up and down.",
    _fit,
    (
        Param("neighbours", int, 30, "How many items, of those most often rated with it, bear on each item.", 1, 50),
        Param("smoothing", float, 2.0, "The count that every pair of levels starts with.", 0.001, 1000),
    ),
)
