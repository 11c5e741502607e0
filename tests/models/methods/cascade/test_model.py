import pickle
from typing import NamedTuple

import numpy as np
import pytest

from models.core.data import Dataset, History, Scale
from models.core.method import Run
from models.core.parts import from_plain, is_finite, to_plain
from models.methods.cascade.weighted_history import MAX_ITEMS, svm_likes, weigh
from models.ranking.ordering import Tier, rank, recommend
from models.registry import find
from models.training import train

SCALE = Scale()
GENRES = 6
USERS = 300
RATED_ITEMS = 240
UNRATED = np.arange(RATED_ITEMS, RATED_ITEMS + GENRES)  # one of each genre
ITEMS = RATED_ITEMS + GENRES


def genre_of(items):
    return items % GENRES


def attributes(item):
    return {"genre": f"g{genre_of(item)}", "year": 1980 + item % 35}


def planted():
    """User u loves genre u % 6, and dislikes a few items of the others."""
    random = np.random.default_rng(0)
    catalogue = np.arange(RATED_ITEMS)
    rows = []
    for user in range(USERS):
        in_own_genre = genre_of(catalogue) == user % GENRES
        liked = random.choice(catalogue[in_own_genre], 14, replace=False)
        disliked = random.choice(catalogue[~in_own_genre], 4, replace=False)
        rows += [(user, item, random.choice([4, 5]), random.random()) for item in liked]
        rows += [(user, item, random.choice([1, 2]), random.random()) for item in disliked]
    users, items, ratings, times = zip(*rows, strict=True)
    return Dataset.of(
        SCALE,
        users,
        items,
        ratings,
        times,
        user_attributes=[{"club": f"c{user % GENRES}"} for user in range(USERS)],
        item_attributes=[attributes(item) for item in range(ITEMS)],
    )


class Trained(NamedTuple):
    fitted: object
    report: dict


def train_cascade(data, progress=lambda share, stage: None):
    return Trained(*train(find("cascade"), data, {}, Run(progress=progress)))


@pytest.fixture(scope="module")
def trained():
    return train_cascade(planted())


@pytest.fixture(scope="module")
def model(trained):
    return trained.fitted.model


def fan_of(genre, n_likes=6):
    items = np.arange(n_likes) * GENRES + genre
    return History.of(SCALE, items, ratings=[5] * n_likes, times=np.arange(n_likes) + 2.0)


def with_rating(history, item, rating):
    return History.of(SCALE, [*history.items, item], [*history.ratings, rating], [*history.times, 100])


def listed(model, history, count=10, n_items=ITEMS):
    eligible = np.ones(n_items, bool)
    eligible[history.items] = False
    popularity = np.zeros(n_items, np.float32)
    return recommend(model.fold_in(history), popularity, eligible, count)


@pytest.mark.parametrize("genre", range(GENRES))
def test_a_user_whom_training_never_saw_gets_their_genre(model, genre):
    shown = listed(model, fan_of(genre)).items
    assert set(genre_of(shown)) == {genre}


def test_predicted_ratings_follow_taste(model):
    profile = model.fold_in(planted().history(0))
    of_own_genre, of_other_genre = profile.predict(np.array([GENRES * 30, GENRES * 30 + 1]))
    assert of_own_genre > 4
    assert of_other_genre < 3


def test_a_predicted_rating_does_not_depend_on_what_else_is_asked(model):
    unknown_item = 10**6
    items = [*range(50), unknown_item]
    profile = model.fold_in(fan_of(1))
    together = profile.predict(np.array(items)).tolist()
    one_by_one = [profile.predict(np.array([item])).item() for item in items]
    assert together == one_by_one


@pytest.mark.parametrize("n_likes", [1, 12])
def test_level_1_rejects_other_genres_and_keeps_the_users_own(model, n_likes):
    ranking = listed(model, fan_of(2, n_likes), count=200)
    rejected = ranking.tiers == Tier.REJECTED
    in_own_genre = genre_of(ranking.items) == 2
    assert rejected[~in_own_genre].mean() > 0.9
    assert rejected[in_own_genre].mean() < 0.5


def test_the_report_gives_the_validation_figures(trained):
    validation = trained.report["validation"]
    assert validation["ndcg"] > 2 * validation["popular_ndcg"]
    assert 0 < validation["ndcg_error"] < 0.05
    assert validation["rmse"] < 1


def test_the_report_shows_that_level_1_keeps_later_likes_more_often_than_other_candidates(trained):
    level1 = trained.report["level1"]
    candidates_kept = 1 - level1["candidates_rejected"]
    assert candidates_kept < 0.5
    assert level1["later_likes_kept"] > 3 * candidates_kept


