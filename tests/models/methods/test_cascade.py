import pickle

import numpy as np
import pytest

from models.core.data import Dataset, History, Scale
from models.core.method import Run
from models.core.parts import from_plain, is_finite, to_plain
from models.ranking.ordering import Tier, rank, recommend
from models.registry import find
from models.training import train

SCALE, GENRES, ITEMS, USERS = Scale(), 6, 240, 300
UNRATED = np.arange(ITEMS, ITEMS + GENRES)  # one of each genre


def attributes(item):
    return {"genre": f"g{item % GENRES}", "year": 1980 + item % 35}


def planted():
    """User u loves genre u % 6, and dislikes a few items of the others."""
    random, rows = np.random.default_rng(0), []
    for user in range(USERS):
        own = random.choice(ITEMS // GENRES, 14, replace=False) * GENRES + user % GENRES
        others = random.choice(np.flatnonzero(np.arange(ITEMS) % GENRES != user % GENRES), 4, replace=False)
        rows += [(user, item, random.choice([4, 5]), random.random()) for item in own]
        rows += [(user, item, random.choice([1, 2]), random.random()) for item in others]
    return Dataset.of(
        SCALE,
        *zip(*rows, strict=True),
        user_attributes=[{"club": f"c{user % GENRES}"} for user in range(USERS)],
        item_attributes=[attributes(item) for item in range(ITEMS + GENRES)],
    )


@pytest.fixture(scope="module")
def trained():
    return train(find("cascade"), planted(), {}, Run())


@pytest.fixture(scope="module")
def model(trained):
    return trained[0].model


def fan_of(genre, count=6, rating=5):
    return History.of(SCALE, np.arange(count) * GENRES + genre, [rating] * count, np.arange(count) + 2.0)


def plus(history, item, rating):
    return History.of(SCALE, [*history.items, item], [*history.ratings, rating], [*history.times, 100])


def listed(model, history, count=10, n_items=ITEMS + GENRES):
    eligible = np.ones(n_items, bool)
    eligible[history.items] = False
    return recommend(model.fold_in(history), np.zeros(n_items, np.float32), eligible, count)


def test_a_user_whom_training_never_saw_gets_their_genre(model):
    for genre in range(GENRES):
        assert (listed(model, fan_of(genre)).items % GENRES == genre).all()


def test_predicted_ratings_follow_taste(model):
    own, other = model.fold_in(planted().history(0)).predict(np.array([GENRES * 30, GENRES * 30 + 1]))
    assert own > 4 > 3 > other


def test_a_predicted_rating_does_not_depend_on_what_else_is_asked(model):
    items = np.array([*range(50), 10**6])
    profile = model.fold_in(fan_of(1))
    assert profile.predict(items).tolist() == [profile.predict(items[[at]])[0] for at in range(len(items))]


def test_level_1_rejects_other_genres_and_keeps_the_users_own(model):
    ranking = listed(model, fan_of(2, 12), 200)
    rejected, own = ranking.tiers == Tier.REJECTED, ranking.items % GENRES == 2
    assert rejected[~own].mean() > 0.9
    assert rejected[own].mean() < 0.5


def test_the_report_gives_validation_level_1_and_settings(trained):
    report = trained[1]
    assert report["validation"]["ndcg"] > 2 * report["validation"]["popular_ndcg"]
    assert 0 < report["validation"]["ndcg_error"] < 0.05
    assert report["validation"]["rmse"] < 1
    rejected, kept = report["level1"]["candidates_rejected"], report["level1"]["later_likes_kept"]
    assert rejected > 0.5
    assert kept > 3 * (1 - rejected)
    assert report["settings"].keys() == {"gamma", "nu", "regularisation"}


def test_one_new_rating_changes_the_scores(model):
    items, history = np.arange(100, 200), planted().history(0)
    unseen = np.setdiff1d(np.arange(100), history.items)[0]
    before, after = (model.fold_in(h).score(items).values for h in (history, plus(history, unseen, 5)))
    assert not np.allclose(before, after)


@pytest.mark.parametrize("history", [History.of(SCALE), fan_of(0)], ids=["alone", "beside likes"])
def test_a_dislike_lowers_similar_items(model, history):
    def place(history):
        return np.flatnonzero(rank(model.fold_in(history), np.arange(60, ITEMS)).items % GENRES == 3).mean()

    assert place(plus(history, 3, 1)) > place(history) + 10


def test_unrated_items_are_ranked_by_their_attributes(model):
    for genre in range(GENRES):
        assert rank(model.fold_in(fan_of(genre)), UNRATED).items[0] == UNRATED[genre]


def test_unrated_and_added_items_reach_ordinary_lists(model):
    added = ITEMS + GENRES
    grown = model.with_items(np.array([added, added + 1]), [attributes(4), {}])
    shown = listed(grown, fan_of(4), 36, added + 2).items
    assert {UNRATED[4], added} <= set(shown)
    assert added not in listed(grown, fan_of(1), 30, added + 2).items


def test_an_edit_moves_an_item_without_copying_the_catalogue(model):
    edited = model.with_items(UNRATED[:1], [attributes(5)])
    assert (edited.taste.take(UNRATED[:1]) @ edited.taste.take(np.array([5])).T).item() > 0.8
    assert edited.taste.vectors.trained is model.taste.vectors.trained


def test_a_history_of_added_items_counts(model):
    added = np.arange(3) + ITEMS + GENRES
    grown = model.with_items(added, [attributes(2)] * 3)
    assert (listed(grown, History.of(SCALE, added), 5, added[-1] + 1).items % GENRES == 2).all()


def test_without_ratings_attributes_lead_to_similar_users(model):
    member = History.of(SCALE, attributes={"club": "c3"})
    assert model.fold_in(member).fallback == "demographic"
    assert (listed(model, member).items % GENRES == 3).all()
    assert model.fold_in(History.of(SCALE)).fallback == "trending"


def test_explanations_name_the_likes_and_attributes_behind_an_item(model):
    history = History.of(SCALE, [0, 6, 12, 1, 7, 13], [5] * 6)
    for item, why in zip([60, 61], model.fold_in(history).explain(np.array([60, 61])), strict=True):
        assert why.items[0] % GENRES == item % GENRES
        assert ("genre", f"g{item % GENRES}") in why.attributes


def test_an_unrated_sequel_goes_to_those_who_liked_its_forerunner():
    """Each user likes both parts of a few series, which share nothing else. The last ten sequels have no ratings."""
    random, series = np.random.default_rng(0), 80
    chosen = ((user, one) for user in range(150) for one in random.choice(series, 6, replace=False))
    rows = [(user, item) for user, one in chosen for item in (one, series + one) if item < 2 * series - 10]
    titles = [{"title": f"saga{item % series} {'first' if item < series else 'second'}"} for item in range(2 * series)]
    data = Dataset.of(SCALE, *zip(*rows, strict=True), user_attributes=[{}] * 150, item_attributes=titles)
    model, sequels = train(find("cascade"), data, {}, Run())[0].model, np.arange(2 * series - 10, 2 * series)
    for sequel in sequels:
        profile = model.fold_in(History.of(SCALE, [1, 2, 3, sequel - series]))
        assert rank(profile, sequels).items[0] == sequel
        assert profile.explain(np.array([sequel]))[0].items[0] == sequel - series


def test_the_same_seed_gives_the_same_model(trained):
    again, _ = train(find("cascade"), planted(), {}, Run())
    np.testing.assert_equal(to_plain(again), to_plain(trained[0]))


def test_a_model_survives_as_plain_values(model):
    loaded = from_plain(pickle.loads(pickle.dumps(to_plain(model))))
    np.testing.assert_equal(tuple(listed(loaded, fan_of(1), 50)), tuple(listed(model, fan_of(1), 50)))


MIXED = [{"a": 1, "b": [1.5, 2]}, {"a": "x y", "b": [0, 1e300]}, {"a": ["x", "z"], "c": True}, {"a": 1e308, "c": True}]
PAIRS = np.argwhere(np.random.default_rng(0).random((80, 30)) < 0.3).T
COUNT = PAIRS.shape[1]
ODD = {
    "no items": ([], [], None, None, []),
    "no ratings": ([], [], None, None, MIXED),
    "one rating": ([0], [0], [5], [1], [{}]),
    "mixed attributes": ([0, 0, 1], [0, 1, 2], [5, 1, 4], None, MIXED),
    "likes only": (*PAIRS, None, None, [{}] * 30),
    "dislikes only": (*PAIRS, np.ones(COUNT), None, [{}] * 30),
    "all alike, all at once": (*PAIRS, np.full(COUNT, 5), np.zeros(COUNT), [{"a": "same"}] * 30),
    "some of each": (*PAIRS, np.resize([1, np.nan, 5], COUNT), np.resize([np.nan, 3, 1, 2], COUNT), MIXED * 8),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", ODD)
def test_it_trains_and_answers_on_anything(case):
    *columns, catalogue = ODD[case]
    data, shares = Dataset.of(SCALE, *columns, user_attributes=[{}] * 80, item_attributes=catalogue), []
    fitted, _ = train(find("cascade"), data, {}, Run(progress=lambda share, stage: shares.append(share)))
    assert is_finite(fitted)
    assert shares == sorted(shares)
    size = len(catalogue) + 2
    model = fitted.model.with_items(np.array([size - 2, size - 1]), [{}, MIXED[0]])
    for history in (data.history(0), History.of(SCALE), History.of(SCALE, [size - 1]), History.of(SCALE, [0], [1])):
        profile, items = model.fold_in(history), np.arange(size)
        assert len(listed(model, history, size, size).items) == size - len(history)
        assert np.isfinite(profile.score(items).values).all()
        assert len(profile.explain(items)) == size
        ratings = profile.predict(np.arange(size + 1))
        assert ((ratings >= 1) & (ratings <= 5)).all() if data.has_ratings else ratings is None
