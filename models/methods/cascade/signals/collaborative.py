"""Collaborative signals: an item's links to the history in two neighbourhood graphs, and statistics of its rows."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.features.trend import decayed_totals
from models.methods.cascade.signals.sequence import fit_sequence, moments
from models.methods.cascade.signals.timeline import Timeline
from models.methods.cascade.signals.weighted_history import ALL, LAST_3, LAST_15, LIKED, VIEWS, WeightedHistory, tried
from models.numerics.ease import ease
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.sparse import CsrArrays, Graph, user_item_matrix

EASE_NEIGHBOURS = 300
TREND_HALF_LIVES = (0.003, 0.015, 0.06, 0.25)
RETURNING_HALF_LIVES = (0.015, 0.06)
ITEM_STATISTICS = (
    "popularity: rows",
    "popularity: likes",
    "age: mean",
    "age: first",
    "age: last",
    "audience: activity",  # the length of its raters' histories
    "audience: stage",  # how far into their histories they rated it
    "audience: period popularity",  # how much they follow what is popular at the time
    *(f"trend: {half_life}" for half_life in TREND_HALF_LIVES),
    *(f"trend: {half_life}, returning" for half_life in RETURNING_HALF_LIVES),  # without users' first visits
)
LOG_ROWS = ITEM_STATISTICS.index("popularity: rows")
TREND = ITEM_STATISTICS.index("trend: 0.06")

SIGNALS = (
    *(f"ease: {view}" for view in VIEWS),
    *(f"sequence: {view}" for view in VIEWS),
    *ITEM_STATISTICS,
    "popularity: gap",  # between the item's popularity and the next signal
    "user: mainstream",  # the mean popularity of the user's recent items
)
N_SIGNALS = len(SIGNALS)
_EASE = SIGNALS.index("ease: all")
_SEQUENCE = SIGNALS.index("sequence: all")
_STATISTICS = SIGNALS.index(ITEM_STATISTICS[0])
_GAP = SIGNALS.index("popularity: gap")
_MAINSTREAM = SIGNALS.index("user: mainstream")


class CollaborativeSignals(Part):
    """The two item-to-item graphs, and each item's statistics."""

    ease: CsrArrays
    sequence: CsrArrays
    item_statistics: Floats  # items × ITEM_STATISTICS

    def signals(self, history: WeightedHistory, items: Ints) -> Floats:
        """Return items × SIGNALS, for distinct trained items."""
        return _signals(
            self.ease.arrays, self.sequence.arrays, self.item_statistics, history.items, history.weights, items
        )


def fit_collaborative(data: Dataset, ease_graph: CsrArrays, timeline: Timeline, ages: Floats) -> CollaborativeSignals:
    """Fit the sequence graph and the item statistics. `ages` holds the age of each row."""
    return CollaborativeSignals(ease_graph, fit_sequence(data), _item_statistics(data, timeline, ages))


def fit_ease(data: Dataset, features: csr_array, penalty: float) -> CsrArrays:
    """Fit EASE's item-to-item weights on what users chose to try, and on the items' features.

    Long histories are scaled down, or a few busy users would set the weights.
    """
    lengths = np.diff(data.starts)[data.users].astype(np.float32)
    mean_length = lengths.mean() if len(data) else 1
    matrix = user_item_matrix(data, tried(data) * (lengths / mean_length) ** -0.25)
    return ease(matrix, penalty, EASE_NEIGHBOURS, side=features * (penalty / 8) ** 0.5)


