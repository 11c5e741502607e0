"""Where unrated items stand among rated ones. Their blend has a scale of its own."""

from collections.abc import Callable

import numpy as np

from models.core.data import Bools, Floats
from models.core.parts import Part
from models.validation.metrics import TOP

BUDGET = 0.01  # the share of nDCG that showing more unrated items may cost
SLOPES = (1.0, 0.5, 0.25, 0.1)
LIFTS = np.arange(0, -4.25, -0.25)  # an item that nobody has picked so far starts no higher than an added one


class Placement(Part):
    """Shifts an unrated item's score, and flattens it above the foot of a typical top ten. Their order is kept."""

    foot: float = 0.0
    slope: float = 1.0
    shift: float = 0.0  # for an item that was there at training, which nobody had picked so far
    added_shift: float = 0.0  # for one that came later

    def place(self, scores: Floats, added: Bools | bool = False) -> Floats:
        shifted = scores + np.where(added, np.float32(self.added_shift), np.float32(self.shift))
        return np.minimum(shifted, self.foot + self.slope * (shifted - self.foot))


def fit_placement(rated: Floats, unrated: Floats, match: float, quality: Callable[[Floats], float]) -> Placement:
    """The placement that shows the most unrated items within the budget.

    `rated` and `unrated` are scores with a row for each user, and `quality` judges the latter once they are placed.
    An added item with the score `match` starts at the foot of the top ten.
    """
    counts = np.isfinite(rated).sum(axis=1)
    if not counts.any():
        return Placement()
    # In a short list, the foot is the last of its best quarter.
    feet = -np.sort(-rated, axis=1)[np.arange(len(rated)), np.clip(counts // 4, 1, TOP) - 1]
    foot = float(np.median(feet[counts > 0]))
    options = [Placement(foot, slope, float(foot - match + lift), foot - match) for slope in SLOPES for lift in LIFTS]
    totals = np.array([quality(option.place(unrated)) for option in options])
    if not totals.any() or not np.isfinite(unrated).any():
        return Placement(foot, 1.0, foot - match, foot - match)
    affordable = [option for option, total in zip(options, totals, strict=True) if total >= (1 - BUDGET) * totals.max()]
    return max(affordable, key=lambda option: np.count_nonzero(option.place(unrated) > feet[:, None]))
