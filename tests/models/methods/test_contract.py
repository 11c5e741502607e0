"""What serving relies on, for every method in the registry."""

import io
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from cascade_errors import MethodError
from models.core.data import Dataset, History, Scale
from models.core.parts import from_plain, to_plain
from models.registry import DEFAULT, METHODS
from storage.versions import artifact_format
from tests.support.cases import SCALE, TRACKS, fit, history, indexes, listed, newcomer, table, track, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
SAME_LIST_FOR_ALL = {"popular", "trending", "global-average", "user-average", "item-average", "baseline"}
PERSONAL = [name for name in METHODS if name not in SAME_LIST_FOR_ALL]
FROM_HISTORY = [name for name in PERSONAL if name != "demographic"]
GATED = [name for name in METHODS if name.startswith("cascade")] + ["positive-unlabelled", "transductive"]
ON_CONTENT = [*GATED, "one-class-svm", "content-cosine", "naive-bayes"]
ON_LIKES = {
    *(DEFAULT, "popular", "trending", "one-class-svm", "user-knn", "item-knn", "bpr", "weighted-bpr", "soft-margin"),
    *("wrmf", "ease", "slim", "bpr-slim", "content-cosine", "naive-bayes", "demographic", "weighted", "switching"),
}
every_method = pytest.mark.parametrize("name", METHODS)


@cache
def fitted(name):
    return fit(name, DATA)


def artifact(model):
    file = io.BytesIO()
    artifact_format.dump(to_plain(model), file)
    return file.getvalue()


def assert_answers(model, seen, n_items):
    """Everything that serving may ask, also about an item that the model has never heard of."""
    profile, asked = model.fold_in(seen), np.arange(n_items + 1, dtype=np.int32)
    eligible = np.arange(n_items) % 3 != 1
    candidates = profile.candidates(eligible)
    assert eligible[candidates].all()
    assert len(set(candidates.tolist())) == len(candidates)
    assert not len(profile.candidates(np.zeros(n_items, bool)))
    for values in (profile.score(asked).values, profile.predict(asked)):
        assert values is None or (values.shape == asked.shape and np.isfinite(values).all())
    explanations = profile.explain(asked)
    assert len(explanations) == len(asked)
    assert {item for explanation in explanations for item in explanation.items} <= set(seen.items.tolist())


