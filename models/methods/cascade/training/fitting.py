"""Train the cascade: rehearse on part of the rows to set the blends and gates, then fit the evidence on them all."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from models.core.data import Dataset, History, Scale
from models.core.method import POOL, Method, Run
from models.core.params import Param, Params
from models.features.content import Content, fit_content
from models.features.demographics import fit_demographics
from models.methods.cascade.model import Cascade
from models.methods.cascade.rating.model import RatingModel
from models.methods.cascade.signals.collaborative import fit_ease
from models.methods.cascade.signals.signal_models import Evidence, Viewpoint, fit_evidence
from models.methods.cascade.training.calibration import calibrate
from models.methods.cascade.training.folds import Attempt, Rehearsal, rehearse, rehearse_unrated, unrated_attempt
from models.methods.cascade.training.tuning import GAMMAS, PENALTIES, choose_gamma, choose_penalty
from models.numerics.parallel import mapping_with, parallel_map
from models.numerics.svm import Boundaries, fit_boundaries
from models.validation.holdout import MIN_USERS, Case, make_holdout, summarise
from models.validation.metrics import rmse
from models.validation.splits import KINDS, hold_out

VALIDATION_USERS = 3000
EARLIER_MOMENTS = 4
EARLIER_STEP = 0.8**0.5  # each moment has this share of the next one's rows, so its future overlaps that one's by half
UNRATED_ROUNDS = 3
EXTRA_ROWS = 2_000_000  # a budget for moments, and another for rounds: each costs a fit


def fit_cascade(data: Dataset, params: Params, run: Run) -> Cascade:
    seed, nu = run.seed, params["nu"]
    gammas = (params["gamma"],) if params["gamma"] else GAMMAS
    penalties = (params["regularisation"],) if params["regularisation"] else PENALTIES

    run.progress(0.0, "reading attributes")
    content = fit_content(data.item_attributes)
    features = content.encode(data.item_attributes)

    run.progress(0.05, "choosing settings")
    holdout = make_holdout(data, seed, VALIDATION_USERS, params["split"])
    if holdout:
        penalty, neighbours = choose_penalty(holdout, features, penalties)
    else:
        penalty, neighbours = penalties[0], fit_ease(data, features, penalties[0])
    evidence = fit_evidence(holdout.train if holdout else data, content, features, neighbours, seed)
    gamma = choose_gamma(holdout, evidence.similarity.taste, gammas, seed) if holdout else gammas[0]

    run.progress(0.25, "validating")
    unfitted, affordable = Boundaries.none(nu, gamma), EXTRA_ROWS // max(len(data), 1)
    by_time = holdout is not None and holdout.split == "time"
    given = data, content, features, unfitted, seed
    # These jobs are few and carry much data, so they stay here, in threads. Their products are too small for more.
    with mapping_with(None), threadpool_limits(1, "blas"):
        rehearsals = [rehearse(evidence, unfitted, data.scale, holdout.cases() if holdout else _without_future(data))]
        if by_time and affordable >= EARLIER_MOMENTS:
            shares = EARLIER_STEP ** np.arange(1, EARLIER_MOMENTS + 1)
            rehearsals += parallel_map(_rehearse_earlier, ((*given, penalty, share) for share in shares), most=2)
        parts = range(min(max(affordable, 1), UNRATED_ROUNDS))
        rounds = list(parallel_map(rehearse_unrated, ((*given, part) for part in parts), most=2))
        if sum(map(len, rounds)) < 3 * MIN_USERS * len(rounds):
            rounds = [_unrated_without_future(data, evidence, unfitted)]
        result = calibrate(rehearsals, rounds, by_time, seed)
    rehearsed, rating_error = _mix_ratings(evidence.ratings, rehearsals, data.scale)
    findings: dict[str, Any] = {
        "settings": {"gamma": gamma, "nu": nu, "regularisation": penalty},
        "validation": holdout and summarise(holdout, result.gains, rating_error),
        "level1": result.level1,
    }

    if holdout:
        run.progress(0.6, "fitting neighbourhoods")
        del holdout, evidence, rehearsals, rounds
        evidence = fit_evidence(data, content, features, fit_ease(data, features, penalty), seed)
        if evidence.ratings and rehearsed:
            evidence = replace(evidence, ratings=replace(evidence.ratings, mix=rehearsed.mix))

    step, vectors = run.between(0.8, 1.0), evidence.similarity.taste.vectors.trained
    svms = fit_boundaries(data, vectors, nu, gamma, lambda share: step.progress(share, "fitting each user's SVM"))
    demographics = fit_demographics(data, seed)
    return Cascade(evidence, svms, result.rated, result.unrated, result.placement, demographics, data.scale, findings)


def _rehearse_earlier(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, seed: int, penalty: float, share: float
) -> Rehearsal:
    """On the oldest share of the rows. From one moment alone, the blend learns which items took off just then."""
    holdout = make_holdout(data.select(~hold_out(data, "time", 1 - share)), seed, VALIDATION_USERS // 2, "time")
    if holdout is None:
        return Rehearsal([], [], [], [])
    evidence = fit_evidence(holdout.train, content, features, fit_ease(holdout.train, features, penalty), seed)
    return rehearse(evidence, svms, data.scale, holdout.cases())


def _mix_ratings(
    model: RatingModel | None, rehearsals: list[Rehearsal], scale: Scale
) -> tuple[RatingModel | None, float | None]:
    """The model with its terms mixed to suit the rehearsals, and its error in the first of them."""
    if model is None or not rehearsals[0].terms:
        return model, None
    terms = np.concatenate([part for each in rehearsals for part in each.terms])
    ratings = np.concatenate([part for each in rehearsals for part in each.ratings])
    model, first = model.mixed_for(terms, ratings), sum(map(len, rehearsals[0].ratings))
    return model, rmse(model.mixed(terms[:first], scale), ratings[:first])


def _without_future(data: Dataset) -> list[Case]:
    """Too little data to hold any out. The pools still show each signal's scale, which the prior blend needs."""
    return [Case(data.history(user), History.of(data.scale)) for user in np.unique(data.users)[:POOL]]


def _unrated_without_future(data: Dataset, evidence: Evidence, svms: Boundaries) -> list[Attempt]:
    """The same for the blend of unrated items, where hiding some gave too few lists to learn from."""
    items = np.arange(min(data.n_items, POOL), dtype=np.int32)
    views = (Viewpoint(evidence.similarity, svms, data.scale, case.history) for case in _without_future(data))
    return [unrated_attempt(view, items, items[:0]) for view in views]


CASCADE = Method(
    "cascade",
    "Each user's one-class SVM filters the candidates, and collaborative neighbourhoods rate and rank them.",
    fit_cascade,
    (
        Param("nu", float, 0.8, "The share of a user's likes that may lie outside the SVM's own boundary.", 0.01, 0.99),
        Param("gamma", float, None, "How narrow the SVM's kernel is in taste space.", 0.01, 16),
        Param("regularisation", float, None, "The penalty on EASE's neighbourhood weights.", 1, 1e6),
        Param("split", str, None, "How validation rows are held out.", choices=KINDS),
    ),
    validates=True,
)
