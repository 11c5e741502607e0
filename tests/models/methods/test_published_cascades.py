"""The published cascades, against scikit-learn's SVMs on dense features."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC, OneClassSVM

from models.features.content import fit_content
from tests.support.cases import TRACKS, fit, history, indexes, listed, newcomer, table, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
FEATURES = fit_content(DATA.item_attributes).encode(DATA.item_attributes).toarray()
SEEN = newcomer(0)


def test_level_1_is_the_one_class_svm_of_the_likes():
    svm = OneClassSVM(nu=0.4, gamma=2).fit(FEATURES[SEEN.liked])
    values, accepted = fit("one-class-svm", DATA, nu=0.4, gamma=2).model.fold_in(SEEN).score(ITEMS)
    assert values == pytest.approx(svm.decision_function(FEATURES) / (0.4 * len(SEEN.liked)), abs=2e-3)
    assert (accepted == (values >= 0)).all()


@pytest.mark.parametrize("nu", [0.1, 0.5, 0.9])
def test_nu_bounds_the_share_of_likes_that_are_rejected(nu):
    sounds = [{"sound": sound} for sound in np.random.default_rng(0).exponential(size=(100, 3)).tolist()]
    data = table([[5] * 100], sounds)
    accepted = fit("one-class-svm", data, nu=nu).model.fold_in(data.history(0)).score(np.arange(100)).accepted
    assert nu - 0.2 <= 1 - accepted.mean() <= nu


@pytest.mark.parametrize("level2", ["pearson", "vector", "personality"])
def test_accepted_items_get_level_2s_rating_and_the_rest_the_mean_dislike(level2):
    fitted, second = fit(f"cascade-{level2}", DATA), fit(level2, DATA).model.fold_in(SEEN)
    profile = fitted.model.fold_in(SEEN)
    values, accepted = profile.score(ITEMS)
    expected = np.where(accepted, second.predict(ITEMS).clip(4, 5), DATA.ratings[DATA.ratings < 4].mean())
    assert profile.predict(ITEMS) == pytest.approx(expected)
    assert values[accepted] == pytest.approx(second.score(ITEMS).values[accepted])
    verdicts = accepted[listed(fitted, SEEN, 40)].tolist()
    assert verdicts == sorted(verdicts, reverse=True)
    assert set(verdicts) == {True, False}


def test_without_dislikes_a_rejected_item_gets_the_low_end_of_the_scale():
    model = fit("cascade-pearson", DATA.select(DATA.likes > 0)).model
    assert model.fold_in(SEEN).predict(indexes(TRACKS + 9))[0] == 1


def test_a_history_without_likes_gets_verdicts_that_agree_with_its_ratings():
    profile = fit("cascade-pearson", DATA).model.fold_in(history({0: 1}))
    assert profile.fallback == "popular"
    assert (profile.score(ITEMS).accepted == (profile.predict(ITEMS) >= 4)).all()


def test_cascade_content_grades_by_a_multi_class_svm():
    seen = history({item: 5 if item % 5 < 2 else 4 for item in range(15)})
    profile = fit("cascade-content", DATA, cost=50).model.fold_in(seen)
    accepted = profile.score(ITEMS).accepted
    expected = SVC(C=50, gamma=0.5).fit(FEATURES[seen.items], seen.ratings).predict(FEATURES[accepted])
    assert profile.predict(ITEMS)[accepted].tolist() == expected.tolist()
    assert set(expected) == {4, 5}


@pytest.mark.parametrize(("name", "params"), [("positive-unlabelled", {}), ("transductive", {"rounds": 1})])
def test_likes_stand_against_unrated_items_with_unequal_costs(name, params):
    rows = np.setdiff1d(ITEMS, SEEN.items[SEEN.likes == 0])
    positive = np.isin(rows, SEEN.liked)

    def decisions():
        costs = {True: 3 * len(rows) / 2 / positive.sum(), False: len(rows) / 2 / (~positive).sum()}
        return SVC(gamma=0.5, class_weight=costs).fit(FEATURES[rows], positive).decision_function(FEATURES)

    if name == "transductive":  # a tenth of the 46 unrated items, rounded up
        positive[np.argsort(np.where(positive, np.inf, -decisions()[rows]))[:5]] = True
    gate = fit(name, DATA, like_cost=3, unrated=100, **params).model.fold_in(SEEN).gate
    assert gate.decide(ITEMS) == pytest.approx(decisions(), abs=0.02)


def test_level_1_explains_by_the_nearest_like_and_what_they_share():
    tags = [["sax", "live"], ["harp", "studio"], ["sax", "demo"], ["harp", "live"], ["studio", "demo"]]
    data = replace(table([[5] * 5]), item_attributes=[{"tags": own} for own in tags])
    (explanation,) = fit("one-class-svm", data).model.fold_in(history({0: 5, 1: 5})).explain(indexes(2))
    assert explanation == ((0,), (("tags", "sax"),))
