"""What serving relies on, for every method in the registry."""

import io
import math
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from cascade_errors import MethodError
from models.core.data import History, Scale
from models.core.events import Events
from models.core.parts import from_plain, to_plain
from models.ranking.ordering import rank
from models.registry import METHODS
from storage.versions import artifact_format
from tests.support.cases import (
    JAZZ,
    METAL,
    PLAY,
    SCALE,
    SKIP,
    TRACKS,
    fit,
    history,
    indexes,
    listed,
    newcomer,
    stream,
    table,
    track,
    two_camps,
)

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
NEW = DATA.n_items  # the first item that training never saw
UNSEEN_JAZZ = slice(10, TRACKS)  # by the jazz newcomer
UNSEEN_METAL = slice(TRACKS + 4, None)

# What each method needs is read from the last column of the manual's tables, so these tests check the manual too.
MANUAL = (Path(__file__).parents[3] / "docs" / "methods.md").read_text().partition("## Measurements")[0]
NEEDS = dict(re.findall(r"^\| `([a-z-]+)` \| .* \| (.*) \|$", MANUAL, re.MULTILINE))


def needing(need):
    return [name for name in METHODS if need in NEEDS.get(name, "")]


SAME_LIST_FOR_ALL = ["popular", "trending", "global-average", "user-average", "item-average", "baseline"]
PERSONAL = [name for name in METHODS if name not in SAME_LIST_FOR_ALL]
FROM_HISTORY = [name for name in PERSONAL if name != "demographic"]
ON_RATINGS = needing("ratings")
ON_LIKES = [name for name in METHODS if name not in ON_RATINGS]
PERSONAL_RATINGS = [name for name in ON_RATINGS if name in PERSONAL] + ["cascade", "user-knn", "item-knn", "weighted"]
GATED = [name for name in METHODS if name.startswith("cascade")] + [
    "positive-unlabelled",
    "transductive",
    "one-class-svm",
]
ON_CONTENT = [*GATED, "content-cosine", "naive-bayes"]
BY_DESCENT = [name for name in METHODS if any(param.name == "learning_rate" for param in METHODS[name].params)]
every_method = pytest.mark.parametrize("name", METHODS)


@cache
def fitted(name):
    return fit(name, DATA)


def profile_of(name, seen):
    return fitted(name).model.fold_in(seen)


def artifact(model):
    file = io.BytesIO()
    artifact_format.dump(to_plain(model), file)
    return file.getvalue()


def fit_or_refusal(name, data, **params):
    """Return the model, or the message with which the method refused."""
    try:
        return fit(name, data, **params).model
    except MethodError as error:
        return error.message


def assert_answers(model, seen, n_items):
    """Ask everything that serving may ask, also about an item that the model has never heard of."""
    profile = model.fold_in(seen)
    eligible = np.arange(n_items) % 3 != 1
    candidates = profile.candidates(eligible)
    assert eligible[candidates].all()
    assert len(set(candidates.tolist())) == len(candidates)
    assert not len(profile.candidates(np.zeros(n_items, bool)))

    asked = np.arange(n_items + 1, dtype=np.int32)
    scores = profile.score(asked).values
    assert scores.shape == asked.shape
    assert np.isfinite(scores).all()
    ratings = profile.predict(asked)
    if ratings is not None:
        assert ratings.shape == asked.shape
        assert np.isfinite(ratings).all()

    explanations = profile.explain(asked)
    assert len(explanations) == len(asked)
    named = {item for explanation in explanations for item in explanation.items}
    assert named <= set(seen.items.tolist())


def test_the_manual_lists_every_method():
    assert NEEDS.keys() == METHODS.keys()


@pytest.mark.parametrize("genre", [JAZZ, METAL])
@pytest.mark.parametrize("name", PERSONAL)
def test_finds_the_planted_taste_of_users_that_training_never_saw(name, genre):
    seen = newcomer(genre)
    assert profile_of(name, seen).fallback is None
    genres = listed(fitted(name), seen) // TRACKS
    assert np.count_nonzero(genres == genre) >= 9