def test_the_report_gives_the_settings(trained):
    assert trained.report["settings"].keys() == {"gamma", "nu", "regularisation"}


def test_one_new_rating_changes_the_scores(model):
    history = planted().history(0)
    unseen_item = np.setdiff1d(np.arange(100), history.items)[0]
    items = np.arange(100, 200)
    before = model.fold_in(history).score(items)
    after = model.fold_in(with_rating(history, unseen_item, 5)).score(items)
    assert not np.allclose(before.values, after.values)


@pytest.mark.parametrize("history", [History.of(SCALE), fan_of(0)], ids=["alone", "beside likes"])
def test_a_dislike_lowers_similar_items(model, history):
    disliked_item = 3

    def mean_place_of_its_genre(history):
        ranked = rank(model.fold_in(history), np.arange(60, RATED_ITEMS)).items
        return np.flatnonzero(genre_of(ranked) == genre_of(disliked_item)).mean()

    before = mean_place_of_its_genre(history)
    after = mean_place_of_its_genre(with_rating(history, disliked_item, 1))
    assert after > before + 10


@pytest.mark.parametrize("genre", range(GENRES))
def test_unrated_items_are_ranked_by_their_attributes(model, genre):
    ranked = rank(model.fold_in(fan_of(genre)), UNRATED).items
    assert ranked[0] == UNRATED[genre]


def test_unrated_and_added_items_reach_ordinary_lists(model):
    added = ITEMS
    added_without_attributes = ITEMS + 1
    grown = model.with_items(np.array([added, added_without_attributes]), [attributes(4), {}])
    shown_to_its_fan = listed(grown, fan_of(4), count=36, n_items=ITEMS + 2).items
    shown_to_another = listed(grown, fan_of(1), count=30, n_items=ITEMS + 2).items
    assert UNRATED[4] in shown_to_its_fan
    assert added in shown_to_its_fan
    assert added not in shown_to_another


def test_an_edit_moves_an_item_without_copying_the_catalogue(model):
    edited_item = UNRATED[0]
    edited = model.with_items(np.array([edited_item]), [attributes(5)])
    vector, vector_of_its_twin = edited.taste.take(np.array([edited_item, 5]))
    assert vector @ vector_of_its_twin > 0.8
    assert edited.taste.vectors.trained is model.taste.vectors.trained


def test_a_history_of_added_items_counts(model):
    added = np.arange(ITEMS, ITEMS + 3)
    grown = model.with_items(added, [attributes(2)] * 3)
    shown = listed(grown, History.of(SCALE, added), count=5, n_items=ITEMS + 3).items
    assert set(genre_of(shown)) == {2}


def test_a_user_with_only_attributes_gets_what_similar_users_liked(model):
    member = History.of(SCALE, attributes={"club": "c3"})
    assert model.fold_in(member).fallback == "demographic"
    assert set(genre_of(listed(model, member).items)) == {3}


def test_a_user_of_whom_nothing_is_known_gets_what_is_trending(model):
    assert model.fold_in(History.of(SCALE)).fallback == "trending"


def test_explanations_name_the_likes_and_attributes_behind_an_item(model):
    fan_of_two_genres = History.of(SCALE, [0, 6, 12, 1, 7, 13], [5] * 6)
    items = np.array([60, 61])
    explanations = model.fold_in(fan_of_two_genres).explain(items)
    for item, explanation in zip(items, explanations, strict=True):
        assert genre_of(explanation.items[0]) == genre_of(item)
        assert ("genre", f"g{genre_of(item)}") in explanation.attributes


def test_an_unrated_sequel_goes_to_those_who_liked_its_forerunner():
    """Each user likes both parts of a few series, which share nothing else. The last ten sequels have no ratings."""
    n_series = 80
    n_users = 150
    first_parts = [{"title": f"saga{series} first"} for series in range(n_series)]
    sequels = [{"title": f"saga{series} second"} for series in range(n_series)]
    unrated_sequels = np.arange(2 * n_series - 10, 2 * n_series)
    random = np.random.default_rng(0)
    rows = []
    for user in range(n_users):
        for first_part in random.choice(n_series, 6, replace=False):
            rows.append((user, first_part))
            if first_part + n_series not in unrated_sequels:
                rows.append((user, first_part + n_series))
    users, items = zip(*rows, strict=True)
    data = Dataset.of(SCALE, users, items, user_attributes=[{}] * n_users, item_attributes=first_parts + sequels)
    model = train_cascade(data).fitted.model

    for sequel in unrated_sequels:
        first_part = sequel - n_series
        profile = model.fold_in(History.of(SCALE, [1, 2, 3, first_part]))
        assert rank(profile, unrated_sequels).items[0] == sequel
        (explanation,) = profile.explain(np.array([sequel]))
        assert explanation.items[0] == first_part