def _item_statistics(data: Dataset, timeline: Timeline, ages: Floats) -> Floats:
    """Return items × ITEM_STATISTICS."""
    counts = np.bincount(data.items, minlength=data.n_items)
    lengths = np.diff(data.starts)

    def total(values: Floats) -> Floats:
        return np.bincount(data.items, values, data.n_items).astype(float)

    def shrunk_mean(values: Floats) -> Floats:
        overall_mean = values.sum() / max(len(values), 1)
        return (total(values) + 2 * overall_mean) / (counts + 2)

    first_age = np.zeros(data.n_items, np.float32)
    np.maximum.at(first_age, data.items, ages)
    last_age = np.ones(data.n_items, np.float32)
    np.minimum.at(last_age, data.items, ages)

    moment_starts, moment_ends = moments(data)
    earlier_rows = moment_starts - data.starts[data.users]
    # Newcomers catch up on the old favourites, and one large order says little about each item in it.
    returning_likes = data.likes * (earlier_rows > 0) / np.sqrt(moment_ends - moment_starts + 3, dtype=np.float32)
    row_popularity = timeline.period_popularity(data.items, ages)
    user_popularity = np.bincount(data.users, row_popularity, data.n_users) / np.maximum(lengths, 1)

    columns = [
        np.log1p(counts),
        np.log1p(total(data.likes)),
        total(ages) / np.maximum(counts, 1),
        np.log(first_age + 0.01),
        np.log(last_age + 0.001),
        shrunk_mean(np.log(lengths[data.users])),
        shrunk_mean(np.log1p(earlier_rows)),
        shrunk_mean(user_popularity[data.users]),
    ]
    for half_life in TREND_HALF_LIVES:
        columns.append(np.log1p(decayed_totals(data, data.likes, ages, half_life)))
    for half_life in RETURNING_HALF_LIVES:
        columns.append(np.log(decayed_totals(data, returning_likes, ages, half_life) + 0.1))
    return np.column_stack(columns).astype(np.float32)


@brief_kernel
def _signals(ease: Graph, sequence: Graph, statistics: Floats, history: Ints, weights: Floats, items: Ints) -> Floats:
    mainstream = 0.0
    total_weight = 1e-9
    for row in range(len(history)):
        if history[row] < len(statistics):
            mainstream += weights[row, LAST_15] * statistics[history[row], LOG_ROWS]
            total_weight += weights[row, LAST_15]
    mainstream /= total_weight

    # The rows of the signals count from 1, so that 0 can stand for an item that was not asked for.
    signals = np.zeros((len(items) + 1, N_SIGNALS), np.float32)
    row_of_item = np.zeros(len(statistics), np.int32)
    for at in range(len(items)):
        item = np.uint32(items[at])
        row = at + 1
        row_of_item[item] = row
        for column in range(statistics.shape[1]):
            signals[row, _STATISTICS + column] = statistics[item, column]
        signals[row, _GAP] = abs(statistics[item, LOG_ROWS] - mainstream)
        signals[row, _MAINSTREAM] = mainstream
    _add_links(ease, history, weights, row_of_item, _EASE, signals)
    _add_links(sequence, history, weights, row_of_item, _SEQUENCE, signals)
    return signals[1:]


@kernel
def _add_links(graph: Graph, history: Ints, weights: Floats, row_of_item: Ints, first: int, signals: Floats) -> None:
    """Add Σ weight(j, view)·graph[j, i] over the history's items j to each item i's signals, from column `first` on."""
    starts, columns, values = graph
    matches = np.zeros(EASE_NEIGHBOURS + 1, np.uint64)
    for row in range(len(history)):
        source = history[row]
        if source >= len(row_of_item):
            continue
        # Few neighbours are among the items. Finding them first keeps both loops free of branches.
        n_matches = np.uint64(0)
        for entry in range(np.uint64(starts[source]), np.uint64(starts[source + 1])):
            matches[n_matches] = entry
            n_matches += np.uint64(row_of_item[np.uint32(columns[entry])] != 0)
        all_weight = weights[row, ALL]
        liked_weight = weights[row, LIKED]
        last_3_weight = weights[row, LAST_3]
        last_15_weight = weights[row, LAST_15]
        for entry in matches[:n_matches]:
            signal_row = np.uint32(row_of_item[np.uint32(columns[entry])])
            sums = signals[signal_row, first:]
            link = values[entry]
            sums[ALL] += all_weight * link
            sums[LIKED] += liked_weight * link
            sums[LAST_3] += last_3_weight * link
            sums[LAST_15] += last_15_weight * link
