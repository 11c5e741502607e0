"""The neighbourhood equations, against sums by hand and plain loops."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.methods.knn.similarity import keep_highest
from tests.support.cases import fit, history, indexes, table

RATINGS = [[5, 3, 1, 5, None], [2, 4, 3, 1, 4], [4, 2, None, 3, 2], [None, None, 2, None, 5]]
MINE = {0: 5, 1: 3, 2: 1}


def predicted(name, data, ratings, item, **params):
    return fit(name, data, **params).model.fold_in(history(ratings)).predict(indexes(item))[0]


def test_pearson_weighs_deviations_by_shrunk_correlation():
    # Correlations 1, −½ and 1, over 3, 3 and 2 co-ratings. The three users' means are 3.5, 2.8 and 2.75.
    weights, deviations = np.array([1 * 2 / 4, -0.5 * 2 / 4, 1 * 1 / 3]), np.array([1.5, -1.8, 0.25])
    expected = 3 + weights @ deviations / abs(weights).sum()
    assert predicted("pearson", table(RATINGS), MINE, 3, shrinkage=2) == pytest.approx(expected)


def test_the_nearest_are_chosen_among_those_who_rated_the_item():
    assert predicted("pearson", table(RATINGS), MINE, 3, neighbours=1) == pytest.approx(3 + 1.5)
    assert predicted("pearson", table(RATINGS), MINE, 4, neighbours=1) == pytest.approx(3 - 0.75)


def test_equal_ratings_correlate_with_nobody():
    assert fit("pearson", table(RATINGS)).model.fold_in(history({0: 4.1, 1: 4.1, 2: 4.1})).fallback == "popular"


def test_vector_takes_each_norm_over_all_of_a_users_ratings():
    weights, deviations = np.array([35 / 60**0.5, 25 / 46**0.5, 26 / 33**0.5]), np.array([1.5, -1.8, 0.25])
    assert predicted("vector", table(RATINGS), MINE, 3) == pytest.approx(3 + weights @ deviations / weights.sum())


def test_personality_mixes_gaussians_by_each_users_likelihood():
    def noise(reported, true):
        return math.exp(-((reported - true) ** 2) / 2) / sum(math.exp(-((r - true) ** 2) / 2) for r in range(1, 6))

    profile = fit("personality", table(RATINGS)).model.fold_in(history(MINE))
    odds = [math.prod(noise(r, row[j]) if row[j] else 1 / 5 for j, r in MINE.items()) for row in RATINGS]
    for item in (3, 4):
        raters = [(odd, row[item]) for odd, row in zip(odds, RATINGS, strict=True) if row[item]]
        mixed = np.array([sum(odd * noise(level, true) for odd, true in raters) for level in range(1, 6)])
        assert profile.predict(indexes(item))[0] == 1 + mixed.argmax()
        assert profile.score(indexes(item)).values[0] == pytest.approx(mixed @ np.arange(1, 6) / mixed.sum(), 1e-4)


# The target's set has 3 members and the neighbour's 4, of which they share 2.
@pytest.mark.parametrize(
    ("similarity", "expected"),
    [
        ("cosine", 2 / 12**0.5),
        ("jaccard", 2 / 5),
        ("conditional", 2 / 3),
        ("bidirectional", 2 / (3**0.25 * 4**0.75)),
        ("cooccurrence", 2),
    ],
)
def test_similarities_of_sets(similarity, expected):
    sets, params = [[5, 5, 5, None, None], [None, 5, 5, 5, 5]], {"similarity": similarity, "alpha": 0.25}
    by_user = fit("user-knn", table(sets[1:]), **params).model.fold_in(history({0: 5, 1: 5, 2: 5}))
    by_item = fit("item-knn", table(np.array(sets).T), **params).model.fold_in(history({1: 5}))
    assert by_user.score(indexes(4)).values[0] == pytest.approx(expected)
    assert by_item.score(indexes(0)).values[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["user-knn", "item-knn"])
def test_knn_adds_positive_neighbours_residuals_to_the_baseline(name):
    ratings = np.random.default_rng(0).integers(1, 6, (9, 8))
    data, items = table(ratings), np.arange(8)
    baseline, mine = fit("baseline", data).model, dict(enumerate([5, 1, 4, 2, 2, 5, 3]))
    residuals = ratings - [baseline.fold_in(data.history(user)).predict(items) for user in range(9)]
    centre = baseline.fold_in(history(mine)).predict(items)
    own = list(mine.values()) - centre[:7]
    if name == "user-knn":
        weights, values = np.corrcoef(own, residuals[:, :7])[0, 1:], residuals[:, 7]
    else:
        weights, values = np.corrcoef(residuals.T)[7, :7], own
    assert (weights < 0).any()
    for count in (2, 20):
        kept = np.where(weights >= np.sort(weights)[-count:][0], weights.clip(0), 0)
        found = predicted(name, data, mine, 7, similarity="pearson", neighbours=count)
        assert found == pytest.approx(centre[7] + kept @ values / kept.sum(), 1e-4)


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "vector", "cfstream", "ease", "slim", "wrmf"])
def test_the_explanation_names_the_item_that_led_to_the_recommendation(name):
    data = table([[5, None, 5, None, 1], [None, 5, None, 5, 1]] * 3, times=np.ones((6, 5)))
    profile = fit(name, data).model.fold_in(history({0: 5, 1: 5}))
    assert [explanation.items[0] for explanation in profile.explain(indexes(2, 3))] == [0, 1]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 1, -1, 0.5]) | st.floats(-9, 9, width=32), max_size=40), st.integers(1, 12))
def test_selection_keeps_the_highest_and_lets_earlier_ones_win_ties(values, count):
    weights, labels = np.array(values, np.float32), np.arange(len(values), dtype=np.int32)
    expected = np.sort(np.argsort(-weights, kind="stable")[:count])
    assert labels[: keep_highest(weights, labels, count)].tolist() == expected.tolist()


DRIFTING = table(
    [[5, 5, None, 1], [5, None, 2, 4], [None, 4, 5, 3]],
    [{"genre": "jazz"}, {"genre": "jazz"}, {"genre": "rock"}, {"genre": "rock"}],
    [[10, 10, 10, 10], [100, 100, 100, 100], [95, 95, 95, 95]],
)


def test_a_stream_counts_only_the_window_of_the_data_and_of_the_history():
    seen = history({0: 4, 1: 2, 2: 5}, times=[100, 99, 50])
    # The first user and the rating of item 2 are too old. The others' means are 11/3 and 4.
    weights, deviations = np.array([20 / 45**0.5, 8 / 50**0.5]), np.array([1 / 3, -1])
    for neighbours, expected in ((9, 3 + weights @ deviations / weights.sum()), (1, 3 + 1 / 3)):
        model = fit("cfstream", DRIFTING, window=2, step=5, neighbours=neighbours).model
        assert model.fold_in(seen).predict(indexes(3))[0] == pytest.approx(expected)
    assert model.fold_in(history({0: 4}, times=[90])).fallback == "popular"


def test_xstreams_mixes_the_similarity_of_profiles_with_that_of_ratings():
    genres = [{"genre": genre, "year": year} for genre, year in (("a", 1), ("a", 2), ("b", 4), ("b", 7))]
    data = table([[5, 5, 4, 1], [4, None, 2, 4], [None, 1, 5, 5]], genres, np.ones((3, 4)))
    # Likes of genre a, of genre b and with a year; then the years' minimum, maximum and mean. The last is the user's.
    profiles = np.array([[2, 1, 3, 1, 4, 7 / 3], [1, 1, 2, 1, 7, 4], [0, 2, 2, 4, 7, 5.5], [2, 0, 2, 1, 2, 1.5]])
    profiles[:, 3:] -= profiles[:3, 3:].mean(axis=0)
    profiles /= np.sqrt(np.square(profiles[:3]).mean(axis=0))
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    by_ratings = np.array([45 / 67**0.5, 16 / 6, 5 / 51**0.5]) / 41**0.5
    weights = (0.25 * profiles[:3] @ profiles[3] + 0.75 * by_ratings).clip(0)
    expected = 4.5 + weights @ [1 - 15 / 4, 4 - 10 / 3, 5 - 11 / 3] / weights.sum()
    assert predicted("xstreams", data, {0: 4, 1: 5}, 3, weight=0.25) == pytest.approx(expected, 1e-5)


def test_one_stray_early_time_does_not_stretch_the_default_step():
    times = 1e9 + np.arange(200.0).reshape(20, 10)
    times[0, 0] = 0
    assert fit("cfstream", table(np.full((20, 10), 4), times=times)).model.report()["window"]["step"] < 10
