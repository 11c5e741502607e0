"""Choose the candidates: the history's neighbours, its own items, little known items near its likes, and hits."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import MiniBatchKMeans

from models.core.data import Bools, Floats, Ints
from models.core.parts import Part
from models.features.trend import decayed_totals
from models.methods.cascade.signals.graph import GraphSignal
from models.methods.cascade.signals.signal import TrainingSet
from models.methods.cascade.user_context import UserContext
from models.numerics.kernels import brief_kernel
from models.numerics.linear_algebra import row_products, unit
from models.numerics.neighbours import first_eligible
from models.numerics.selection import highest_positive
from models.numerics.sparse import CsrArrays

POOL = 250  # besides the user's own items
OWN_ITEMS = 100
NEIGHBOURS = 190
NEAR_ITEMS = 10  # of the seldom rated items, and as many again of those added or edited since training
TREND_HALF_LIFE = 0.06
CELL_SIZE = 200  # on average
MAX_CELLS = 1000
CELLS_SEARCHED = 3
MAX_ITEMS_SEARCHED = 4 * CELLS_SEARCHED * CELL_SIZE  # many items with equal attributes make one large cell


class CandidateSources(Part):
    """The catalogue's hits, and an index of the seldom rated items: those with fewer than three users.

    The index divides them into cells in taste space, so that a request searches only the cells nearest the likes.
    """

    trend: Floats  # of each trained item, as a share of the highest
    hits: Ints  # every trained item, by the better of its places in trend and in likes
    centres: Floats  # of the cells
    cells: CsrArrays  # the items in each

    def candidates(self, user: UserContext, graphs: Sequence[GraphSignal], eligible: Bools) -> Ints:
        """Return distinct eligible items: up to OWN_ITEMS of the user's own, and up to POOL more."""
        history = user.weighted
        weights = history.view("all") + history.view("last 15") + history.view("last 3") + history.view("last")
        own = _best(history.items, weights, eligible, OWN_ITEMS)

        votes = np.zeros(len(self.trend), np.float32)
        for graph in graphs:
            graph.add_votes(history.items, weights, votes)
        votes[own[own < len(votes)]] = 0
        voted = np.flatnonzero(votes > 0).astype(np.int32)
        neighbours = _best(voted, votes[voted], eligible, NEIGHBOURS)

        vectors = user.shared.catalogue.taste.vectors
        direction = history.view("liked") @ user.vectors
        nearby = self._in_nearest_cells(direction, eligible)
        seldom_rated = _best(nearby, row_products(vectors.trained, nearby, direction), eligible, NEAR_ITEMS)
        changed = _best(vectors.changed, vectors.changes @ direction, eligible, NEAR_ITEMS)
        return _first_distinct((own, changed, seldom_rated, neighbours, self.hits), eligible, len(own) + POOL)

    def _in_nearest_cells(self, direction: Floats, eligible: Bools) -> Ints:
        """Return the eligible items of the cells whose centres are nearest to the direction."""
        nearest = highest_positive(self.centres @ direction, CELLS_SEARCHED)
        members = [self.cells.row(cell)[0] for cell in nearest.tolist()]
        if not members:
            return np.empty(0, np.int32)
        return first_eligible(np.concatenate(members), eligible, MAX_ITEMS_SEARCHED)


def fit_candidate_sources(training: TrainingSet) -> CandidateSources:
    """Sort the items into hits, and cluster the seldom rated ones into cells."""
    data = training.data
    catalogue = training.shared.catalogue
    likes = np.bincount(data.items, data.likes, data.n_items)
    trend = decayed_totals(data, data.likes, training.ages, TREND_HALF_LIFE)
    places = np.minimum(_places(trend), 2 * _places(likes) + 1)
    hits = np.argsort(places, kind="stable").astype(np.int32)

    vectors = catalogue.taste.vectors.trained
    seldom_rated = np.flatnonzero((catalogue.support(np.arange(data.n_items)) < 3) & vectors.any(axis=1))
    centres, cell_of_item = _cluster(vectors[seldom_rated], training.seed)
    sizes = np.bincount(cell_of_item, minlength=len(centres))
    members = seldom_rated[np.argsort(cell_of_item, kind="stable")]
    cells = CsrArrays.join([(sizes, members, np.empty(0, np.float32))])
    trend_shares = np.log1p(trend) / np.log1p(trend.max(initial=1e-9))
    return CandidateSources(trend_shares.astype(np.float32), hits, centres, cells)


def _places(scores: np.ndarray) -> Ints:
    """Return each item's place, counted from 0, if the highest scores come first."""
    return np.argsort(np.argsort(-scores, kind="stable"))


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
def _first_distinct(sources: tuple[Ints, ...], eligible: Bools, size: int) -> Ints:
    """Return the first `size` distinct eligible items of the sources, taken in turn."""
    pool = np.empty(size, np.int32)
    taken = np.zeros(len(eligible), np.bool_)
    count = 0
    for source in sources:
        for item in source:
            if count == size:
                break
            if item < len(eligible) and eligible[item] and not taken[item]:
                pool[count] = item
                taken[item] = True
                count += 1
    return pool[:count]
