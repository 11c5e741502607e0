"""Fit the blends, the gates and the rating mix to rehearsals, and report how they did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Floats
from models.methods.cascade.gate import fit_gate, gains
from models.methods.cascade.model import Levels
from models.methods.cascade.ranker import FOLDS, Plan, fit_blend
from models.methods.cascade.signals.signal_models import SIGNALS, UNRATED_SIGNALS
from models.methods.cascade.training.folds import Attempt, Rehearsal, Trial
from models.methods.cascade.unrated_shift import Placement, fit_placement

UNRATED = Plan(
    UNRATED_SIGNALS, {"taste: liked": 0.4, "svm": 0.3, "content: liked": 0.3, "affinity: liked": 0.1, "appeal": 0.1}
)
RATED = Plan(
    SIGNALS,
    {"ease: all": 0.2, "ease: liked": 0.2, "sequence: last 15": 0.1, "taste: liked": 0.3, "svm": 0.2}
    | {"content: liked": 0.2, "trend: 0.06": 0.2, "popularity: likes": 0.1, "rating": 0.1},
)
# Together the blurred signals single out an item, so a network would learn which ones happened to take off.
RATED_BY_TIME = RATED._replace(
    blurred=("appeal", "popularity: rows", "popularity: likes", "age", "audience", "rating"), overlap=1
)


class Calibration(NamedTuple):
    rated: Levels
    unrated: Levels
    placement: Placement
    gains: Floats  # each user's nDCG, by a blend that did not learn from them
    level1: dict[str, Any]


def calibrate(
    rehearsals: Sequence[Rehearsal], rounds: Sequence[list[Attempt]], by_time: bool, seed: int
) -> Calibration:
    """The blend and the gate learn from the rehearsals at every moment, but the figures are of the first alone.

    The levels for unrated items learn from the `rounds`, in each of which other items were hidden.
    """
    unrated, hidden, _ = fit_levels(rounds, UNRATED, seed)
    rated, trial, scores = fit_levels([each.rated for each in rehearsals], RATED_BY_TIME if by_time else RATED, seed)
    other = Trial.of([attempt for each in rehearsals for attempt in each.unrated], len(UNRATED_SIGNALS))

    # A fold's network has its own zero, so its scores are moved to where the whole blend puts them.
    whole = rated.blend.score_lists(trial.lists)
    present = np.isfinite(whole)
    moves = np.subtract(whole, scores, out=np.zeros_like(whole), where=present).sum(axis=1)
    scores += (moves / np.maximum(present.sum(axis=1), 1))[:, None]
    other_scores = unrated.blend.score_lists(other.lists)
    accepted = np.hstack([rated.gate.verdicts(trial.fits, trial.likes), unrated.gate.verdicts(other.fits, other.likes)])
    hits, wanted = np.hstack([trial.lists.hits, other.lists.hits]), trial.lists.wanted

    def quality(placed: Floats) -> Floats:
        return gains(np.hstack([scores, placed]), accepted, hits, wanted)

    placement = fit_placement(whole, other_scores, _best_match(unrated, hidden), lambda placed: quality(placed).sum())
    first = slice(len(rehearsals[0].rated))
    offered, accepted_first = np.isfinite(np.hstack([scores, other_scores])[first]), accepted[first]
    level1 = {
        "candidates_rejected": float((offered & ~accepted_first).sum() / max(offered.sum(), 1)),
        "later_likes_kept": float(accepted_first[hits[first]].mean()) if hits[first].any() else None,
    }
    return Calibration(rated, unrated, placement, quality(placement.place(other_scores))[first], level1)


def fit_levels(groups: Sequence[list[Attempt]], plan: Plan, seed: int) -> tuple[Levels, Trial, Floats]:
    """Also gives all the attempts as a trial, and their scores by networks that did not learn from them.

    The lists of a group share its luck, so they stay in one fold.
    """
    trial = Trial.of([attempt for group in groups for attempt in group], len(plan.names))
    if len(groups) > 1:
        folds = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    else:
        folds, plan = np.arange(len(groups[0])) % FOLDS, plan._replace(overlap=0)
    blend, scores = fit_blend(trial.lists, plan, folds, seed)
    return Levels(fit_gate(scores, trial.fits, trial.likes, trial.lists.hits, trial.lists.wanted), blend), trial, scores


def _best_match(levels: Levels, trial: Trial) -> float:
    """The typical user's score for the unrated item that beats 98% of the others."""
    scores = levels.blend.score_lists(trial.first(300).lists)
    tops = [np.quantile(row[np.isfinite(row)], 0.98) for row in scores if np.isfinite(row).any()]
    return float(np.median(tops)) if tops else 0.0
