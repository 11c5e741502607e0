"""Fit the blends, the gates and the rating mix to rehearsals, and report how they did."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from models.cascade.blend import FOLDS, fit_blend
from models.cascade.evidence import SIGNALS, UNRATED_SIGNALS
from models.cascade.gate import fit_gate, gains
from models.cascade.model import Levels
from models.cascade.trials import Attempt, Rehearsal, Trial
from models.data import Floats, Ints
from models.metrics import TOP

UNRATED_PRIOR = {"taste: liked": 0.4, "svm": 0.3, "content: liked": 0.3, "affinity: liked": 0.1, "appeal": 0.1}
PRIOR = {
    **{"ease: all": 0.2, "ease: liked": 0.2, "sequence: last 15": 0.1, "taste: liked": 0.3, "svm": 0.2},
    **{"content: liked": 0.2, "trend: 0.06": 0.2, "popularity: likes": 0.1, "rating": 0.1},
}
UNRATED_BUDGET = 0.0025  # the share of nDCG that items which nobody has picked so far may cost


class Calibration(NamedTuple):
    rated: Levels
    unrated: Levels
    shifts: tuple[float, float]
    gains: Floats  # each user's nDCG, by a blend that did not learn from them
    level1: dict[str, Any]


def calibrate(rehearsals: Sequence[Rehearsal], rounds: Sequence[list[Attempt]], seed: int) -> Calibration:
    """The blend and the gate learn from the rehearsals at every moment, but the figures are of the first alone.

    The levels for unrated items learn from the `rounds`, in each of which other items were hidden.
    """
    unrated, hidden, _ = fit_levels(rounds, UNRATED_SIGNALS, UNRATED_PRIOR, seed)
    rated, trial, scores = fit_levels([each.rated for each in rehearsals], SIGNALS, PRIOR, seed, overlap=1)
    count = len(rehearsals[0].rated)
    trial, scores, other = trial.first(count), scores[:count], Trial.of(rehearsals[0].unrated, len(UNRATED_SIGNALS))

    # A fold's network has its own zero, so its scores are moved to where the whole blend puts them.
    whole = rated.blend.score_lists(trial.lists)
    present = np.isfinite(whole)
    moves = np.subtract(whole, scores, out=np.zeros_like(whole), where=present).sum(axis=1)
    scores += (moves / np.maximum(present.sum(axis=1), 1))[:, None]
    other_scores = unrated.blend.score_lists(other.lists)
    accepted = np.hstack([_verdicts(rated, trial), _verdicts(unrated, other)])
    hits, wanted = np.hstack([trial.lists.hits, other.lists.hits]), trial.lists.wanted

    def quality(shift: float) -> Floats:
        return gains(np.hstack([scores, other_scores + shift]), accepted, hits, wanted)

    # A new item that is among a user's best matches starts at the foot of their top ten.
    foot = np.sort(np.where(present, whole, np.inf), axis=1)[np.arange(count), _foot(present.sum(axis=1))]
    fresh = float(np.median(foot[np.isfinite(foot)])) - _best_match(unrated, hidden) if present.any() else 0.0
    floor = (1 - UNRATED_BUDGET) * quality(-1e3).sum()
    shift = next((s for s in fresh - np.arange(0, 4, 0.5) if quality(s).sum() >= floor), fresh - 4)

    offered = np.isfinite(np.hstack([scores, other_scores]))
    level1 = {
        "candidates_rejected": float((offered & ~accepted).sum() / max(offered.sum(), 1)),
        "later_likes_kept": float(accepted[hits].mean()) if hits.any() else None,
    }
    return Calibration(rated, unrated, (float(shift), fresh), quality(shift), level1)


def fit_levels(
    groups: Sequence[list[Attempt]], names: Sequence[str], prior: dict[str, float], seed: int, overlap: int = 0
) -> tuple[Levels, Trial, Floats]:
    """Also gives all the attempts as a trial, and their scores by networks that did not learn from them.

    The lists of a group share its luck, so they stay in one fold. Groups up to `overlap` apart share rows.
    """
    trial = Trial.of([attempt for group in groups for attempt in group], len(names))
    if len(groups) > 1:
        folds = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    else:
        folds, overlap = np.arange(len(groups[0])) % FOLDS, 0
    blend, scores = fit_blend(trial.lists, names, prior, seed, folds, overlap)
    return Levels(fit_gate(scores, trial.fits, trial.likes, trial.lists.hits, trial.lists.wanted), blend), trial, scores


def _best_match(levels: Levels, trial: Trial) -> float:
    """The typical user's score for the unrated item that beats 98% of the others."""
    scores = levels.blend.score_lists(trial.first(300).lists)
    tops = [np.quantile(row[np.isfinite(row)], 0.98) for row in scores if np.isfinite(row).any()]
    return float(np.median(tops)) if tops else 0.0


def _foot(counts: Ints) -> Ints:
    """Where the last of the top ten stands in ascending order; in a short list, the last of its best quarter."""
    return np.maximum(counts - np.clip(counts // 4, 1, TOP), 0)


def _verdicts(levels: Levels, trial: Trial) -> Any:
    return trial.fits >= np.array([levels.gate.threshold(likes) for likes in trial.likes])[:, None]
