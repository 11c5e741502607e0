"""The pool: neighbours of the history, trending items, and seldom rated items near the likes in taste space."""

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL
from models.core.parts import Part
from models.features.taste import TasteSpace
from models.methods.cascade.signals.collaborative import ROWS, TRENDING, Crowd
from models.methods.cascade.signals.weighted_history import Interest
from models.numerics.item_table import Table
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.linear_algebra import unit
from models.numerics.sparse import CsrArrays, Graph

NEIGHBOURS = 200
NEAR = 10  # of the seldom rated items, and as many again of those added or edited since training
REACH = 80  # how far down each neighbour list to look
CELL = 200
PROBES = 3


class Sources(Part):
    trending: Ints  # every trained item, best first
    centres: Floats  # of cells in taste space
    cells: CsrArrays  # the items in each that have fewer than three ratings

    def pool(self, crowd: Crowd, taste: TasteSpace, interest: Interest, aim: Floats, eligible: Bools) -> Ints:
        """`aim` is the direction of the user's likes in taste space."""
        graphs, history = (crowd.ease.arrays, crowd.sequence.arrays), (interest.items, interest.weights)
        neighbours = _neighbours(*graphs, *history, eligible, NEIGHBOURS)
        near = _near(self.centres, self.cells.arrays, taste.vectors.arrays, aim, eligible)
        return _merge(neighbours, near, self.trending, eligible, POOL)


def fit_sources(crowd: Crowd, taste: TasteSpace, seed: int) -> Sources:
    """Cells keep the search for near items short in a large catalogue. A few rounds of spherical k-means make them."""
    trending = np.lexsort((-crowd.standing[:, ROWS], -crowd.standing[:, TRENDING])).astype(np.int32)
    items = np.flatnonzero((crowd.standing[:, ROWS] < np.log1p(2.5)) & taste.vectors.trained.any(axis=1))
    vectors = taste.vectors.trained[items]
    centres = vectors[np.random.default_rng(seed).permutation(len(items))[: min(1 + len(items) // CELL, 1000)]]
    cell = np.zeros(len(items), np.int64)
    for _ in range(4 if len(items) else 0):
        cell = np.concatenate([(part @ centres.T).argmax(axis=1) for part in np.array_split(vectors, len(centres))])
        np.add.at(centres, cell, vectors)
        centres = unit(centres)
    sizes, members = np.bincount(cell, minlength=len(centres)), items[np.argsort(cell, kind="stable")]
    return Sources(trending, centres, CsrArrays.join([(sizes, members, np.empty(0, np.float32))]))


@brief_kernel
def _neighbours(ease: Graph, sequence: Graph, history: Ints, weights: Floats, eligible: Bools, most: int) -> Ints:
    """The items with the most votes from both graphs. Recent rows always have a say."""
    votes = np.zeros(len(ease[0]) - 1, np.float32)
    voted, count = np.empty(min(len(votes), 2 * REACH * len(history)) + 1, np.int32), 0
    for (starts, columns, values), view in ((ease, 0), (sequence, 2)):
        for row in range(len(history)):
            weight = weights[row, view] + weights[row, 3]
            if history[row] >= len(votes) or weight < 1e-4:
                continue
            start = starts[history[row]]
            for entry in range(np.uint64(start), np.uint64(min(start + REACH, starts[history[row] + 1]))):
                if values[entry] < 1e-9:
                    break
                item = np.uint32(columns[entry])
                voted[np.uint32(count)] = item
                count += votes[item] == 0
                votes[item] += weight * values[entry]
    return _best(voted[:count], votes[voted[:count]], eligible, most)


@brief_kernel
def _near(centres: Floats, cells: Graph, table: Table, aim: Floats, eligible: Bools) -> Ints:
    (starts, members, _), (vectors, changed, changes) = cells, table
    every = np.arange(len(centres)).astype(np.int32)
    items, count = np.empty(PROBES * 4 * CELL, np.int32), 0
    for cell in _best(every, _cosines(centres, every, aim), np.ones(len(every), np.bool_), PROBES):
        for item in members[starts[cell] : starts[cell + 1]]:
            if count < len(items) and item < len(eligible) and eligible[item]:
                items[count] = item
                count += 1
    seldom_rated = _best(items[:count], _cosines(vectors, items[:count], aim), eligible, NEAR)
    fresh = _best(changed, _cosines(changes, np.arange(len(changed)).astype(np.int32), aim), eligible, NEAR)
    return np.append(seldom_rated, fresh)


@kernel
def _cosines(vectors: Floats, rows: Ints, aim: Floats) -> Floats:
    cosines = np.empty(len(rows), np.float32)
    for at in range(len(rows)):
        total, vector = np.float32(0), vectors[rows[at]]
        for axis in range(len(aim)):
            total += vector[axis] * aim[axis]
        cosines[at] = total
    return cosines


@kernel
def _best(items: Ints, scores: Floats, eligible: Bools, count: int) -> Ints:
    """The `count` eligible items with the highest positive scores, in no order. Bisection finds the cut."""
    scores, low, high = scores.copy(), np.float32(0), np.float32(0)
    for at in range(len(items)):
        if items[at] >= len(eligible) or not eligible[items[at]]:
            scores[at] = 0
        high = max(high, scores[at])
    for _ in range(24):
        cut, above = np.float32((low + high) / 2), 0
        for at in range(len(scores)):
            above += scores[at] > cut
        low, high = (cut, high) if above > count else (low, cut)
        if above == count:
            break
    best, found = np.empty(count + 1, np.int32), 0
    for at in range(len(items)):
        best[found] = items[at]
        found += scores[at] > high
    for at in range(len(items)):  # ties at the cut
        if found < count and low < scores[at] <= high:
            best[found] = items[at]
            found += 1
    return best[:found]


@brief_kernel
def _merge(neighbours: Ints, near: Ints, trending: Ints, eligible: Bools, size: int) -> Ints:
    pool, taken, count = np.empty(size, np.int32), np.zeros(len(eligible), np.bool_), 0
    for source in (neighbours, near, trending):
        for item in source:
            if count == size:
                break
            if item < len(eligible) and eligible[item] and not taken[item]:
                pool[count], taken[item] = item, True
                count += 1
    return pool[:count]
