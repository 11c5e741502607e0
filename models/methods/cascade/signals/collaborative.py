"""Signals from what everyone else did: an item's neighbours, and its standing in the crowd."""

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.methods.cascade.signals.sequence import fit_sequence, moments
from models.methods.cascade.signals.timeline import Timeline
from models.methods.cascade.signals.weighted_history import VIEWS, Interest
from models.numerics.ease import ease
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.sparse import CsrArrays, Graph, user_item_matrix

EASE_NEIGHBOURS = 300
TREND_HALF_LIVES = (0.003, 0.015, 0.06, 0.25)
STANDING = (
    *("popularity: rows", "popularity: likes", "age: mean", "age: first", "age: last"),
    *("audience: activity", "audience: stage", "audience: heat"),
    *(f"trend: {half_life}" for half_life in TREND_HALF_LIVES),
    *(f"trend: {half_life}, returning" for half_life in TREND_HALF_LIVES[1:3]),
)
SIGNALS = (
    *(f"{signal}: {view}" for signal in ("ease", "sequence") for view in VIEWS),
    *STANDING,
    *("popularity: gap", "user: mainstream"),
)
ROWS, TRENDING = STANDING.index("popularity: rows"), STANDING.index("trend: 0.06")
WIDTH = len(SIGNALS)


class Crowd(Part):
    ease: CsrArrays
    sequence: CsrArrays
    standing: Floats  # items × STANDING

    def signals(self, interest: Interest, items: Ints) -> Floats:
        """Items × SIGNALS, for distinct trained items."""
        return _signals(self.ease.arrays, self.sequence.arrays, self.standing, interest.items, interest.weights, items)


def fit_crowd(data: Dataset, neighbours: CsrArrays, timeline: Timeline, ages: Floats) -> Crowd:
    counts, lengths = np.bincount(data.items, minlength=data.n_items), np.diff(data.starts)

    def total(values: Floats) -> Floats:
        return np.bincount(data.items, values, data.n_items).astype(float)

    def mean(values: Floats) -> Floats:
        return (total(values) + 2 * values.sum() / max(len(values), 1)) / (counts + 2)

    def trend(weights: Floats, half_life: float) -> Floats:
        return total(weights * np.exp2(np.maximum(-ages / np.float32(half_life), -60)))

    first, last = np.zeros(data.n_items, np.float32), np.ones(data.n_items, np.float32)
    np.maximum.at(first, data.items, ages)
    np.minimum.at(last, data.items, ages)
    opens, closes = moments(data)
    earlier = opens - data.starts[data.users]
    # Newcomers catch up on the old favourites, and one large order says little about each item in it.
    returning = data.likes * (earlier > 0) / np.sqrt(closes - opens + 3, dtype=np.float32)
    heat = np.bincount(data.users, timeline.heat(data.items, ages), data.n_users) / np.maximum(lengths, 1)
    standing = [
        np.log1p(counts),
        np.log1p(total(data.likes)),
        total(ages) / np.maximum(counts, 1),
        np.log(first + 0.01),
        np.log(last + 0.001),
        mean(np.log(lengths[data.users])),
        mean(np.log1p(earlier)),
        mean(heat[data.users]),
        *(np.log1p(trend(data.likes, half_life)) for half_life in TREND_HALF_LIVES),
        *(np.log(trend(returning, half_life) + 0.1) for half_life in TREND_HALF_LIVES[1:3]),
    ]
    return Crowd(neighbours, fit_sequence(data), np.column_stack(standing).astype(np.float32))


def fit_ease(data: Dataset, features: csr_array, penalty: float) -> CsrArrays:
    """On every row, liked or not. Long histories are scaled down, or a few busy users would set the weights."""
    lengths = np.diff(data.starts)[data.users].astype(np.float32)
    weights = (lengths / (lengths.mean() if len(data) else 1)) ** -0.25
    return ease(user_item_matrix(data, weights), penalty, EASE_NEIGHBOURS, side=features * (penalty / 8) ** 0.5)


@brief_kernel
def _signals(ease: Graph, sequence: Graph, standing: Floats, history: Ints, weights: Floats, items: Ints) -> Floats:
    mainstream, total = 0.0, 1e-9
    for row in range(len(history)):
        if history[row] < len(standing):
            mainstream += weights[row, 3] * standing[history[row], ROWS]
            total += weights[row, 3]
    mainstream /= total
    # `places` holds each item's row of the signals. Row 0 takes what belongs to no item.
    signals, places = np.zeros((len(items) + 1, WIDTH), np.float32), np.zeros(len(standing), np.int32)
    for at in range(len(items)):
        item, row = np.uint32(items[at]), at + 1
        places[item] = row
        for column in range(standing.shape[1]):
            signals[row, 8 + column] = standing[item, column]
        signals[row, WIDTH - 2], signals[row, WIDTH - 1] = abs(standing[item, ROWS] - mainstream), mainstream
    _gather(ease, history, weights, places, 0, signals)
    _gather(sequence, history, weights, places, 4, signals)
    return signals[1:]


@kernel
def _gather(graph: Graph, history: Ints, weights: Floats, places: Ints, first: int, signals: Floats) -> None:
    """Add Σ weight(j, view)·graph[j, i] for each placed item i. Finding the hits first keeps the loops branch-free."""
    starts, columns, values = graph
    hits = np.zeros(EASE_NEIGHBOURS + 1, np.uint64)
    for row in range(len(history)):
        if history[row] >= len(places):
            continue
        found = np.uint64(0)
        for entry in range(np.uint64(starts[history[row]]), np.uint64(starts[history[row] + 1])):
            hits[found] = entry
            found += np.uint64(places[np.uint32(columns[entry])] != 0)
        a, b, c, d = weights[row, 0], weights[row, 1], weights[row, 2], weights[row, 3]
        for entry in hits[:found]:
            sums, value = signals[np.uint32(places[np.uint32(columns[entry])]), first:], values[entry]
            sums[0] += a * value
            sums[1] += b * value
            sums[2] += c * value
            sums[3] += d * value
