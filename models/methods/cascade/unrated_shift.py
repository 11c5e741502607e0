"""Put unrated items' scores on the scale of rated items' scores, which come from another ranker."""

from collections.abc import Callable

import numpy as np

from models.core.data import Bools, Floats
from models.core.parts import Part
from models.validation.metrics import TOP

BUDGET = 0.01  # the share of nDCG that showing more unrated items may cost
SLOPES = (1.0, 0.5, 0.25, 0.1)
HANDICAPS = np.arange(0, 4.25, 0.25)  # an item that nobody has picked so far starts no higher than an added one


class UnratedShift(Part):
    """Shifts unrated items' scores, and flattens those that end up in a typical top ten. Their order is kept."""

    cutoff: float = 0.0  # the score of the last item in a typical top ten
    slope: float = 1.0  # above the cutoff
    shift: float = 0.0  # for an item that was there at training, which nobody had picked so far
    added_shift: float = 0.0  # for one that came later

    def apply(self, scores: Floats, added: Bools | bool = False) -> Floats:
        """Return the shifted scores. `added` marks the items that came after training."""
        shifted = scores + np.where(added, np.float32(self.added_shift), np.float32(self.shift))
        flattened = self.cutoff + self.slope * (shifted - self.cutoff)
        return np.minimum(shifted, flattened)


def fit_unrated_shift(
    rated_scores: Floats, unrated_scores: Floats, good_score: float, total_ndcg: Callable[[Floats], float]
) -> UnratedShift:
    """Return the shift that brings the most unrated items into the top tens within the budget.

    The scores have a row for each user, and `total_ndcg` judges the lists, given the shifted unrated scores. An added
    item that scores `good_score` is shifted to the cutoff.
    """
    n_rated = np.isfinite(rated_scores).sum(axis=1)
    if not n_rated.any():
        return UnratedShift()
    descending = -np.sort(-rated_scores, axis=1)
    last_places = np.clip(n_rated // 4, 1, TOP) - 1  # in a short list, the last of its best quarter
    user_cutoffs = descending[np.arange(len(descending)), last_places]
    cutoff = float(np.median(user_cutoffs[n_rated > 0]))
    added_shift = cutoff - good_score

    options = [
        UnratedShift(cutoff, slope, float(added_shift - handicap), added_shift)
        for slope in SLOPES
        for handicap in HANDICAPS
    ]
    totals = np.array([total_ndcg(option.apply(unrated_scores)) for option in options])
    if not totals.any() or not np.isfinite(unrated_scores).any():
        return UnratedShift(cutoff, 1.0, added_shift, added_shift)
    lowest_total = (1 - BUDGET) * totals.max()
    affordable = [option for option, total in zip(options, totals, strict=True) if total >= lowest_total]

    def n_shown(option: UnratedShift) -> int:
        return int(np.count_nonzero(option.apply(unrated_scores) > user_cutoffs[:, None]))

    return max(affordable, key=n_shown)
