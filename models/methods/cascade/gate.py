"""Level 1's threshold: as tight as it can be while costing at most 1% of nDCG."""

from bisect import bisect_right

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.parts import Part
from models.validation.metrics import TOP, ndcg

BUDGET = 0.01
OPEN = -1e9
UNCALIBRATED = float(np.log(0.15))
USERS_PER_BAND = 200
MAX_BANDS = 4
_SHARES = np.concatenate([[0.0025, 0.005, 0.01], np.arange(0.02, 0.97, 0.03)])


class Gate(Part):
    """Accepts an item whose SVM fit reaches the threshold. Histories are banded by their number of likes."""

    edges: tuple[int, ...] = ()
    thresholds: tuple[float, ...] = (UNCALIBRATED,)

    def threshold(self, likes: int) -> float:
        return self.thresholds[bisect_right(self.edges, likes)] if likes else OPEN

    def verdicts(self, fits: Floats, likes: Ints) -> Bools:
        """`fits` has a row for each user."""
        return fits >= np.array([self.threshold(count) for count in likes])[:, None]


def gains(scores: Floats, accepted: Bools, hits: Bools, wanted: Ints) -> Floats:
    """Each list's nDCG, with the rejected candidates after the accepted ones."""
    keys = np.where(accepted, -scores, 1e4 - scores.astype(np.float64))
    best = np.argpartition(keys, TOP, axis=1)[:, :TOP]
    best = np.take_along_axis(best, np.take_along_axis(keys, best, 1).argsort(axis=1), 1)
    return ndcg(np.take_along_axis(hits, best, 1), wanted)


def fit_gate(scores: Floats, fits: Floats, likes: Ints, hits: Bools, wanted: Ints) -> Gate:
    """Each argument has a row for each validation user."""
    if not hits[likes > 0].any():
        return Gate()
    count = min(max(int(np.count_nonzero(likes)) // USERS_PER_BAND, 1), MAX_BANDS)
    edges = np.unique(np.quantile(likes[likes > 0], np.arange(1, count) / count).astype(int) + 1)
    bands = [(likes > 0) & (np.searchsorted(edges, likes, side="right") == band) for band in range(len(edges) + 1)]
    ladders = [_ladder(scores[band], fits[band], hits[band], wanted[band]) for band in bands]
    thresholds, rejected, lost = np.stack(ladders, axis=1)  # each is bands × rungs
    budget = BUDGET * gains(scores, np.ones_like(hits), hits, wanted).sum()
    # The bands share the budget. Lower the price of a loss until the rungs that are worth it would exceed the budget.
    rows, chosen = np.arange(len(bands)), np.zeros(len(bands), int)
    for price in rejected.max() / max(budget, 1e-9) * np.geomspace(1e4, 1e-2, 120):
        rungs = (rejected - price * lost).argmax(axis=1)
        if lost[rows, rungs].sum() > budget:
            break
        chosen = rungs
    return Gate(tuple(edges.tolist()), tuple(thresholds[rows, chosen].tolist()))


def _ladder(scores: Floats, fits: Floats, hits: Bools, wanted: Ints) -> Floats:
    """Ever tighter thresholds, with the candidates that each rejects and the sum of nDCG that it loses."""
    offered = fits[np.isfinite(scores)]
    if not hits.any():
        return np.repeat([[UNCALIBRATED], [0], [0]], 1 + len(_SHARES), axis=1)
    thresholds = np.append(OPEN, np.quantile(offered, _SHARES))
    kept = np.array([gains(scores, fits >= threshold, hits, wanted).sum() for threshold in thresholds])
    # A tighter threshold that loses less is luck, and counting on it would fit the noise.
    return np.array([thresholds, np.append(0, _SHARES) * len(offered), np.maximum.accumulate(kept[0] - kept)])
