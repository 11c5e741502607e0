"""One trained version answers every kind of request. Each data set here has the answer planted in it."""

from dataclasses import replace

import numpy as np
import pytest

from models.core.data import Dataset, History, Scale
from models.core.events import NO_BASKET, Events
from models.core.parts import to_plain
from models.methods.cascade.gate import N_BANDS, Gate
from models.methods.cascade.question import Question, question_of
from models.ranking.ordering import rank, recommend
from models.validation.metrics import rmse
from tests.support.cases import fit

SCALE = Scale()
NOW = 10**6
N_ITEMS = 60
CAMP = 100  # items
STAPLES = np.arange(10)  # bought again and again, unlike the other items
PAIRS = np.arange(10, N_ITEMS).reshape(-1, 2)  # bought together; and often in the order after the pair before


def dataset(rows, n_items=N_ITEMS):
    users, items, ratings, times = zip(*rows, strict=True)
    events = Events.of(SCALE.like, users, items, ratings, times)
    return Dataset.from_events(events, SCALE, [{}] * (max(users) + 1), [{}] * n_items)


def orders(staple, first_pair, times):
    """Return the item and time of each line of a customer's orders."""
    pairs = np.roll(PAIRS, -first_pair, axis=0)
    return [(item, time) for time, pair in zip(times, pairs, strict=False) for item in (staple, *pair)]


@pytest.fixture(scope="module")
def shop():
    random = np.random.default_rng(0)
    rows = []
    for user in range(250):
        times = np.sort(random.choice(NOW, 5, replace=False))
        lines = orders(random.choice(STAPLES), random.integers(len(PAIRS)), times)
        lines += orders(lines[0][0], random.integers(len(PAIRS)), [random.integers(NOW)])
        rows += [(user, item, np.nan, time) for item, time in lines]
    return fit("cascade", dataset(rows))


def customer(times):
    items, times = zip(*orders(staple=3, first_pair=4, times=times), strict=True)
    return History.of(SCALE, items, times=times)


def best(fitted, profile, left_out=(), count=3):
    eligible = ~np.isin(np.arange(N_ITEMS), left_out)
    return recommend(profile, fitted.popularity, eligible, count).items.tolist()


@pytest.mark.parametrize("first_time", [NOW - 10**5, NOW + 10], ids=["before training", "since training"])
def test_the_next_order_has_the_customers_staple_and_what_follows_their_last_order(shop, first_time):
    profile = shop.model.fold_in(customer(first_time + np.arange(3)))
    listed = best(shop, profile, count=5)
    assert listed[0] == 3
    assert set(PAIRS[7]) <= set(listed)


def test_buy_again_puts_a_staple_before_what_was_bought_once_and_later(shop):
    history = History.of(SCALE, [3, *PAIRS[0]], times=[NOW - 9, NOW - 5, NOW - 5])
    profile = shop.model.fold_in(history)
    assert profile.ranks_repeats()
    assert rank(profile, history.items).items[0] == 3


@pytest.mark.parametrize("history", [History.of(SCALE), customer(np.arange(3))], ids=["a visitor", "a customer"])
def test_a_basket_is_completed_whatever_was_bought_before(shop, history):
    given, wanted = PAIRS[20]
    profile = shop.model.fold_in_basket(history, np.array([given]))
    assert best(shop, profile, left_out=[given, *history.items])[0] == wanted


def test_the_artifact_names_the_signals_and_the_rankers_inputs(shop):
    plain = to_plain(shop.model)
    assert {"walk", "basket", "repeats"} <= plain["signal_models"]["signals"].keys()
    assert "basket: last" in plain["levels"]["rankers"]["basket"]["inputs"]


@pytest.fixture(scope="module")
def undated():
    """Each user likes the hit of their camp, and some of its other items."""
    random = np.random.default_rng(0)
    rows = []
    for user in range(200):
        hit = user % 3 * CAMP
        items = [hit, *random.choice(np.arange(hit + 1, hit + CAMP), 30, replace=False)]
        rows += [(user, item, np.nan, np.nan) for item in items]
    return fit("cascade", dataset(rows, n_items=3 * CAMP))


def stamped(items, times):
    return History.from_events(Events.of(SCALE.like, 0, items, times=times, baskets=NO_BASKET))


