"""Train the cascade.

The signal models are fitted twice. The first fit leaves out some rows, on which the rankers and the gates then learn.
The second fit, on all the rows, is the one that serves.
"""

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
from models.methods.cascade.signals.signal_models import SignalModels, fit_signal_models
from models.methods.cascade.signals.weighted_history import svm_likes
from models.methods.cascade.training.batches import CandidateList
from models.methods.cascade.training.calibration import calibrate
from models.methods.cascade.training.folds import ValidationFold, build_fold, build_unrated_fold, unrated_list
from models.methods.cascade.training.tuning import GAMMAS, PENALTIES, choose_gamma, choose_penalty
from models.methods.cascade.user_context import SimilarityContext
from models.numerics.parallel import mapping_with, parallel_map
from models.numerics.svm import Boundaries, fit_boundaries
from models.validation.cases import Case
from models.validation.holdout import MIN_USERS, SPLITS, make_holdout, summarise
from models.validation.kinds import make_fold
from models.validation.metrics import rmse
from models.validation.rows import Split

VALIDATION_USERS = 3000
EARLIER_FOLDS = 4
EARLIER_STEP = 0.8**0.5  # each has this share of the next one's rows, so their held-out rows overlap by half
UNRATED_FOLDS = 3
EXTRA_ROWS = 2_000_000  # each further fold costs a fit. The earlier folds may read this many rows, as may the unrated.


def fit_cascade(data: Dataset, params: Params, run: Run) -> Cascade:
    """Return the trained cascade, whose report holds the settings chosen and the validation figures."""
    seed = run.seed
    nu = params["nu"]
    gammas = (params["gamma"],) if params["gamma"] else GAMMAS
    penalties = (params["regularisation"],) if params["regularisation"] else PENALTIES

    run.progress(0.0, "encoding attributes")
    content = fit_content(data.item_attributes)
    features = content.encode(data.item_attributes)

    run.progress(0.05, "choosing settings")
    holdout = make_holdout(data, seed, VALIDATION_USERS, params["split"])
    if holdout:
        penalty, ease_graph = choose_penalty(holdout, features, penalties)
        models = fit_signal_models(holdout.train, content, features, ease_graph, seed)
        gamma = choose_gamma(holdout, models.similarity.taste, gammas, seed)
    else:
        penalty = penalties[0]
        models = fit_signal_models(data, content, features, fit_ease(data, features, penalty), seed)
        gamma = gammas[0]

    run.progress(0.25, "validating")
    unfitted_svms = Boundaries.none(nu, gamma)
    by_time = holdout is not None and holdout.split == "time"
    # These jobs are few and carry much data, so they stay here, in threads. Their products are too small for more.
    with mapping_with(None), threadpool_limits(1, "blas"):
        cases = holdout.cases() if holdout else _cases_without_later_rows(data)
        folds = [build_fold(models, unfitted_svms, data.scale, cases)]
        if by_time:
            folds += _earlier_folds(data, content, features, unfitted_svms, penalty, seed)
        unrated_folds = _unrated_folds(data, content, features, unfitted_svms, models, seed)
        calibration = calibrate(folds, unrated_folds, by_time, seed)
    mixed_ratings, rating_error = _fit_rating_mix(models.ratings, folds, data.scale)
    report: dict[str, Any] = {
        "settings": {"gamma": gamma, "nu": nu, "regularisation": penalty},
        "validation": summarise(holdout, calibration.user_ndcg, rating_error) if holdout else None,
        "level1": calibration.level1_report,
    }

    if holdout:
        run.progress(0.6, "fitting signal models")
        del holdout, cases, models, folds, unrated_folds  # or the second fit would need memory beside the first's
        models = fit_signal_models(data, content, features, fit_ease(data, features, penalty), seed)
        if models.ratings and mixed_ratings:
            models = replace(models, ratings=replace(models.ratings, mix=mixed_ratings.mix))

    svm_run = run.between(0.8, 1.0)
    vectors = models.similarity.taste.vectors.trained
    svms = fit_boundaries(
        svm_likes(data), vectors, nu, gamma, lambda share: svm_run.progress(share, "fitting each user's SVM")
    )
    return Cascade(
        signal_models=models,
        svms=svms,
        rated=calibration.rated,
        unrated=calibration.unrated,
        unrated_shift=calibration.unrated_shift,
        demographics=fit_demographics(data, seed),
        scale=data.scale,
        training_report=report,
    )


