"""A trial: fit one method on one batch, and measure it on that batch's test rows.

`run_trial` is a plain function of its arguments, so any process can run it.
"""

import logging
import time
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from cascade_errors import MethodError
from evaluation.metrics import formulas
from evaluation.metrics.formulas import EMPTY
from evaluation.metrics.ratios import Ratios
from models import registry, training
from models.core.data import Bools, Dataset, Floats, Ints
from models.core.method import Method, Run
from models.core.params import Params
from models.ranking.ordering import recommend
from models.validation.cases import Fold
from models.validation.kinds import make_fold
from models.validation.rows import Split

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Setup:
    """What all of an experiment's trials share."""

    data: Dataset
    split: Split
    users: Ints  # those who are scored, ascending
    k: int  # the length of the lists
    features: csr_array  # items × content features


@dataclass(frozen=True)
class ModelOutput:
    """What a model predicted and recommended."""

    # These have a value for each test row.
    predicted: Floats  # NaN where there is no prediction
    accepted: Bools | None  # level 1's verdicts, if the method has one

    # These have a row for each scored user, and a column for each rank.
    lists: Ints
    in_popular_list: Bools  # whether popularity would have listed that item too


@dataclass(frozen=True)
class Trial:
    """A trial's test rows, the model's output for them, and the metrics."""

    row_users: Ints  # for each test row, its user's position in `Setup.users`
    items: Ints
    ratings: Floats
    liked: Bools
    output: ModelOutput
    ratios: Ratios
    fit_seconds: float


def run_trial(setup: Setup, method: Method, params: Params, fold: int) -> Trial | str:
    """Return the trial, or a message that says why it failed."""
    try:
        with threadpool_limits(1):  # sums are then taken in one order, wherever the trial runs
            return _fit_and_measure(setup, method, params, fold)
    except MethodError as error:
        return str(error)
    except Exception as error:
        log.exception("%s failed in an experiment", method.name)
        return f"{type(error).__name__}: {error}"


def _fit_and_measure(setup: Setup, method: Method, params: Params, number: int) -> Trial:
    started = time.perf_counter()
    fold = make_fold(setup.data, setup.split, number)
    train = fold.train
    test = fold.test.select(np.isin(fold.test.users, setup.users))
    fitted = training.fit(method, train, params, Run(setup.split.seed))
    fit_seconds = time.perf_counter() - started

    output = _query(fitted, setup, fold, test)
    row_users = np.searchsorted(setup.users, test.users)
    ratios = {
        **_list_metrics(setup, train, test, row_users, output),
        **_rating_metrics(setup, method, test, row_users, output),
    }
    return Trial(row_users, test.items, test.ratings, test.likes > 0, output, ratios, fit_seconds)


def _query(fitted: training.Fitted, setup: Setup, fold: Fold, test: Dataset) -> ModelOutput:
    """Ask the model as the service would: for a list from all eligible items, and each test item's rating."""
    predicted = np.full(len(test), np.nan, np.float32)
    accepted = np.ones(len(test), bool)
    has_level1 = False
    lists = np.full((len(setup.users), setup.k), EMPTY, np.int32)
    in_popular_list = np.zeros(lists.shape, bool)
    by_popularity = np.argsort(-fitted.popularity, kind="stable")

    for position, user in enumerate(setup.users):
        rows = slice(test.starts[user], test.starts[user + 1])
        test_items = test.items[rows]
        if not len(test_items):
            continue
        case = fold.case(user)
        profile = fitted.model.fold_in(case.history)

        listed = recommend(profile, fitted.popularity, case.eligible(test.n_items), setup.k).items
        lists[position, : len(listed)] = listed
        popular_list = case.first_eligible(by_popularity, setup.k)
        in_popular_list[position] = np.isin(lists[position], popular_list)

        ratings = profile.predict(test_items)
        if ratings is not None:
            predicted[rows] = np.clip(ratings, test.scale.low, test.scale.high)
        verdicts = profile.score(test_items).accepted
        if verdicts is not None:
            accepted[rows] = verdicts
            has_level1 = True
    return ModelOutput(predicted, accepted if has_level1 else None, lists, in_popular_list)


def _list_metrics(setup: Setup, train: Dataset, test: Dataset, row_users: Ints, output: ModelOutput) -> Ratios:
    """Measure the recommended lists."""
    lists = output.lists
    n_users = len(lists)

    def of_listed_items(row_values: Floats) -> Floats:
        """Look up each listed item's value among its user's test rows. It is 0 where there is no such row."""
        table = csr_array((row_values, (row_users, test.items)), shape=(n_users, test.n_items))
        found = table[np.arange(n_users)[:, None], lists].toarray()
        return found * (lists != EMPTY)

    hits = of_listed_items(test.likes) > 0
    n_likes = np.bincount(row_users[test.likes > 0], minlength=n_users)
    gains = _gains(test)
    rating_counts = np.bincount(train.items, minlength=train.n_items)
    return {
        **formulas.ranking(hits, n_likes, output.in_popular_list),
        "ranked_score": formulas.ranked_score(of_listed_items(gains), row_users, gains),
        "novelty": formulas.novelty(lists, rating_counts, train.n_users),
        "diversity": formulas.diversity(lists, setup.features),
    }


def _gains(test: Dataset) -> Floats:
    """Return how far each row is above the middle of the scale. A row without a rating counts by its strength."""
    neutral = (test.scale.low + test.scale.high) / 2
    without_rating = test.likes * (test.scale.high - neutral)
    gains = np.where(np.isnan(test.ratings), without_rating, test.ratings - neutral)
    return gains.clip(0)


def _rating_metrics(setup: Setup, method: Method, test: Dataset, row_users: Ints, output: ModelOutput) -> Ratios:
    """Measure the predicted ratings, and level 1's verdicts."""
    n_users = len(setup.users)
    liked = test.likes > 0
    known = ~np.isnan(test.ratings) & ~np.isnan(output.predicted)
    predicted_like = test.scale.likes(output.predicted) > 0

    at_threshold = formulas.classification(row_users[known], n_users, liked[known], predicted_like[known])
    ratios = {f"like_{name}": ratio for name, ratio in at_threshold.items()}
    ratios |= formulas.errors(row_users, n_users, test.ratings, output.predicted)
    if output.accepted is None:
        return ratios

    level1 = formulas.classification(row_users, n_users, liked, output.accepted)
    ratios |= {f"level1_{name}": level1[name] for name in ("precision", "recall", "f1")}
    # The bounds hold where level 1 decides the side of the threshold. In the default method it only orders.
    level1_decides = method.name != registry.DEFAULT and predicted_like[output.accepted].all()
    if level1_decides and known.any():
        ratios |= formulas.error_bounds(row_users, n_users, test.ratings, output.predicted, output.accepted, test.scale)
    return ratios