@pytest.mark.parametrize("name", [name for name in FROM_HISTORY if name not in ON_RATINGS])
def test_a_basket_brings_items_of_its_kind(name):
    basket = newcomer(METAL).liked
    profile = fitted(name).model.fold_in_basket(history({}), basket)
    best = rank(profile, np.setdiff1d(ITEMS, basket).astype(np.int32)).items[:10]
    assert np.count_nonzero(best // TRACKS == METAL) >= 9


@pytest.mark.parametrize("name", SAME_LIST_FOR_ALL)
def test_impersonal_methods_find_the_item_that_everyone_likes(name):
    data = table([[2, 5, 1], [3, 5, 4], [1, 4, 2]], times=np.arange(9).reshape(3, 3))
    assert listed(fit(name, data), history({}))[0] == 1


@pytest.mark.parametrize("name", PERSONAL_RATINGS)
def test_predicts_higher_ratings_for_the_planted_taste(name):
    ratings = profile_of(name, newcomer(JAZZ)).predict(ITEMS)
    assert ratings[UNSEEN_JAZZ].mean() > ratings[UNSEEN_METAL].mean() + 0.5


@pytest.mark.parametrize("genre", [JAZZ, METAL])
@pytest.mark.parametrize("name", FROM_HISTORY)
def test_explains_by_the_history(name, genre):
    seen = newcomer(genre)
    explanations = profile_of(name, seen).explain(listed(fitted(name), seen, 3))
    assert all(explanation.items for explanation in explanations)


@every_method
def test_the_same_seed_gives_the_same_artifact(name):
    assert artifact(fit(name, DATA).model) == artifact(fitted(name).model)


@every_method
def test_answers_the_same_after_save_and_load(name):
    saved = bytearray(artifact(fitted(name).model))
    loaded = from_plain(artifact_format.load(memoryview(saved)))
    before = profile_of(name, newcomer(METAL))
    after = loaded.fold_in(newcomer(METAL))
    np.testing.assert_equal(after.score(ITEMS), before.score(ITEMS))
    np.testing.assert_equal(after.predict(ITEMS), before.predict(ITEMS))
    assert after.explain(ITEMS) == before.explain(ITEMS)


@every_method
def test_a_prediction_does_not_depend_on_what_else_is_asked(name):
    together = profile_of(name, newcomer(JAZZ)).predict(ITEMS)
    for item in (12, 45, 59):
        alone = profile_of(name, newcomer(JAZZ)).predict(indexes(item))
        if together is None:
            assert alone is None
        else:
            assert alone[0] == pytest.approx(together[item], abs=1e-5)


@pytest.mark.parametrize("name", PERSONAL)
def test_an_empty_history_names_its_fallback_and_still_gets_a_list(name):
    assert profile_of(name, history({})).fallback
    assert len(listed(fitted(name), history({}))) == 10


ODD_HISTORIES = {
    "empty": history({}),
    "one like": history({3: 5}),
    "only dislikes": history({3: 1, 40: 2}),
    "only new items": history({NEW: 5, NEW + 1: 1}),
    "every kind of row": history(
        {1: 5, 2: np.nan, 3: np.nan, 40: 1, NEW: 4}, strengths=[1, 1, 0.3, 1, 1], times=[1, np.nan, 2e9, 3, 4]
    ),
    "only a skip and a dislike": history({3: np.nan, 40: np.nan}, strengths=[SKIP, -1]),
    "repeats": History.of(SCALE, [3, 3, 3, 40, 40, NEW, NEW], times=range(7), strengths=[PLAY, SKIP] * 3 + [-1]),
    "one weak event": history({1: np.nan}, strengths=0.2),
    "everything alike": history(dict.fromkeys(range(NEW), 4.37), attributes={"club": ["unheard of"], "age": 1e300}),
}


@pytest.mark.parametrize("case", ODD_HISTORIES)
@every_method
def test_copes_with_odd_histories(name, case):
    assert_answers(fitted(name).model, ODD_HISTORIES[case], NEW + 2)


TWO_ITEMS = [{"genre": "jazz", "year": 1960}, {"genre": "jazz", "year": 1970}]
TINY_DATA = {
    "empty": table(np.zeros((0, 0))),
    "no rows": table([[None, None]], TWO_ITEMS),
    "one row": table([[5]], times=[[1]]),
    "only dislikes": table([[1, 1], [1, 1]], TWO_ITEMS, times=[[1, 1], [1, 1]]),
    "only likes": table([[5, 5], [5, 5]], TWO_ITEMS, times=[[1, 2], [3, 4]]),
    "wide scale": table([[100, 0.1], [None, 0], [None, None]], TWO_ITEMS, [[1, 2], [3, 4], [5, 6]], Scale(0, 100, 50)),
}


@pytest.mark.parametrize("case", TINY_DATA)
@every_method
def test_copes_with_tiny_data_or_says_what_is_missing(name, case):
    data = TINY_DATA[case]
    result = fit_or_refusal(name, data)
    if isinstance(result, str):
        assert "needs" in result
        return
    assert_answers(result, History.of(data.scale), data.n_items)
    for user in range(data.n_users):
        assert_answers(result, data.history(user), data.n_items)


@every_method
def test_learns_from_ratings_mixed_with_likes_and_weak_events(name):
    rows = np.arange(len(DATA))
    unrated = (DATA.likes > 0) & (rows % 3 == 0)
    weak = unrated & (rows % 2 == 0)
    ratings = np.where(unrated, np.float32("nan"), DATA.ratings)
    strengths = np.where(weak, 0.3, np.nan)
    data = DATA.with_events(Events.of(SCALE.like, DATA.users, DATA.items, ratings, DATA.times, strengths))
    assert_answers(fit(name, data).model, data.history(0), data.n_items)


LIKED = DATA.select(DATA.likes > 0)
LIKES_ALONE = DATA.with_events(Events.of(SCALE.like, LIKED.users, LIKED.items, times=LIKED.times))
METAL_LIKES = History.of(SCALE, newcomer(METAL).liked, attributes={"club": "metal"})


@cache
def fitted_on_likes(name):
    return fit(name, LIKES_ALONE)


@pytest.mark.parametrize("name", ON_LIKES)
def test_predicts_no_ratings_from_likes_alone(name):
    assert fitted_on_likes(name).model.fold_in(METAL_LIKES).predict(ITEMS) is None


@pytest.mark.parametrize("name", [name for name in ON_LIKES if name in PERSONAL])
def test_finds_the_planted_taste_from_likes_alone(name):
    genres = listed(fitted_on_likes(name), METAL_LIKES) // TRACKS
    assert np.count_nonzero(genres == METAL) >= 9


STREAM = stream()
PLAYED = list(range(TRACKS, TRACKS + 4))
TURNED_DOWN = list(range(16))


def metal_fan(strength):
    """Return a user who played a few metal tracks again and again, and then met many more jazz tracks in this way."""
    items = PLAYED * 5 + TURNED_DOWN
    strengths = [PLAY] * (5 * len(PLAYED)) + [strength] * len(TURNED_DOWN)
    times = 1.8e9 + np.arange(len(items))
    return History.of(SCALE, items, times=times, strengths=strengths, attributes={"club": "metal"})


@cache
def fitted_on_stream(name):
    """Return the fit on events alone, or on events and ratings if the method needs those."""
    return fit(name, stream(rated=True) if name in ON_RATINGS else STREAM)


@every_method
def test_learns_from_repeats_skips_and_dislikes_without_a_rating(name):
    assert_answers(fitted_on_stream(name).model, STREAM.history(0), STREAM.n_items)


@pytest.mark.parametrize("strength", [SKIP, -1])
@pytest.mark.parametrize("name", [name for name in ON_LIKES if name in PERSONAL])
def test_skips_and_dislikes_without_a_rating_do_not_draw_the_list_toward_them(name, strength):
    genres = listed(fitted_on_stream(name), metal_fan(strength)) // TRACKS
    assert np.count_nonzero(genres == METAL) >= 9


@pytest.mark.parametrize("strength", [SKIP, -1])
@pytest.mark.parametrize("name", PERSONAL_RATINGS)
def test_skips_and_dislikes_without_a_rating_do_not_count_as_high_ratings(name, strength):
    items = [*PLAYED, *TURNED_DOWN]
    ratings = [5, 5, 4, 4] + [np.nan] * len(TURNED_DOWN)
    seen = History.of(SCALE, items, ratings, np.full(len(items), 1.8e9), {"club": "metal"}, strength)
    with_them = profile_of(name, seen).predict(ITEMS)
    without_them = profile_of(name, seen.part_of(seen.likes > 0)).predict(ITEMS)
    unseen_jazz = slice(len(TURNED_DOWN), TRACKS)
    assert with_them[unseen_jazz].mean() <= without_them[unseen_jazz].mean() + 1e-5


@pytest.mark.parametrize("name", ["popular", "trending"])
def test_an_item_that_everyone_skips_or_dislikes_is_not_popular(name):
    events = Events.of(SCALE.like, [0, 0, 1, 2, 2], [0, 0, 0, 0, 1], None, range(5), [SKIP, SKIP, -1, -1, PLAY])
    assert listed(fit(name, DATA.with_events(events)), history({}))[0] == 1


DATA_WITHOUT = {
    "ratings": LIKES_ALONE,
    "item attributes": replace(DATA, item_attributes=[{}] * DATA.n_items),
    "user attributes": replace(DATA, user_attributes=[{}] * DATA.n_users),
    "timestamps": DATA.with_events(Events.of(SCALE.like, DATA.users, DATA.items, DATA.ratings)),
}


@pytest.mark.parametrize(("name", "need"), [(name, need) for need in DATA_WITHOUT for name in needing(need)])
def test_says_what_the_data_lacks(name, need):
    with pytest.raises(MethodError, match=f"needs {need}"):
        fit(name, DATA_WITHOUT[need])


@pytest.mark.parametrize("name", ON_CONTENT)
def test_content_methods_place_items_added_after_training_by_their_newest_attributes(name):
    jazz = NEW + 1  # so that a tie would put it last
    metal = NEW
    model = fitted(name).model.with_items(indexes(metal, jazz), [track(METAL, 1), track(METAL, 1)])
    model = model.with_items(indexes(jazz), [track(JAZZ, 1)])
    assert_answers(model, history({jazz: 5, 20: 4}), NEW + 2)
    profile = model.fold_in(newcomer(JAZZ))
    assert jazz in profile.candidates(np.arange(NEW + 2) >= 50)
    assert rank(profile, indexes(metal, jazz)).items.tolist() == [jazz, metal]


@pytest.mark.parametrize("name", ON_CONTENT)
def test_an_item_that_is_edited_away_from_the_users_taste_falls_in_their_ranking(name):
    """It need not fall to the end, as a method may also know who liked it."""
    seen = newcomer(JAZZ)
    unseen = np.setdiff1d(ITEMS, seen.items).astype(np.int32)
    best = rank(profile_of(name, seen), unseen).items[0]
    edited = fitted(name).model.with_items(indexes(best), [track(METAL, 1)])
    assert_answers(edited, history({best: 4}), NEW)
    assert rank(edited.fold_in(seen), unseen).items[0] != best


@pytest.mark.parametrize("name", GATED)
def test_level_1_accepts_more_of_the_users_genre_than_of_the_other(name):
    accepted = profile_of(name, newcomer(JAZZ)).score(ITEMS).accepted
    assert accepted.dtype == bool
    assert accepted[UNSEEN_JAZZ].mean() > accepted[UNSEEN_METAL].mean()


@pytest.mark.parametrize("name", BY_DESCENT)
def test_a_diverging_fit_says_so(name):
    with pytest.raises(MethodError, match=r"diverged.*lower learning_rate"):
        fit(name, DATA, learning_rate=10, regularisation=10)


@every_method
def test_every_number_has_a_finite_range_and_every_default_is_allowed(name):
    for param in METHODS[name].params:
        if param.kind is not str:
            assert math.isfinite(param.low)
            assert math.isfinite(param.high)
        if param.default is not None:
            assert param.parse(param.default) == param.default


@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].params])
def test_the_ends_of_the_ranges_serve_or_fail_with_a_message(name, end):
    data = DATA.select(DATA.users < 12)
    params = {param.name: getattr(param, end) for param in METHODS[name].params if param.kind is not str}
    if "epochs" in params:
        params["epochs"] = 2
    result = fit_or_refusal(name, data, **params)
    if isinstance(result, str):
        assert "diverged" in result
    else:
        assert_answers(result, newcomer(JAZZ), data.n_items)
