"""Choose the bonus for items that were added after training. On merit alone they would seldom be shown, or rated."""

from collections.abc import Sequence

import numpy as np

from models.core.data import Floats
from models.methods.cascade.training.lists import CandidateList
from models.validation.metrics import TOP, ndcg

BUDGET = 0.02  # the share of nDCG that the bonus may cost while many items are new
BONUSES = np.arange(0, 4.25, 0.25)


def fit_bonus(lists: Sequence[CandidateList], scores: Sequence[Floats]) -> float:
    """Return the highest bonus within the budget, given the lists' held-out scores. It is 0 if no item was added."""
    if not any(one.is_added.any() for one in lists):
        return 0.0
    totals = np.zeros(len(BONUSES))
    for one, ranked in zip(lists, scores, strict=True):
        best = np.argsort(-(ranked + BONUSES[:, None] * one.is_added), axis=1)[:, :TOP]
        totals += ndcg(one.hits[best], one.n_wanted)
    # A higher bonus that is affordable again is luck, and counting on it would fit the noise.
    affordable = np.logical_and.accumulate(totals >= (1 - BUDGET) * totals[0])
    return float(BONUSES[affordable][-1])
