"""The figures of the training report. Each list is scored by a network that did not learn from its user."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.core.data import Bools
from models.methods.cascade.levels import Levels
from models.methods.cascade.question import Question
from models.methods.cascade.training.folds import ValidationFold
from models.methods.cascade.training.lists import CandidateList
from models.methods.cascade.training.ranker_fit import Ensemble
from models.validation.holdout import summarise
from models.validation.metrics import TOP, ndcg


def validation_report(
    fold: ValidationFold, levels: Levels, ensembles: dict[Question, Ensemble], rating_error: float | None
) -> dict[str, Any]:
    """Return the figures that every method reports: those of the fold's later likes, where repeats are no hits."""
    gains = np.zeros(len(fold.later))
    for at, (user, candidates) in enumerate(fold.later.items()):
        if candidates:
            case = fold.holdout.case(user)
            scores = ensembles[candidates.question].held_out_scores(candidates)
            ranked = candidates.items[np.lexsort((-scores, ~_accepted(levels, candidates)))]
            shown = ranked[~np.isin(ranked, case.history.items)][:TOP]
            gains[at] = ndcg(np.isin(shown, case.wanted), len(case.wanted))
    return summarise(replace(fold.holdout, users=np.array(list(fold.later))), gains, rating_error)


def level1_report(lists: Sequence[CandidateList], levels: Levels) -> dict[str, float | None]:
    """Return what level 1 does to the lists' candidates, and to those that the user went on to like or to dislike."""
    nothing = [np.zeros(0, bool)]
    accepted = np.concatenate([_accepted(levels, one) for one in lists] or nothing)
    liked = np.concatenate([one.hits for one in lists] or nothing)
    disliked = np.concatenate([one.disliked for one in lists] or nothing)
    return {
        "candidates_rejected": _share(~accepted) or 0.0,
        "later_likes_kept": _share(accepted[liked]),
        "later_dislikes_kept": _share(accepted[disliked]),
    }


def _accepted(levels: Levels, candidates: CandidateList) -> Bools:
    return levels.accepts(candidates.question, candidates.n_likes, candidates.svm_scores, candidates.is_rated)


def _share(marks: Bools) -> float | None:
    return float(marks.mean()) if len(marks) else None
