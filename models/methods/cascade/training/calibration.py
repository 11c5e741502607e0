"""Fit the rankers, the gates and the unrated items' shift to the validation folds, and report how they did."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Bools, Floats
from models.methods.cascade.gate import fit_gate, gated_ndcg
from models.methods.cascade.model import Levels
from models.methods.cascade.signals.signal_models import RATED_SIGNALS, UNRATED_SIGNALS
from models.methods.cascade.training.batches import CandidateList, RankingBatch
from models.methods.cascade.training.folds import ValidationFold
from models.methods.cascade.training.ranker_fit import RankerSettings, fit_ranker
from models.methods.cascade.unrated_shift import UnratedShift, fit_unrated_shift

USER_FOLDS = 3  # a single validation fold is cut into this many, by user

UNRATED_RANKER = RankerSettings(
    UNRATED_SIGNALS,
    prior={"taste: liked": 0.4, "svm": 0.3, "content: liked": 0.3, "affinity: liked": 0.1, "predicted popularity": 0.1},
)
RATED_RANKER = RankerSettings(
    RATED_SIGNALS,
    prior={
        "ease: all": 0.2,
        "ease: liked": 0.2,
        "sequence: last 15": 0.1,
        "taste: liked": 0.3,
        "svm": 0.2,
        "content: liked": 0.2,
        "trend: 0.06": 0.2,
        "popularity: likes": 0.1,
        "rating": 0.1,
    },
)
# Together the noisy signals single out an item, so a network would learn which ones happened to take off.
RATED_RANKER_BY_TIME = RATED_RANKER._replace(
    noisy=(
        "predicted popularity",
        "content clarity",
        "popularity: rows",
        "popularity: likes",
        "age",
        "audience",
        "rating",
    ),
    fold_overlap=1,
)


class Calibration(NamedTuple):
    """What was fitted to the validation folds, and the figures for the training report."""

    rated: Levels
    unrated: Levels
    unrated_shift: UnratedShift
    user_ndcg: Floats  # each by a network that did not learn from that user
    level1_report: dict[str, Any]


class LevelsFit(NamedTuple):
    """A gate and a ranker, with the lists that they were fitted to."""

    levels: Levels
    batch: RankingBatch
    held_out_scores: Floats  # each list's, by a network that did not learn from it


def calibrate(
    folds: Sequence[ValidationFold], unrated_folds: Sequence[list[CandidateList]], by_time: bool, seed: int
) -> Calibration:
    """Fit the levels for rated items to `folds`, and those for unrated items to `unrated_folds`.

    The figures are of the first fold alone, which is the newest.
    """
    unrated = fit_levels(unrated_folds, UNRATED_RANKER, seed)
    rated = fit_levels([fold.rated for fold in folds], RATED_RANKER_BY_TIME if by_time else RATED_RANKER, seed)

    # From here on a user's whole list counts: the rated candidates, followed by the unrated ones.
    rated_batch = rated.batch
    unrated_batch = RankingBatch.of(list(chain.from_iterable(fold.unrated for fold in folds)), len(UNRATED_SIGNALS))
    final_scores = rated_batch.scores(rated.levels.ranker)
    rated_scores = _aligned(rated.held_out_scores, final_scores)
    unrated_scores = unrated_batch.scores(unrated.levels.ranker)
    rated_accepted = rated.levels.gate.accepts(rated_batch.svm_scores, rated_batch.n_likes)
    unrated_accepted = unrated.levels.gate.accepts(unrated_batch.svm_scores, unrated_batch.n_likes)
    accepted = np.hstack([rated_accepted, unrated_accepted])
    hits = np.hstack([rated_batch.hits, unrated_batch.hits])

    def user_ndcg(shifted_scores: Floats) -> Floats:
        return gated_ndcg(np.hstack([rated_scores, shifted_scores]), accepted, hits, rated_batch.n_later_likes)

    def total_ndcg(shifted_scores: Floats) -> float:
        return user_ndcg(shifted_scores).sum()

    shift = fit_unrated_shift(final_scores, unrated_scores, _good_score(unrated), total_ndcg)

    first_fold = slice(len(folds[0].rated))
    is_candidate = np.isfinite(np.hstack([rated_scores, unrated_scores]))
    level1_report = _level1_report(is_candidate[first_fold], accepted[first_fold], hits[first_fold])
    ndcg = user_ndcg(shift.apply(unrated_scores))[first_fold]
    return Calibration(rated.levels, unrated.levels, shift, ndcg, level1_report)


def fit_levels(folds: Sequence[list[CandidateList]], settings: RankerSettings, seed: int) -> LevelsFit:
    """Fit a ranker to the folds' candidate lists, and then a gate to its held-out scores.

    The lists of one fold share its luck, so they are held out together.
    """
    batch = RankingBatch.of(list(chain.from_iterable(folds)), len(settings.signal_names))
    if len(folds) > 1:
        fold_of_list = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
    else:
        fold_of_list = np.arange(batch.n_lists) % USER_FOLDS
        settings = settings._replace(fold_overlap=0)
    ranker, scores = fit_ranker(batch, settings, fold_of_list, seed)
    gate = fit_gate(scores, batch.svm_scores, batch.n_likes, batch.hits, batch.n_later_likes)
    return LevelsFit(Levels(gate, ranker), batch, scores)


def _aligned(held_out_scores: Floats, final_scores: Floats) -> Floats:
    """Move each list's held-out scores to the mean that the final ranker gives it, as each network has its own zero."""
    is_candidate = np.isfinite(final_scores)
    gaps = np.subtract(final_scores, held_out_scores, out=np.zeros_like(final_scores), where=is_candidate)
    mean_gaps = gaps.sum(axis=1) / np.maximum(is_candidate.sum(axis=1), 1)
    return (held_out_scores + mean_gaps[:, None]).astype(np.float32)


def _good_score(unrated: LevelsFit) -> float:
    """Return the typical user's score for the unrated item that beats 98% of the others."""
    sampled_lists = np.arange(min(unrated.batch.n_lists, 300))
    good_scores = []
    for padded in unrated.batch.scores(unrated.levels.ranker, sampled_lists):
        scores = padded[np.isfinite(padded)]
        if len(scores):
            good_scores.append(np.quantile(scores, 0.98))
    return float(np.median(good_scores)) if good_scores else 0.0


def _level1_report(is_candidate: Bools, accepted: Bools, hits: Bools) -> dict[str, Any]:
    n_rejected = (is_candidate & ~accepted).sum()
    return {
        "candidates_rejected": float(n_rejected / max(is_candidate.sum(), 1)),
        "later_likes_kept": float(accepted[hits].mean()) if hits.any() else None,
    }
