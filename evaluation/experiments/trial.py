"""One method on one batch. `run_trial` is a plain function of its arguments, so any process can run it."""

import logging
import time
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from cascade_errors import MethodError
from evaluation.experiments.splits import Split
from evaluation.metrics import formulas
from evaluation.metrics.formulas import EMPTY
from evaluation.metrics.tally import Tally
from models import registry, training
from models.core.data import Bools, Dataset, Floats, Ints
from models.core.method import Method, Run
from models.core.params import Params
from models.ranking.ordering import recommend

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """What all of an experiment's trials share."""

    data: Dataset
    split: Split
    users: Ints  # those who are scored, ascending
    k: int
    features: csr_array  # items × content features


@dataclass(frozen=True)
class Answers:
    """What a model said. The first two have a value for each test row, and the others a row for each scored user."""

    predicted: Floats  # NaN where there is no prediction
    accepted: Bools | None  # level 1's verdicts
    lists: Ints
    obvious: Bools  # whether popularity would have listed that item too


@dataclass(frozen=True)
class Trial:
    owners: Ints  # for each test row, its user's place among the scored ones
    items: Ints
    ratings: Floats
    liked: Bools
    answers: Answers
    tally: Tally
    fit_seconds: float


def run_trial(setup: Setup, method: Method, params: Params, fold: int) -> Trial | str:
    """The trial, or why it failed."""
    try:
        with threadpool_limits(1):  # sums are then taken in one order, wherever the trial runs
            return _trial(setup, method, params, fold)
    except MethodError as error:
        return str(error)
    except Exception as error:
        log.exception("%s failed in an experiment", method.name)
        return f"{type(error).__name__}: {error}"


def _trial(setup: Setup, method: Method, params: Params, fold: int) -> Trial:
    data, started = setup.data, time.perf_counter()
    cut = setup.split.cut(data, fold)
    train, test = data.select(cut.train), data.select(cut.test & np.isin(data.users, setup.users))
    fitted = training.fit(method, train, params, Run(setup.split.seed))
    seconds = time.perf_counter() - started
    owners, answers = np.searchsorted(setup.users, test.users), _ask(fitted, setup, train, test)
    tally = {**_of_lists(setup, train, test, owners, answers), **_of_ratings(setup, method, test, owners, answers)}
    return Trial(owners, test.items, test.ratings, test.likes > 0, answers, tally, seconds)


def _ask(fitted: training.Fitted, setup: Setup, train: Dataset, test: Dataset) -> Answers:
    """Ask as the service would: a list from the whole unseen catalogue, and a rating for each test item."""
    predicted, accepted, gated = np.full(len(test), np.nan, np.float32), np.ones(len(test), bool), False
    lists = np.full((len(setup.users), setup.k), EMPTY, np.int32)
    obvious, by_popularity = np.zeros(lists.shape, bool), np.argsort(-fitted.popularity, kind="stable")
    for place, user in enumerate(setup.users):
        rows = slice(test.starts[user], test.starts[user + 1])
        if rows.start == rows.stop:
            continue
        history, eligible = train.history(user), np.ones(train.n_items, bool)
        eligible[history.items] = False
        profile = fitted.model.fold_in(history)
        listed = recommend(profile, fitted.popularity, eligible, setup.k).items
        lists[place, : len(listed)] = listed
        popular = by_popularity[: setup.k + len(history)]
        obvious[place] = (lists[place, :, None] == popular[eligible[popular]][: setup.k]).any(axis=1)
        if (ratings := profile.predict(test.items[rows])) is not None:
            predicted[rows] = np.clip(ratings, train.scale.low, train.scale.high)
        if (verdicts := profile.score(test.items[rows]).accepted) is not None:
            accepted[rows], gated = verdicts, True
    return Answers(predicted, accepted if gated else None, lists, obvious)


def _of_lists(setup: Setup, train: Dataset, test: Dataset, owners: Ints, answers: Answers) -> Tally:
    lists, scale = answers.lists, test.scale

    def at_places(values: Floats) -> Floats:
        table = csr_array((values, (owners, test.items)), shape=(len(lists), test.n_items))
        return table[np.arange(len(lists))[:, None], lists].toarray() * (lists != EMPTY)

    neutral = (scale.low + scale.high) / 2
    gains = np.where(np.isnan(test.ratings), test.likes * (scale.high - neutral), test.ratings - neutral).clip(0)
    wanted = np.bincount(owners[test.likes > 0], minlength=len(lists))
    return {
        **formulas.ranking(at_places(test.likes) > 0, wanted, answers.obvious),
        "ranked_score": formulas.ranked_score(at_places(gains), owners, gains),
        "novelty": formulas.novelty(lists, np.bincount(train.items, minlength=train.n_items), train.n_users),
        "diversity": formulas.diversity(lists, setup.features),
    }


def _of_ratings(setup: Setup, method: Method, test: Dataset, owners: Ints, answers: Answers) -> Tally:
    users, liked, predicted, accepted = len(setup.users), test.likes > 0, answers.predicted, answers.accepted
    known, as_like = ~np.isnan(test.ratings + predicted), test.scale.likes(predicted) > 0
    at_threshold = formulas.decisions(owners[known], users, liked[known], as_like[known])
    tally = {f"like_{name}": ratio for name, ratio in at_threshold.items()}
    tally |= formulas.errors(owners, users, test.ratings, predicted)
    if accepted is not None:
        level1 = formulas.decisions(owners, users, liked, accepted)
        tally |= {f"level1_{name}": level1[name] for name in ("precision", "recall", "f1")}
        # The bounds hold where level 1 decides the side of the threshold. In the default method it only orders.
        if method.name != registry.DEFAULT and known.any() and as_like[accepted].all():
            tally |= formulas.error_bounds(owners, users, test.ratings, predicted, accepted, test.scale)
    return tally
