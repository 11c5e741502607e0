"""Level 1's gate: the SVM score that a candidate needs, set as high as it can be at a cost of 1% of nDCG."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.parts import Part
from models.validation.metrics import TOP, ndcg

BUDGET = 0.01  # the share of nDCG that rejecting candidates may cost
ACCEPT_ALL = -1e9
UNCALIBRATED = float(np.log(0.15))  # the threshold where there is nothing to validate on
USERS_PER_BAND = 200
MAX_BANDS = 4
_REJECTED_SHARES = np.concatenate([[0.0025, 0.005, 0.01], np.arange(0.02, 0.97, 0.03)])  # the ones to try


class Gate(Part):
    """Accepts an item whose SVM score reaches a threshold. Users fall into bands by their number of likes."""

    band_edges: tuple[int, ...] = ()  # the numbers of likes at which the second and later bands start
    thresholds: tuple[float, ...] = (UNCALIBRATED,)  # one for each band

    def threshold(self, n_likes: int) -> float:
        """Return the threshold for a user with this many likes."""
        if not n_likes:
            return ACCEPT_ALL
        return self.thresholds[bisect_right(self.band_edges, n_likes)]

    def accepts(self, svm_scores: Floats, n_likes: Ints) -> Bools:
        """Return which candidates pass. Both arguments have a row for each user."""
        thresholds = np.array([self.threshold(count) for count in n_likes])
        return svm_scores >= thresholds[:, None]


def gated_ndcg(scores: Floats, accepted: Bools, hits: Bools, n_later_likes: Ints) -> Floats:
    """Return each list's nDCG, with the rejected candidates ranked after the accepted ones."""
    sort_keys = np.where(accepted, -scores, 1e4 - scores.astype(np.float64))
    best = np.argpartition(sort_keys, TOP, axis=1)[:, :TOP]
    order = np.take_along_axis(sort_keys, best, axis=1).argsort(axis=1)
    ranked = np.take_along_axis(best, order, axis=1)
    return ndcg(np.take_along_axis(hits, ranked, axis=1), n_later_likes)


def fit_gate(scores: Floats, svm_scores: Floats, n_likes: Ints, hits: Bools, n_later_likes: Ints) -> Gate:
    """Return the gate that rejects the most candidates within the budget. Each argument has a row for each user."""
    has_likes = n_likes > 0
    if not hits[has_likes].any():
        return Gate()
    n_bands = int(np.clip(np.count_nonzero(has_likes) // USERS_PER_BAND, 1, MAX_BANDS))
    quantiles = np.quantile(n_likes[has_likes], np.arange(1, n_bands) / n_bands)
    edges = np.unique(quantiles.astype(int) + 1)
    band_of_user = np.searchsorted(edges, n_likes, side="right")
    curves = []
    for band in range(len(edges) + 1):
        users = has_likes & (band_of_user == band)
        curves.append(_trade_off(scores[users], svm_scores[users], hits[users], n_later_likes[users]))
    ungated = gated_ndcg(scores, np.ones_like(hits), hits, n_later_likes)
    thresholds = _share_budget(curves, BUDGET * ungated.sum())
    return Gate(tuple(edges.tolist()), thresholds)


class _TradeOff(NamedTuple):
    """Ever higher thresholds for one band, with what each gains and costs."""

    thresholds: Floats
    n_rejected: Floats
    ndcg_lost: Floats  # summed over the band's users


def _trade_off(scores: Floats, svm_scores: Floats, hits: Bools, n_later_likes: Ints) -> _TradeOff:
    if not hits.any():
        zeros = np.zeros(1 + len(_REJECTED_SHARES))
        return _TradeOff(np.full_like(zeros, UNCALIBRATED), zeros, zeros)
    of_candidates = svm_scores[np.isfinite(scores)]
    thresholds = np.append(ACCEPT_ALL, np.quantile(of_candidates, _REJECTED_SHARES))
    n_rejected = np.append(0, _REJECTED_SHARES) * len(of_candidates)
    totals = np.array([gated_ndcg(scores, svm_scores >= cut, hits, n_later_likes).sum() for cut in thresholds])
    # A higher threshold that loses less is luck, and counting on it would fit the noise.
    ndcg_lost = np.maximum.accumulate(totals[0] - totals)
    return _TradeOff(thresholds, n_rejected, ndcg_lost)


def _share_budget(curves: list[_TradeOff], budget: float) -> tuple[float, ...]:
    """Return a threshold for each band, such that together they lose no more than the budget.

    Each band maximises n_rejected − price·ndcg_lost. The price is lowered for as long as the budget holds.
    """
    n_rejected = np.array([curve.n_rejected for curve in curves])
    ndcg_lost = np.array([curve.ndcg_lost for curve in curves])
    bands = np.arange(len(curves))
    chosen = np.zeros(len(curves), int)
    prices = n_rejected.max() / max(budget, 1e-9) * np.geomspace(1e4, 1e-2, 120)
    for price in prices:
        choices = (n_rejected - price * ndcg_lost).argmax(axis=1)
        if ndcg_lost[bands, choices].sum() > budget:
            break
        chosen = choices
    return tuple(float(curve.thresholds[choice]) for curve, choice in zip(curves, chosen, strict=True))
