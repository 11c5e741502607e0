"""Set level 1's thresholds as high as they can be at a cost of 1% of nDCG.

Rejecting a candidate that is no hit can only lift the hits. So a threshold costs at most the gain of the hits under it.
"""

from collections.abc import Sequence

import numpy as np

from models.core.data import Bools, Floats
from models.methods.cascade.gate import N_BANDS, Gate, band_of
from models.methods.cascade.question import Question
from models.methods.cascade.training.lists import CandidateList

BUDGET = 0.01
DEPTH = 50  # the nDCG is that of this many places, so that later pages are protected too
MIN_HITS = 200  # for a threshold of their own; from fewer, one in a hundred cannot be told


def fit_gate(lists: Sequence[CandidateList], scores: Sequence[Floats], otherwise: Gate) -> Gate:
    """Return the strictest gate that holds the budget in each band, given the lists' held-out scores.

    A band with few hits gets the milder of its threshold in `otherwise` and that of all bands together.
    """
    gains = [_gains(one, ranked) for one, ranked in zip(lists, scores, strict=True)]
    hits = [
        (band_of(one.n_likes), one.svm_scores[at], of_list[at])
        for one, of_list in zip(lists, gains, strict=True)
        for at in np.flatnonzero(of_list)
    ]
    if len(hits) < MIN_HITS:
        return otherwise
    bands, svm_scores, hit_gains = np.array(hits).T

    def strictest(counted: Bools | slice) -> float:
        return float(np.quantile(svm_scores[counted], BUDGET, weights=hit_gains[counted], method="inverted_cdf"))

    of_all_bands = strictest(slice(None))
    thresholds = []
    for band in range(N_BANDS):
        own = bands == band
        borrowed = min(of_all_bands, otherwise.thresholds[band])
        thresholds.append(strictest(own) if own.sum() >= MIN_HITS else borrowed)
    return Gate(tuple(thresholds))


def _gains(candidates: CandidateList, scores: Floats) -> Floats:
    """Return what each candidate that this gate judges adds to the list's nDCG."""
    discounts = 1 / np.log2(np.arange(DEPTH) + 2)
    best = np.argsort(-scores)[:DEPTH]
    gains = np.zeros(len(scores))
    gains[best] = discounts[: len(best)] / discounts[: max(candidates.n_wanted, 1)].sum()
    judged = candidates.is_rated | (candidates.question == Question.UNRATED)
    return gains * (candidates.hits & judged & np.isfinite(candidates.svm_scores) & (candidates.n_likes > 0))
