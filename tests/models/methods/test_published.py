"""The published cascades, against scikit-learn's SVMs on dense features."""

import numpy as np
import pytest
from sklearn.svm import SVC, OneClassSVM

from models.features.content import fit_content
from models.numerics.svm import rbf_of_cosines
from tests.support.cases import JAZZ, TRACKS, fit, fold_in, history, indexes, listed, newcomer, table, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
FEATURES = fit_content(DATA.item_attributes).encode(DATA.item_attributes).toarray()
SEEN = newcomer(JAZZ)


def test_the_kernel_from_cosines_equals_the_rbf_kernel_of_the_features():
    gate = fold_in("one-class-svm", DATA, SEEN, gamma=2).gate
    expected = rbf_of_cosines(FEATURES @ FEATURES[SEEN.liked].T, 2)
    np.testing.assert_allclose(gate.kernel(ITEMS), expected, atol=1e-5)


def test_level_1_is_the_one_class_svm_of_the_likes():
    svm = OneClassSVM(nu=0.4, gamma=2).fit(FEATURES[SEEN.liked])
    expected = svm.decision_function(FEATURES) / (0.4 * len(SEEN.liked))
    values, accepted = fold_in("one-class-svm", DATA, SEEN, nu=0.4, gamma=2).score(ITEMS)
    assert values == pytest.approx(expected, abs=2e-3)
    assert (accepted == (values >= 0)).all()


@pytest.mark.parametrize("nu", [0.1, 0.5, 0.9])
def test_nu_bounds_the_share_of_likes_that_are_rejected(nu):
    sounds = np.random.default_rng(0).exponential(size=(100, 3)).tolist()
    data = table([[5] * 100], [{"sound": sound} for sound in sounds])
    profile = fold_in("one-class-svm", data, data.history(0), nu=nu)
    accepted = profile.score(np.arange(100)).accepted
    assert nu - 0.2 <= 1 - accepted.mean() <= nu


@pytest.mark.parametrize("level2", ["pearson", "vector", "personality"])
def test_accepted_items_get_level_2s_rating_and_the_rest_the_mean_dislike(level2):
    fitted = fit(f"cascade-{level2}", DATA)
    profile = fitted.model.fold_in(SEEN)
    alone = fold_in(level2, DATA, SEEN)
    values, accepted = profile.score(ITEMS)
    mean_dislike = DATA.ratings[DATA.ratings < 4].mean()
    expected = np.where(accepted, alone.predict(ITEMS).clip(4, 5), mean_dislike)
    assert profile.predict(ITEMS) == pytest.approx(expected)
    assert values[accepted] == pytest.approx(alone.score(ITEMS).values[accepted])

    verdicts = accepted[listed(fitted, SEEN, 40)].tolist()
    assert verdicts == sorted(verdicts, reverse=True)
    assert set(verdicts) == {True, False}


def test_without_dislikes_a_rejected_item_gets_the_low_end_of_the_scale():
    profile = fold_in("cascade-pearson", DATA.select(DATA.likes > 0), SEEN)
    assert profile.predict(indexes(TRACKS + 9))[0] == 1


def test_a_history_without_likes_gets_verdicts_that_agree_with_its_ratings():
    profile = fold_in("cascade-pearson", DATA, history({0: 1}))
    assert profile.fallback == "popular"
    assert (profile.score(ITEMS).accepted == (profile.predict(ITEMS) >= 4)).all()


def test_cascade_content_grades_by_a_multi_class_svm():
    seen = history({item: 5 if item % 5 < 2 else 4 for item in range(15)})
    profile = fold_in("cascade-content", DATA, seen, cost=50)
    accepted = profile.score(ITEMS).accepted
    svm = SVC(C=50, gamma=0.5).fit(FEATURES[seen.items], seen.ratings)
    expected = svm.predict(FEATURES[accepted])
    assert profile.predict(ITEMS)[accepted].tolist() == expected.tolist()
    assert set(expected) == {4, 5}


UNRATED = np.setdiff1d(ITEMS, SEEN.items)


def two_class_decisions(positives):
    """Return every item's decision under an SVM on the likes and the unrated items. Positives weigh 3 times as much."""
    examples = np.union1d(SEEN.liked, UNRATED)
    labels = np.isin(examples, positives)
    half = len(examples) / 2
    costs = {True: 3 * half / labels.sum(), False: half / (~labels).sum()}
    svm = SVC(gamma=0.5, class_weight=costs).fit(FEATURES[examples], labels)
    return svm.decision_function(FEATURES)


def test_positive_unlabelled_sets_the_likes_against_unrated_items_with_unequal_costs():
    gate = fold_in("positive-unlabelled", DATA, SEEN, like_cost=3, unrated=100).gate
    assert gate.decide(ITEMS) == pytest.approx(two_class_decisions(SEEN.liked), abs=0.02)


def test_transductive_takes_the_most_promising_unrated_items_for_likes():
    first_round = two_class_decisions(SEEN.liked)
    promising = UNRATED[np.argsort(-first_round[UNRATED])[:5]]  # a tenth of the 46, rounded up
    expected = two_class_decisions(np.concatenate([SEEN.liked, promising]))
    gate = fold_in("transductive", DATA, SEEN, like_cost=3, unrated=100, rounds=1).gate
    assert gate.decide(ITEMS) == pytest.approx(expected, abs=0.02)


def test_level_1_explains_by_the_nearest_like_and_what_they_share():
    tags = [["sax", "live"], ["harp", "studio"], ["sax", "demo"], ["harp", "live"], ["studio", "demo"]]
    data = table([[5] * 5], [{"tags": own} for own in tags])
    (explanation,) = fold_in("one-class-svm", data, history({0: 5, 1: 5})).explain(indexes(2))
    assert explanation.items == (0,)
    assert explanation.attributes == (("tags", "sax"),)
