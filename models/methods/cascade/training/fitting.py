"""Train the cascade.

The signals are fitted more than once. The first fits leave out some rows, on which the rankers and the gates then
learn. The last fit, on all the rows, is the one that serves.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from models.core.data import Dataset, History
from models.core.method import Method, Run
from models.core.params import Param, Params
from models.features.demographics import fit_demographics
from models.methods.cascade.gate import Gate
from models.methods.cascade.levels import Levels
from models.methods.cascade.model import Cascade
from models.methods.cascade.question import Question
from models.methods.cascade.rating.mix import fit_mix
from models.methods.cascade.rating.model import RatingModel
from models.methods.cascade.signal_models import SignalFitter, SignalModels
from models.methods.cascade.training.exposure import fit_bonus
from models.methods.cascade.training.folds import ValidationFold, build_folds
from models.methods.cascade.training.gate_fit import fit_gate
from models.methods.cascade.training.lists import CandidateList, candidate_list
from models.methods.cascade.training.ranker_fit import Ensemble, fit_rankers
from models.methods.cascade.training.report import level1_report, validation_report
from models.methods.cascade.weighted_history import svm_likes
from models.numerics.parallel import mapping_with
from models.numerics.svm import fit_boundaries
from models.validation.cases import Case
from models.validation.holdout import SPLITS, check_split
from models.validation.metrics import rmse
from models.validation.splits import choose_split

_SAMPLED_USERS = 300


def fit_cascade(data: Dataset, params: Params, run: Run) -> Cascade:
    """Return the trained cascade, whose report holds its settings and its validation figures."""
    run.progress(0.0, "validating")
    fitter = SignalFitter.of(data, params, run.seed)
    split = params["split"] or choose_split(data)
    check_split(data, split)
    with _in_threads():
        folds = build_folds(data, fitter, split)

    run.progress(0.55, "fitting signals")
    if folds:  # the rankers can use only the signals that they have seen
        fitter = replace(fitter, kinds=folds[0].kinds)
    models = fitter.fit(data)
    if folds and models.kinds != fitter.kinds:  # a newer row can replace the only one that a signal rests on
        with _in_threads():
            folds = build_folds(data, replace(fitter, kinds=models.kinds), split)

    run.progress(0.7, "fitting the rankers")
    lists = [one for fold in folds for one in fold.lists] or _lists_without_hits(data, models)
    by_question = {question: [one for one in lists if one.question == question] for question in Question}
    with _in_threads():
        ensembles = fit_rankers(models.kinds, lists, split == "time", run.seed)
        levels = _fit_levels(by_question, ensembles)
    ratings, rating_error = _with_fitted_mix(models.shared.ratings, folds, data)

    report: dict[str, Any] = {
        "settings": {name: params[name] for name in ("gamma", "nu", "regularisation")},
        "signals": list(models.signals),
        "validation": validation_report(folds[0], levels, ensembles, rating_error) if folds else None,
        "level1": level1_report(by_question[Question.LATER], levels),
        "questions": {
            question.value: {"lists": len(own), **level1_report(own, levels)}
            for question, own in by_question.items()
            if folds and own
        },
    }
    del folds, lists, by_question

    svm_run = run.between(0.85, 1.0)
    svms = fit_boundaries(
        (svm_likes(data, user) for user in range(data.n_users)),
        models.shared.catalogue.taste.vectors.trained,
        params["nu"],
        params["gamma"],
        lambda share: svm_run.progress(share, "fitting each user's SVM"),
    )
    models = replace(models, shared=replace(models.shared, ratings=ratings, svms=svms))
    return Cascade(models, levels, fit_demographics(data, run.seed), report)


@contextmanager
def _in_threads() -> Iterator[None]:
    """Keep jobs that are few and carry much data off the cluster. Their products are too small for BLAS's threads."""
    with mapping_with(None), threadpool_limits(1, "blas"):
        yield


def _fit_levels(by_question: dict[Question, list[CandidateList]], ensembles: dict[Question, Ensemble]) -> Levels:
    """Fit each question's gate to its ranker. One with too few hits gets the gate of the question that it builds on."""
    gates: dict[str, Gate] = {}
    for question, ensemble in ensembles.items():
        own = by_question[question]
        scores = [ensemble.held_out_scores(one) for one in own]
        gates[question.value] = fit_gate(own, scores, otherwise=gates.get(question.builds_on, Gate()))
        if question == Question.LATER:
            bonus = fit_bonus(own, scores)
    return Levels(gates, {question.value: ensemble.mean() for question, ensemble in ensembles.items()}, bonus)


def _lists_without_hits(data: Dataset, models: SignalModels) -> list[CandidateList]:
    """Return lists for data that is too small to hold any out. They show each input's scale, which the prior needs."""
    lists = []
    for user in np.unique(data.users)[:_SAMPLED_USERS]:
        case = Case(data.history(user), History.of(data.scale), repeats=True)
        lists.append(candidate_list(models, user, case, needs_hit=False))
    return list(filter(None, lists))


def _with_fitted_mix(
    model: RatingModel | None, folds: Sequence[ValidationFold], data: Dataset
) -> tuple[RatingModel | None, float | None]:
    """Return the rating model with its terms mixed to suit all the folds, and its RMSE in the first."""
    if model is None or not folds or not folds[0].ratings:
        return model, None
    users, terms, ratings = map(np.concatenate, zip(*(rated for fold in folds for rated in fold.ratings), strict=True))
    model = replace(model, mix=fit_mix(model, data.scale, users, terms, ratings))
    in_first = slice(sum(len(rated.ratings) for rated in folds[0].ratings))
    return model, rmse(model.ratings_from(terms[in_first], data.scale), ratings[in_first])


CASCADE = Method(
    "cascade",
    "Neighbourhoods propose candidates, each user's one-class SVM filters them, and a learned ranker orders them.",
    fit_cascade,
    (
        Param("nu", float, 0.8, "The share of a user's likes that may lie outside the SVM's own boundary.", 0.01, 0.99),
        Param("gamma", float, 2.0, "How narrow the SVM's kernel is in taste space.", 0.01, 16),
        Param("regularisation", float, 200.0, "How far the links between little known items are shrunk.", 1, 1e6),
        Param("split", str, None, "How validation rows are held out.", choices=SPLITS),
    ),
    validates=True,
)
