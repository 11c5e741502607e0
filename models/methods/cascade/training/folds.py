"""Build validation folds: fit the signals without some rows, and see what each kind of request would have got."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.methods.cascade.signal_models import SignalFitter, SignalModels
from models.methods.cascade.signals.signal import Signal
from models.methods.cascade.training.lists import CandidateList, candidate_list
from models.methods.cascade.user_context import UserContext
from models.numerics.parallel import parallel_map
from models.validation.holdout import Holdout
from models.validation.question_splits import make_questions
from models.validation.questions import Cases

MAX_FOLDS = 5
FOLD_ROWS = 1_600_000  # each fold costs a fit, and together they may read this many rows
# How many lists each kind of case gives, over all folds, at these numbers of rows. More data pays for more.
ROWS = (0, 30_000, 150_000, 720_000)
MAIN_LISTS = (200, 2500, 2500, 12_000)  # later likes, next steps and baskets
OTHER_LISTS = (200, 2500, 2500, 2500)  # picks and new items
CASES_PER_LIST = 3  # at most; a case without a hit among its candidates gives no list


class LaterRatings(NamedTuple):
    """Held-out ratings, with a row for each."""

    users: Ints
    terms: Floats  # what its prediction is mixed from
    ratings: Floats


@dataclass
class ValidationFold:
    """What the validation cases would have got at one split of the rows."""

    holdout: Holdout
    kinds: tuple[type[Signal], ...]  # the signals that it could fit
    ratings: list[LaterRatings]  # of each of its users who gave any
    lists: list[CandidateList] = field(default_factory=list)
    later: dict[int, CandidateList | None] = field(default_factory=dict)  # those of the holdout's own cases, by user


def build_folds(data: Dataset, fitter: SignalFitter, split: str) -> list[ValidationFold]:
    """Return the folds that have enough data to validate on. The first is the newest. All have its signals."""
    n_rows = len(data.events)
    n_folds = int(np.clip(FOLD_ROWS // max(n_rows, 1), 1, MAX_FOLDS))
    many = int(np.interp(n_rows, ROWS, MAIN_LISTS)) // n_folds
    few = int(np.interp(n_rows, ROWS, OTHER_LISTS)) // n_folds
    first = _build_fold(data, fitter, split, 0, many, few)
    if first is None:
        return []
    fitter = replace(fitter, kinds=first.kinds)
    jobs = ((data, fitter, split, number, many, few) for number in range(1, n_folds))
    earlier = parallel_map(_build_fold, jobs, most=2)
    return [first, *(fold for fold in earlier if fold and fold.kinds == first.kinds)]


def _build_fold(
    data: Dataset, fitter: SignalFitter, split: str, number: int, many: int, few: int
) -> ValidationFold | None:
    described = np.diff(fitter.features.indptr) > 0
    questions = make_questions(data, split, number, CASES_PER_LIST * many, described, fitter.seed)
    if questions is None:
        return None
    train = questions.holdout.train
    models = fitter.fit(train.select(~np.isin(train.items, questions.new_items)))
    models = _as_added(models, questions.new_items, data)

    fold = ValidationFold(questions.holdout, models.kinds, list(_later_ratings(models, questions.holdout)))
    for user, case in questions.later_likes():
        candidates = candidate_list(models, user, case)
        fold.later[user] = candidates
        if candidates:
            fold.lists.append(candidates)
        if len(fold.lists) == many:
            break
    fold.lists += _lists(models, questions.next_steps(), many)
    fold.lists += _lists(models, questions.baskets(), many)
    fold.lists += _lists(models, questions.picks(), few)
    fold.lists += _lists(models, questions.among_new_items(), few)
    return fold


def _lists(models: SignalModels, cases: Cases, count: int) -> list[CandidateList]:
    tried = islice(cases, CASES_PER_LIST * count)
    lists = (candidate_list(models, user, case) for user, case in tried)
    return list(islice(filter(None, lists), count))


def _later_ratings(models: SignalModels, holdout: Holdout) -> Iterator[LaterRatings]:
    shared = models.shared
    if shared.ratings is None:
        return
    for user in holdout.raters:
        history, later, *_ = holdout.case(user)
        rated = ~np.isnan(later.ratings)
        profile = UserContext(shared, history).rating_profile
        if profile and rated.any():
            terms = shared.ratings.terms(profile, later.items[rated], shared.catalogue.taste)
            yield LaterRatings(np.full(len(terms), user), terms, later.ratings[rated])


def _as_added(models: SignalModels, items: Ints, data: Dataset) -> SignalModels:
    """Return the models as they would be if these items had been added after the fit."""
    if not len(items):
        return models
    models = models.with_items(items, [data.item_attributes[item] for item in items])
    added = models.shared.catalogue.added.copy()
    added[items] = True
    catalogue = replace(models.shared.catalogue, added=added)
    return replace(models, shared=replace(models.shared, catalogue=catalogue))