@pytest.mark.parametrize("rows_per_like", [1, 10])
def test_training_fits_the_svm_of_a_long_history_on_the_likes_that_a_request_looks_up(rows_per_like):
    items = np.arange(MAX_ITEMS + 500)
    ratings = np.where(items % rows_per_like == 0, 5, 1)
    users = np.zeros_like(items)
    data = Dataset.of(SCALE, users, items, ratings, items, user_attributes=[{}], item_attributes=[{}] * len(items))
    at_training = svm_likes(data, 0)
    at_request = weigh(data.history(0), SCALE, ordered=True)
    np.testing.assert_array_equal(at_training, at_request.items[at_request.liked_rows])


def test_the_same_seed_gives_the_same_model(trained):
    again = train_cascade(planted())
    np.testing.assert_equal(to_plain(again.fitted), to_plain(trained.fitted))


def test_a_model_survives_as_plain_values(model):
    stored = pickle.dumps(to_plain(model))
    loaded = from_plain(pickle.loads(stored))
    before = listed(model, fan_of(1), count=50)
    after = listed(loaded, fan_of(1), count=50)
    np.testing.assert_equal(tuple(after), tuple(before))


def odd_data(catalogue, users=(), items=(), ratings=None, times=None):
    return Dataset.of(SCALE, users, items, ratings, times, user_attributes=[{}] * 80, item_attributes=catalogue)


def random_rows(catalogue, ratings=None, times=None):
    """80 users each have rows for about 9 of 30 items. The ratings and times given are repeated over the rows."""
    users, items = np.nonzero(np.random.default_rng(0).random((80, 30)) < 0.3)
    if ratings is not None:
        ratings = np.resize(ratings, len(users))
    if times is not None:
        times = np.resize(times, len(users))
    return odd_data(catalogue, users, items, ratings, times)


MIXED_ATTRIBUTES = [
    {"a": 1, "b": [1.5, 2]},
    {"a": "x y", "b": [0, 1e300]},
    {"a": ["x", "z"], "c": True},
    {"a": 1e308, "c": True},
]
ODD_DATA = {
    "no items": odd_data([]),
    "no ratings": odd_data(MIXED_ATTRIBUTES),
    "one rating": odd_data([{}], users=[0], items=[0], ratings=[5], times=[1]),
    "mixed attributes": odd_data(MIXED_ATTRIBUTES, users=[0, 0, 1], items=[0, 1, 2], ratings=[5, 1, 4]),
    "likes only": random_rows([{}] * 30),
    "dislikes only": random_rows([{}] * 30, ratings=[1]),
    "all alike, all at once": random_rows([{"a": "same"}] * 30, ratings=[5], times=[0]),
    "some of each": random_rows(MIXED_ATTRIBUTES * 8, ratings=[1, np.nan, 5], times=[np.nan, 3, 1, 2]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("data", ODD_DATA.values(), ids=ODD_DATA)
def test_it_trains_and_answers_on_anything(data):
    progress = []
    fitted = train_cascade(data, lambda share, stage: progress.append(share)).fitted
    assert is_finite(fitted)
    assert progress == sorted(progress)

    n_items = data.n_items + 2
    items = np.arange(n_items)
    model = fitted.model.with_items(items[-2:], [{}, MIXED_ATTRIBUTES[0]])
    known_user = data.history(0)
    new_user = History.of(SCALE)
    likes_an_added_item = History.of(SCALE, items[-1:])
    only_dislikes = History.of(SCALE, [0], [1])
    for history in (known_user, new_user, likes_an_added_item, only_dislikes):
        shown = listed(model, history, count=n_items, n_items=n_items).items
        assert len(shown) == n_items - len(history)
        profile = model.fold_in(history)
        assert np.isfinite(profile.score(items).values).all()
        assert len(profile.explain(items)) == n_items
        ratings = profile.predict(np.arange(n_items + 1))  # the last is unknown
        if data.has_ratings:
            assert ratings.min() >= SCALE.low
            assert ratings.max() <= SCALE.high
        else:
            assert ratings is None


def test_a_dislike_without_a_rating_weighs_as_the_lowest_rating_does():
    unrated = weigh(History.of(SCALE, [1, 40], [5, np.nan], strengths=-1), SCALE, ordered=True)
    lowest = weigh(History.of(SCALE, [1, 40], [5, 1]), SCALE, ordered=True)
    assert unrated.dislikes.tolist() == lowest.dislikes.tolist() == [0, 1]
    np.testing.assert_array_equal(unrated.weights, lowest.weights)