def _affordable_folds(data: Dataset) -> int:
    return EXTRA_ROWS // max(len(data), 1)


def _earlier_folds(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, penalty: float, seed: int
) -> list[ValidationFold]:
    """Return folds that are split at earlier times. From one time alone, the ranker learns what took off just then."""
    if _affordable_folds(data) < EARLIER_FOLDS:
        return []
    shares = EARLIER_STEP ** np.arange(1, EARLIER_FOLDS + 1)
    jobs = ((data, content, features, svms, penalty, seed, share) for share in shares)
    return list(parallel_map(_earlier_fold, jobs, most=2))


def _earlier_fold(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, penalty: float, seed: int, share: float
) -> ValidationFold:
    """Return the fold that training would have built when only the oldest `share` of the rows had arrived."""
    oldest = make_fold(data, Split("time", share=1 - share)).train
    holdout = make_holdout(oldest, seed, VALIDATION_USERS // 2, "time")
    if holdout is None:
        return ValidationFold()
    ease_graph = fit_ease(holdout.train, features, penalty)
    models = fit_signal_models(holdout.train, content, features, ease_graph, seed)
    return build_fold(models, svms, data.scale, holdout.cases())


def _unrated_folds(
    data: Dataset, content: Content, features: csr_array, svms: Boundaries, models: SignalModels, seed: int
) -> list[list[CandidateList]]:
    """Return the folds for the unrated items' ranker, each of which hides other items."""
    n_folds = min(max(_affordable_folds(data), 1), UNRATED_FOLDS)
    jobs = ((data, content, features, svms, seed, part) for part in range(n_folds))
    folds = list(parallel_map(build_unrated_fold, jobs, most=2))
    n_lists = sum(len(fold) for fold in folds)
    if n_lists >= 3 * MIN_USERS * n_folds:
        return folds

    # That is too few to learn from. Lists without hits leave the ranker at its prior, and show each signal's scale.
    items = np.arange(min(data.n_items, POOL), dtype=np.int32)
    lists = []
    for case in _cases_without_later_rows(data):
        context = SimilarityContext(models.similarity, svms, data.scale, case.history)
        lists.append(unrated_list(context, items, case.wanted))
    return [lists]


def _cases_without_later_rows(data: Dataset) -> list[Case]:
    """Return cases for data that is too small to hold any out. They show each signal's scale, which the prior needs."""
    users = np.unique(data.users)[:POOL]
    return [Case(data.history(user), History.of(data.scale)) for user in users]


def _fit_rating_mix(
    model: RatingModel | None, folds: list[ValidationFold], scale: Scale
) -> tuple[RatingModel | None, float | None]:
    """Return the rating model with its terms mixed to suit all the folds, and its RMSE in the first."""
    if model is None or not folds[0].rating_terms:
        return model, None
    terms = np.concatenate([user_terms for fold in folds for user_terms in fold.rating_terms])
    ratings = np.concatenate([user_ratings for fold in folds for user_ratings in fold.later_ratings])
    model = model.with_fitted_mix(terms, ratings)
    predicted = model.ratings_from(np.concatenate(folds[0].rating_terms), scale)
    return model, rmse(predicted, np.concatenate(folds[0].later_ratings))


CASCADE = Method(
    "cascade",
    "Each user's one-class SVM filters the candidates, and collaborative neighbourhoods rate and rank them.",
    fit_cascade,
    (
        Param("nu", float, 0.8, "The share of a user's likes that may lie outside the SVM's own boundary.", 0.01, 0.99),
        Param("gamma", float, None, "How narrow the SVM's kernel is in taste space.", 0.01, 16),
        Param("regularisation", float, None, "The penalty on EASE's neighbourhood weights.", 1, 1e6),
        Param("split", str, None, "How validation rows are held out.", choices=SPLITS),
    ),
    validates=True,
)
