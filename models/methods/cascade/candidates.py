"""Choose the candidates: the history's neighbours, seldom rated or new items near the likes, and trending items."""

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from models.core.data import Bools, Floats, Ints
from models.core.method import POOL
from models.core.parts import Part
from models.features.taste import TasteSpace
from models.methods.cascade.signals.collaborative import LOG_ROWS, TREND, CollaborativeSignals
from models.methods.cascade.signals.weighted_history import ALL, LAST_3, LAST_15, WeightedHistory
from models.numerics.kernels import brief_kernel
from models.numerics.linear_algebra import row_products, unit
from models.numerics.neighbours import first_eligible
from models.numerics.selection import highest_positive
from models.numerics.sparse import CsrArrays, Graph

NEIGHBOURS = 200
NEAR_ITEMS = 10  # of the seldom rated items, and as many again of those added or edited since training
VOTES_PER_ROW = 80  # how far down each history item's list of neighbours to look
CELL_SIZE = 200  # on average
MAX_CELLS = 1000
CELLS_SEARCHED = 3
MAX_ITEMS_SEARCHED = 4 * CELLS_SEARCHED * CELL_SIZE  # many items with equal attributes make one large cell


class CandidateSources(Part):
    """The trending list, and an index of the seldom rated items: those with fewer than three ratings.

    The index divides them into cells in taste space, so that a request searches only the cells nearest the likes.
    """

    trending: Ints  # every trained item, best first
    centres: Floats  # of the cells
    cells: CsrArrays  # the items in each

    def candidates(
        self,
        collaborative: CollaborativeSignals,
        taste: TasteSpace,
        history: WeightedHistory,
        liked_direction: Floats,
        eligible: Bools,
    ) -> Ints:
        """Return up to POOL distinct eligible items. `liked_direction` is that of the user's likes in taste space."""
        voted, votes = _votes(collaborative.ease.arrays, collaborative.sequence.arrays, history.items, history.weights)
        neighbours = _best(voted, votes, eligible, NEIGHBOURS)
        vectors = taste.vectors
        nearby = self._in_nearest_cells(liked_direction, eligible)
        seldom_rated = _best(nearby, row_products(vectors.trained, nearby, liked_direction), eligible, NEAR_ITEMS)
        changed = _best(vectors.changed, vectors.changes @ liked_direction, eligible, NEAR_ITEMS)
        return _first_distinct((neighbours, seldom_rated, changed, self.trending), eligible)

    def _in_nearest_cells(self, direction: Floats, eligible: Bools) -> Ints:
        """Return the eligible items of the cells whose centres are nearest to the direction."""
        nearest = highest_positive(self.centres @ direction, CELLS_SEARCHED)
        members = [self.cells.row(cell)[0] for cell in nearest.tolist()]
        if not members:
            return np.empty(0, np.int32)
        return first_eligible(np.concatenate(members), eligible, MAX_ITEMS_SEARCHED)


def fit_candidate_sources(collaborative: CollaborativeSignals, taste: TasteSpace, seed: int) -> CandidateSources:
    """Sort the items by trend, and cluster the seldom rated ones into cells."""
    log_rows = collaborative.item_statistics[:, LOG_ROWS]
    trend = collaborative.item_statistics[:, TREND]
    trending = np.lexsort((-log_rows, -trend)).astype(np.int32)

    has_vector = taste.vectors.trained.any(axis=1)
    seldom_rated = np.flatnonzero((log_rows < np.log1p(2.5)) & has_vector)
    centres, cell_of_item = _cluster(taste.vectors.trained[seldom_rated], seed)
    sizes = np.bincount(cell_of_item, minlength=len(centres))
    members = seldom_rated[np.argsort(cell_of_item, kind="stable")]
    no_values = np.empty(0, np.float32)
    return CandidateSources(trending, centres, CsrArrays.join([(sizes, members, no_values)]))


def _cluster(vectors: Floats, seed: int) -> tuple[Floats, Ints]:
    """Return the cells' centres at unit length, and each vector's cell."""
    if not len(vectors):
        return vectors, np.empty(0, np.int32)
    n_cells = min(1 + len(vectors) // CELL_SIZE, MAX_CELLS)
    k_means = MiniBatchKMeans(n_cells, init="random", n_init=1, random_state=seed).fit(vectors)
    return unit(k_means.cluster_centers_), k_means.labels_


@brief_kernel
def _best(items: Ints, scores: Floats, eligible: Bools, count: int) -> Ints:
    """Return the `count` eligible items with the highest positive scores, in no order."""
    eligible_scores = np.zeros(len(items), np.float32)
    for at, item in enumerate(items):
        if item < len(eligible) and eligible[item]:
            eligible_scores[at] = scores[at]
    return items[highest_positive(eligible_scores, count)]


@brief_kernel
def _votes(ease: Graph, sequence: Graph, history: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Return the history's neighbours in both graphs, and the weighted sum of the links to each.

    The whole history votes in EASE and the last few rows in the sequence graph. Recent rows have a say in both.
    """
    ease_starts, _, _ = ease
    n_items = len(ease_starts) - 1
    votes = np.zeros(n_items, np.float32)
    voted = np.empty(min(n_items, 2 * VOTES_PER_ROW * len(history)) + 1, np.int32)
    n_voted = 0
    for graph, view in ((ease, ALL), (sequence, LAST_3)):
        starts, columns, values = graph
        for row in range(len(history)):
            source = history[row]
            weight = weights[row, view] + weights[row, LAST_15]
            if source >= n_items or weight < 1e-4:
                continue
            end = min(starts[source] + VOTES_PER_ROW, starts[source + 1])
            for entry in range(np.uint64(starts[source]), np.uint64(end)):
                if values[entry] < 1e-9:  # the links are sorted, strongest first
                    break
                item = np.uint32(columns[entry])
                voted[np.uint32(n_voted)] = item  # kept only if the next line moves past it
                n_voted += votes[item] == 0
                votes[item] += weight * values[entry]
    return voted[:n_voted], votes[voted[:n_voted]]


@brief_kernel
def _first_distinct(sources: tuple[Ints, ...], eligible: Bools) -> Ints:
    """Return the first POOL distinct eligible items of the sources, taken in turn."""
    pool = np.empty(POOL, np.int32)
    taken = np.zeros(len(eligible), np.bool_)
    count = 0
    for source in sources:
        for item in source:
            if count == POOL:
                break
            if item < len(eligible) and eligible[item] and not taken[item]:
                pool[count] = item
                taken[item] = True
                count += 1
    return pool[:count]
