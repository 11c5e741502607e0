"""Every kind of split, on a stream with repeats."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from cascade_errors import MethodError
from models import registry, training
from models.core.events import NO_BASKET, SAME_TIME, Events
from models.core.method import Run
from models.validation.holdout import SPLITS, make_holdout
from models.validation.kinds import KINDS, check_support, make_fold
from models.validation.rows import Split
from tests.support.cases import SCALE
from tests.support.shop import USERS, shop

SHOP = shop()
EVENTS = SHOP.events
HOUR = 3600
with_and_without_repeats = pytest.mark.parametrize("repeats", [False, True])


def log(users, items, times=None, **columns):
    return SHOP.with_events(Events.of(SCALE.like, users, items, times=times, **columns))


def visits(events):
    return set(zip(events.users.tolist(), events.items.tolist(), events.times.tolist(), strict=True))


def columns(data):
    return data.users, data.items, data.ratings, data.likes, data.times, astuple(data.events)


@with_and_without_repeats
@pytest.mark.parametrize("kind", KINDS)
def test_nothing_held_out_shows_in_what_is_learnt_or_known(kind, repeats):
    split = Split(kind, folds=3, repeats=repeats)
    for number in range(3):
        fold = make_fold(SHOP, split, number)
        assert len(fold.test)
        assert visits(fold.train.events) <= visits(fold.known.events)
        assert not visits(fold.test.events) & visits(fold.known.events)

        other_counts = np.where(fold.rows.known, EVENTS.counts, 50 * EVENTS.counts)
        other = make_fold(SHOP.with_events(replace(EVENTS, counts=other_counts)), split, number)
        np.testing.assert_equal(columns(other.train), columns(fold.train))
        np.testing.assert_equal(columns(other.known), columns(fold.known))


@with_and_without_repeats
@pytest.mark.parametrize("kind", KINDS)
def test_what_is_wanted_is_eligible_and_is_an_own_item_only_with_repeats(kind, repeats):
    fold = make_fold(SHOP, Split(kind, folds=2, repeats=repeats), 1)
    n_repeats = 0
    for user in range(USERS):
        case = fold.case(user)
        history = case.history
        eligible = case.eligible(SHOP.n_items)
        left_out = history.items[history.likes == 0] if repeats else history.items
        assert set(np.flatnonzero(~eligible)) == set(left_out)
        assert eligible[case.later.items].all()
        n_repeats += np.isin(case.wanted, history.items).sum()
    assert (n_repeats > 0) == repeats


@pytest.mark.parametrize("kind", ["last", "time", "next-item", "next-basket", "session", "newcomers"])
def test_a_history_is_older_than_what_is_tested(kind):
    for number in range(2):
        fold = make_fold(SHOP, Split(kind, folds=2, repeats=True), number)
        for user in np.unique(fold.test.users):
            case = fold.case(user)
            assert case.history.times.max() <= case.later.events.times.min()


def test_without_repeats_folds_test_every_pair_once_and_whole():
    folds = [make_fold(SHOP, Split("kfold", folds=3), number) for number in range(3)]
    assert sum(len(fold.test) for fold in folds) == len(SHOP)
    assert sum(len(fold.test.events) for fold in folds) == len(EVENTS)


def test_a_pair_that_returns_after_the_split_is_learnt_as_it_was_before():
    data = log(0, [7, 8, 9, 6, 7], times=range(5), strengths=0.5)
    history = make_fold(data, Split("time")).case(0).history
    assert history.items.tolist() == [7, 8, 9, 6]
    assert history.times[0] == 0
    assert history.likes[0] == pytest.approx(0.5, abs=0.01)


def test_the_next_item_is_any_with_the_newest_given_time():
    stamped = NO_BASKET
    data = log(0, [1, 2, 3, 4, 5], [np.nan, 10, 20, 20, 30], baskets=[stamped, *[SAME_TIME] * 3, stamped])
    case = make_fold(data, Split("next-item")).case(0)
    assert case.history.items.tolist() == [1, 2]
    assert case.wanted.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("times", "baskets"),
    [
        pytest.param([10, 10, 20, 20, 30], SAME_TIME, id="by time"),
        pytest.param([10, 11, 20, 21, 30], [1, 1, 2, 2, SAME_TIME], id="by id"),
        pytest.param([10, 11, 20, np.nan, 30], [1, 1, 2, 2, SAME_TIME], id="partly dated"),
    ],
)
def test_the_next_basket_is_held_out_whole_and_a_lone_later_row_is_dropped(times, baskets):
    case = make_fold(log(0, [1, 2, 3, 4, 5], times, baskets=baskets), Split("next-basket")).case(0)
    assert case.history.items.tolist() == [1, 2]
    assert sorted(case.wanted) == [3, 4]


def test_the_start_of_a_session_is_in_the_history_and_not_in_the_fit():
    data = log(0, range(7), [0, 60, HOUR, HOUR + 60, HOUR + 120, HOUR + 180, 3 * HOUR])
    cuts = set()
    for seed in range(20):
        fold = make_fold(data, Split("session", seed=seed))
        case = fold.case(0)
        assert fold.train.items.tolist() == [0, 1]
        assert [*case.history.items, *case.wanted] == [0, 1, 2, 3, 4, 5]
        cuts.add(case.wanted[0])
    assert cuts == {3, 4, 5}


def test_the_sessions_that_are_tested_are_the_newest():
    fold = make_fold(SHOP, Split("session", share=0.25, repeats=True))
    assert np.unique(EVENTS.users[fold.rows.test]).tolist() == list(range(90, USERS))


@pytest.mark.parametrize("data", [SHOP, log(SHOP.users, SHOP.items)], ids=["dated", "undated"])
def test_newcomers_have_one_to_five_likes_and_the_fit_has_none_of_their_rows(data):
    fold = make_fold(data, Split("newcomers", share=0.5))
    newcomers = np.setdiff1d(data.users, fold.train.users)
    assert np.unique(fold.test.users).tolist() == newcomers.tolist()
    assert len(newcomers) == USERS // 2
    histories = [fold.case(user).history for user in newcomers]
    assert {len(history) for history in histories} == {1, 2, 3, 4, 5}
    assert all(history.likes.all() for history in histories)


UNDATED = log(EVENTS.users, EVENTS.items, baskets=EVENTS.baskets)
STAMPED = log(EVENTS.users, EVENTS.items, EVENTS.times, baskets=NO_BASKET)
HOURLY = log(0, [1, 2, 3], [0, HOUR, 2 * HOUR])
EMPTY = log([], [])


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        *[(kind, data) for kind in ("next-item", "next-basket", "session") for data in (UNDATED, STAMPED, EMPTY)],
        ("next-basket", HOURLY),
        ("session", HOURLY),
        ("newcomers", log([0, 0, 1], [1, 1, 2])),
        ("newcomers", EMPTY),
    ],
)
def test_a_split_that_the_data_cannot_support_says_what_it_needs(kind, data):
    with pytest.raises(MethodError, match=f"'{kind}' needs a user who"):
        check_support(data, kind, "split")
    with pytest.raises(MethodError, match=f"params.split: '{kind}' needs"):
        make_holdout(data, seed=0, split=kind)


@pytest.mark.parametrize("split", [name for name in SPLITS if name != "time"])
def test_training_gives_the_fit_all_rows_of_the_users_whom_it_does_not_score(split):
    holdout = make_holdout(SHOP, seed=0, max_users=10, split=split, repeats=True)
    others = ~np.isin(EVENTS.users, holdout.raters)
    assert visits(EVENTS.select(others)) <= visits(holdout.train.events)
    assert all(len(case.history) and len(case.wanted) for case in holdout.cases())


@pytest.mark.parametrize("split", ["next-basket", "newcomers"])
def test_the_default_method_validates_by_the_split_that_it_is_given(split):
    _, report = training.train(registry.find(registry.DEFAULT), SHOP, {"split": split}, Run())
    validation = report["validation"]
    assert validation["split"] == split
    assert validation["ndcg"] > validation["popular_ndcg"]