@pytest.mark.parametrize("name", PERSONAL)
def test_finds_the_planted_taste_of_users_that_training_never_saw(name):
    for genre in range(2):
        assert fitted(name).model.fold_in(newcomer(genre)).fallback is None
        assert np.count_nonzero(listed(fitted(name), newcomer(genre)) // TRACKS == genre) >= 9


@pytest.mark.parametrize("name", sorted(SAME_LIST_FOR_ALL))
def test_impersonal_methods_find_the_item_that_everyone_likes(name):
    data = table([[2, 5, 1], [3, 5, 4], [1, 4, 2]], times=np.arange(9).reshape(3, 3))
    assert listed(fit(name, data), history({}))[0] == 1


@pytest.mark.parametrize("name", [name for name in PERSONAL if name not in ON_LIKES or name.endswith("knn")])
def test_predicts_higher_ratings_for_the_planted_taste(name):
    ratings = fitted(name).model.fold_in(newcomer(0)).predict(ITEMS)
    assert ratings[10:TRACKS].mean() > ratings[TRACKS + 4 :].mean() + (0 if name == "item-knn" else 0.5)


@pytest.mark.parametrize("name", FROM_HISTORY)
def test_explains_by_the_history(name):
    for genre in range(2):
        seen = newcomer(genre)
        explanations = fitted(name).model.fold_in(seen).explain(listed(fitted(name), seen, 3))
        assert all(explanation.items for explanation in explanations)


@every_method
def test_the_same_seed_gives_the_same_artifact(name):
    assert artifact(fit(name, DATA).model) == artifact(fitted(name).model)


@every_method
def test_answers_the_same_after_save_and_load(name):
    loaded = from_plain(artifact_format.load(memoryview(bytearray(artifact(fitted(name).model)))))
    before, after = (model.fold_in(newcomer(1)) for model in (fitted(name).model, loaded))
    np.testing.assert_equal(after.score(ITEMS), before.score(ITEMS))
    np.testing.assert_equal(after.predict(ITEMS), before.predict(ITEMS))
    assert after.explain(ITEMS) == before.explain(ITEMS)


@every_method
def test_a_prediction_does_not_depend_on_what_else_is_asked(name):
    model = fitted(name).model
    together = model.fold_in(newcomer(0)).predict(ITEMS)
    for item in (12, 45, 59):
        alone = model.fold_in(newcomer(0)).predict(indexes(item))
        assert alone is None if together is None else alone[0] == pytest.approx(together[item], abs=1e-5)


@pytest.mark.parametrize("name", PERSONAL)
def test_an_empty_history_names_its_fallback_and_still_gets_a_list(name):
    assert fitted(name).model.fold_in(history({})).fallback
    assert len(listed(fitted(name), history({}))) == 10


@every_method
def test_copes_with_odd_histories(name):
    new = DATA.n_items
    for seen in (
        history({}),
        history({3: 5}),
        history({3: 1, 40: 2}),
        history({new: 5, new + 1: 1}),
        history({1: 5, 2: np.nan, 3: np.nan, 40: 1, new: 4}, strengths=[1, 1, 0.3, 1, 1], times=[1, np.nan, 2e9, 3, 4]),
        history({1: np.nan}, strengths=0.2),
        history(dict.fromkeys(range(new), 4.37), attributes={"club": ["unheard of"], "age": 1e300}),
    ):
        assert_answers(fitted(name).model, seen, new + 2)


@every_method
def test_copes_with_tiny_data_or_says_what_is_missing(name):
    alike = [{"genre": "jazz", "year": 1960}, {"genre": "jazz", "year": 1970}]
    for data in (
        table(np.zeros((0, 0))),
        table([[None, None]], alike),
        table([[5]], times=[[1]]),
        table([[1, 1], [1, 1]], alike, times=[[1, 1], [1, 1]]),
        table([[5, 5], [5, 5]], alike, times=[[1, 2], [3, 4]]),
        table([[100, 0.1], [None, 0], [None, None]], alike, [[1, 2], [3, 4], [5, 6]], Scale(0, 100, 50)),
    ):
        try:
            model = fit(name, data).model
        except MethodError as error:
            assert "needs" in error.message  # noqa: PT017
            continue
        for seen in (History.of(data.scale), *map(data.history, range(data.n_users))):
            assert_answers(model, seen, data.n_items)


@every_method
def test_learns_from_ratings_mixed_with_likes_and_weak_events(name):
    unrated = (DATA.likes > 0) & (np.arange(len(DATA)) % 3 == 0)
    likes = np.where(unrated & (np.arange(len(DATA)) % 2 == 0), np.float32(0.3), DATA.likes)
    data = replace(DATA, ratings=np.where(unrated, np.float32("nan"), DATA.ratings), likes=likes)
    assert_answers(fit(name, data).model, data.history(0), data.n_items)


@every_method
def test_learns_from_likes_alone_or_asks_for_ratings(name):
    liked = DATA.select(DATA.likes > 0)
    data = replace(liked, ratings=np.full_like(liked.ratings, np.nan))
    if name not in ON_LIKES:
        with pytest.raises(MethodError, match="needs ratings"):
            fit(name, data)
        return
    on_likes, seen = fit(name, data), History.of(SCALE, newcomer(1).liked, attributes={"club": "metal"})
    assert on_likes.model.fold_in(seen).predict(ITEMS) is None
    assert name in SAME_LIST_FOR_ALL or np.count_nonzero(listed(on_likes, seen) >= TRACKS) >= 9


@pytest.mark.parametrize(
    ("names", "lacking", "message"),
    [
        ({*ON_CONTENT, "xstreams"} - {DEFAULT}, {"item_attributes": [{}] * DATA.n_items}, "needs item attributes"),
        ({"demographic"}, {"user_attributes": [{}] * DATA.n_users}, "needs user attributes"),
        ({"xstreams", "cfstream"}, {"times": np.full(len(DATA), np.nan)}, "needs timestamps"),
    ],
)
def test_says_what_the_data_lacks(names, lacking, message):
    for name in names:
        with pytest.raises(MethodError, match=message):
            fit(name, replace(DATA, **lacking))


@pytest.mark.parametrize("name", ON_CONTENT)
def test_content_methods_place_items_added_or_edited_after_training(name):
    new, model = DATA.n_items, fitted(name).model
    model = model.with_items(indexes(new, new + 1), [track(1, 1), track(1, 1)])
    model = model.with_items(indexes(new, 20), [track(0, 1), track(1, 1)])
    assert_answers(model, history({new: 5, 20: 4}), new + 2)
    profile = model.fold_in(newcomer(0))
    assert new in profile.candidates(np.arange(new + 2) >= 50)
    values, accepted = profile.score(indexes(new, new + 1, 20))
    jazz, metal, edited = zip(np.ones(3, bool) if accepted is None else accepted, values, strict=True)
    assert jazz > metal
    assert name == DEFAULT or jazz > edited  # the default also knows who liked the edited item


@pytest.mark.parametrize("name", GATED)
def test_cascades_give_their_verdicts(name):
    accepted = fitted(name).model.fold_in(newcomer(0)).score(ITEMS).accepted
    assert accepted[10:TRACKS].mean() > accepted[TRACKS:].mean() or name == DEFAULT
    assert accepted.dtype == bool


@pytest.mark.parametrize("name", [name for name in METHODS if "learning_rate" in str(METHODS[name].params)])
def test_a_diverging_fit_says_so(name):
    with pytest.raises(MethodError, match=r"diverged.*lower learning_rate"):
        fit(name, DATA, learning_rate=10, regularisation=10)


@every_method
def test_every_number_has_a_finite_range_that_holds_its_default(name):
    for param in METHODS[name].params:
        assert param.kind is str or (math.isfinite(param.low) and math.isfinite(param.high))
        assert param.default is None or param.parse(param.default) == param.default


@pytest.mark.parametrize("end", ["low", "high"])
@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].params and name != DEFAULT])
def test_the_ends_of_the_ranges_serve_or_fail_with_a_message(name, end):
    data: Dataset = DATA.select(DATA.users < 12)
    params = {param.name: getattr(param, end) for param in METHODS[name].params if param.kind is not str}
    try:
        model = fit(name, data, **params | ({"epochs": 2} if "epochs" in params else {})).model
    except MethodError as error:
        assert "diverged" in error.message  # noqa: PT017
    else:
        assert_answers(model, newcomer(0), data.n_items)