def test_one_pick_brings_its_camp_with_the_hit_first(undated):
    ranking = rank(undated.model.fold_in(stamped([CAMP + 5], NOW)), np.delete(np.arange(3 * CAMP), CAMP + 5))
    assert ranking.items[0] == CAMP
    assert set(ranking.items[:20] // CAMP) == {1}


def test_after_an_undated_import_rows_that_are_posted_later_count_as_if_imported(undated):
    items = [1, 2, 3, 4, 5, CAMP + 1, CAMP + 2]
    imported = undated.model.fold_in(History.of(SCALE, items)).score(np.arange(N_ITEMS))
    posted = undated.model.fold_in(stamped(items, NOW + np.arange(7))).score(np.arange(N_ITEMS))
    np.testing.assert_allclose(posted.values, imported.values, atol=1e-4)


def test_where_ratings_are_only_biases_and_noise_it_predicts_as_well_as_plain_biases():
    """Histories are short and most ratings are 5, so a user's only held-out rating is often a dislike."""
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(600), 12)
    items = np.concatenate([random.choice(300, 12, replace=False) for _ in range(600)])
    exact = 5 + random.normal(0, 0.6, 600)[users] + random.normal(0, 0.4, 300)[items]
    ratings = random.normal(exact, 1.1).round().clip(1, 5)
    data = dataset(zip(users, items, ratings, [np.nan] * len(users), strict=True), n_items=300)
    held = random.random(len(data)) < 0.5
    train, test = data.select(~held), data.select(held)

    def error(method):
        model = fit(method, train).model
        predicted = [model.fold_in(train.history(user)).predict(test.history(user).items) for user in range(600)]
        return rmse(np.concatenate(predicted).clip(1, 5), test.ratings)

    assert error("cascade") < 1.002 * error("baseline")


def test_ratings_that_began_only_lately_leave_the_rankers_trained():
    random = np.random.default_rng(0)
    rows = [
        (user, item, np.nan, random.random()) for user in range(60) for item in random.choice(30, 10) + user % 2 * 30
    ]
    rows += [(user, 0, 5, 2) for user in range(5)]
    report = fit("cascade", dataset(rows)).model.report()
    assert "rating" not in report["signals"]
    assert report["questions"]["later"]["lists"] > 50


def chains(undated_rows):
    """Return users who are all there from the start, and who like 20 items in a row, of which the first are undated."""
    random = np.random.default_rng(0)
    rows = []
    for user in range(150):
        items = (random.integers(N_ITEMS) + np.arange(20)) % N_ITEMS
        times = np.sort(random.random(20))
        times[:undated_rows] = np.nan
        rows += [(user, item, np.nan, time) for item, time in zip(items, times, strict=True)]
    return dataset(rows)


def test_picks_are_learned_where_nobody_joined_lately():
    report = fit("cascade", chains(undated_rows=0)).model.report()
    assert report["validation"]["split"] == "time"
    assert report["questions"]["picks"]["later_likes_kept"] > 0.9


def test_what_comes_next_is_learned_from_the_few_dated_rows_after_an_undated_import():
    assert "next" in fit("cascade", chains(undated_rows=17)).model.report()["signals"]


def test_picks_are_picks_when_posted_one_by_one_and_a_view_starts_a_session(shop):
    def question(history):
        return question_of(shop.model.fold_in(history).user, STAPLES)

    view = Events.of(SCALE.like, 0, [20], times=NOW, strengths=0.2, baskets=NO_BASKET)
    assert question(stamped([20, 30, 40], NOW + np.arange(3))) == Question.PICKS
    assert question(History.from_events(view)) == Question.NEXT


def test_level_1_accepts_all_that_the_user_likes_however_far_from_the_rest(shop):
    history = History.of(SCALE, [*PAIRS[:3].ravel(), PAIRS[15, 0]], times=np.arange(7))
    strict = Gate((0.5,) * N_BANDS)
    model = replace(shop.model, levels=replace(shop.model.levels, gates=dict.fromkeys(Question, strict)))
    accepted = model.fold_in(history).score(np.arange(N_ITEMS)).accepted
    assert set(np.flatnonzero(accepted)) == set(history.items)
