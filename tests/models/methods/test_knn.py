"""The neighbourhood equations, against sums by hand and plain loops."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.methods.knn.nearest import keep_highest
from tests.support.cases import fit, fold_in, history, indexes, table

RATINGS = [[5, 3, 1, 5, None], [2, 4, 3, 1, 4], [4, 2, None, 3, 2], [None, None, 2, None, 5]]
MINE = {0: 5, 1: 3, 2: 1}


def predicted(name, data, ratings, item, **params):
    profile = fold_in(name, data, history(ratings), **params)
    return profile.predict(indexes(item))[0]


# The first three users rated item 3, and their means are 3.5, 2.8 and 2.75.
DEVIATIONS = np.array([1.5, -1.8, 0.25])


def test_pearson_weighs_deviations_by_shrunk_correlation():
    correlations = np.array([1, -0.5, 1])
    co_ratings = np.array([3, 3, 2])
    weights = correlations * (co_ratings - 1) / (co_ratings - 1 + 2)
    expected = 3 + weights @ DEVIATIONS / abs(weights).sum()
    assert predicted("pearson", table(RATINGS), MINE, 3, shrinkage=2) == pytest.approx(expected)


def test_the_nearest_are_chosen_among_those_who_rated_the_item():
    assert predicted("pearson", table(RATINGS), MINE, 3, neighbours=1) == pytest.approx(3 + 1.5)
    assert predicted("pearson", table(RATINGS), MINE, 4, neighbours=1) == pytest.approx(3 - 0.75)


def test_equal_ratings_correlate_with_nobody():
    assert fit("pearson", table(RATINGS)).model.fold_in(history({0: 4.1, 1: 4.1, 2: 4.1})).fallback == "popular"


def test_vector_takes_each_norm_over_all_of_a_users_ratings():
    products = np.array([35, 25, 26])
    weights = products / np.sqrt([60, 46, 33])
    expected = 3 + weights @ DEVIATIONS / weights.sum()
    assert predicted("vector", table(RATINGS), MINE, 3) == pytest.approx(expected)


@pytest.mark.parametrize("item", [3, 4])
def test_personality_mixes_gaussians_by_each_users_likelihood(item):
    levels = np.arange(1, 6)

    def noise(true):
        """The probability of reporting each level, which is uniform where the true rating is unknown."""
        if true is None:
            return np.full(5, 1 / 5)
        gaussian = np.exp(-np.square(levels - true) / 2)
        return gaussian / gaussian.sum()

    mixed = np.zeros(5)
    for theirs in RATINGS:
        if theirs[item] is not None:
            likelihood = math.prod(noise(theirs[seen])[rating - 1] for seen, rating in MINE.items())
            mixed += likelihood * noise(theirs[item])

    profile = fold_in("personality", table(RATINGS), history(MINE))
    assert profile.predict(indexes(item))[0] == levels[mixed.argmax()]
    assert profile.score(indexes(item)).values[0] == pytest.approx(mixed @ levels / mixed.sum(), 1e-4)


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
    target = [5, 5, 5, None, None]
    neighbour = [None, 5, 5, 5, 5]
    params = {"similarity": similarity, "alpha": 0.25}
    by_user = fold_in("user-knn", table([neighbour]), history({0: 5, 1: 5, 2: 5}), **params)
    assert by_user.score(indexes(4)).values[0] == pytest.approx(expected)
    by_item = fold_in("item-knn", table(np.transpose([target, neighbour])), history({1: 5}), **params)
    assert by_item.score(indexes(0)).values[0] == pytest.approx(expected)


@pytest.mark.parametrize("neighbours", [2, 20])
@pytest.mark.parametrize("name", ["user-knn", "item-knn"])
def test_knn_adds_positive_neighbours_residuals_to_the_baseline(name, neighbours):
    ratings = np.random.default_rng(0).integers(1, 6, (9, 8))
    data = table(ratings)
    items = np.arange(8)
    baseline = fit("baseline", data).model
    residuals = ratings - [baseline.fold_in(data.history(user)).predict(items) for user in range(9)]

    target = 7  # the user has rated all the others
    mine = dict(enumerate([5, 1, 4, 2, 2, 5, 3]))
    my_baseline = baseline.fold_in(history(mine)).predict(items)
    my_residuals = list(mine.values()) - my_baseline[:target]
    if name == "user-knn":
        weights = np.corrcoef(my_residuals, residuals[:, :target])[0, 1:]
        values = residuals[:, target]
    else:
        weights = np.corrcoef(residuals.T)[target, :target]
        values = my_residuals
    assert (weights < 0).any()

    nearest = np.argsort(-weights)[:neighbours]
    kept = nearest[weights[nearest] > 0]
    expected = my_baseline[target] + np.average(values[kept], weights=weights[kept])
    found = predicted(name, data, mine, target, similarity="pearson", neighbours=neighbours)
    assert found == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("name", ["user-knn", "item-knn", "vector", "cfstream", "ease", "slim", "wrmf"])
def test_the_explanation_names_the_item_that_led_to_the_recommendation(name):
    data = table([[5, None, 5, None, 1], [None, 5, None, 5, 1]] * 3, times=np.ones((6, 5)))
    profile = fit(name, data).model.fold_in(history({0: 5, 1: 5}))
    assert [explanation.items[0] for explanation in profile.explain(indexes(2, 3))] == [0, 1]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 1, -1, 0.5]) | st.floats(-9, 9, width=32), max_size=40), st.integers(1, 12))
def test_selection_keeps_the_highest_and_lets_earlier_ones_win_ties(values, count):
    weights = np.array(values, np.float32)
    labels = np.arange(len(values), dtype=np.int32)
    highest = np.argsort(-weights, kind="stable")[:count]
    n_kept = keep_highest(weights, labels, count)
    assert labels[:n_kept].tolist() == sorted(highest)


DRIFTING = table(
    [[5, 5, None, 1], [5, None, 2, 4], [None, 4, 5, 3]],
    [{"genre": "jazz"}, {"genre": "jazz"}, {"genre": "rock"}, {"genre": "rock"}],
    [[10, 10, 10, 10], [100, 100, 100, 100], [95, 95, 95, 95]],
)


@pytest.mark.parametrize("neighbours", [1, 9])
def test_a_stream_counts_only_the_window_of_the_data_and_of_the_history(neighbours):
    seen = history({0: 4, 1: 2, 2: 5}, times=[100, 99, 50])
    # The first user and the rating of item 2 are too old. The others' means are 11/3 and 4.
    weights = np.array([20 / 45**0.5, 8 / 50**0.5])
    deviations = np.array([1 / 3, -1])
    expected = 3 + np.average(deviations[:neighbours], weights=weights[:neighbours])
    profile = fold_in("cfstream", DRIFTING, seen, window=2, step=5, neighbours=neighbours)
    assert profile.predict(indexes(3))[0] == pytest.approx(expected)


def test_a_history_from_before_the_window_falls_back():
    profile = fold_in("cfstream", DRIFTING, history({0: 4}, times=[90]), window=2, step=5)
    assert profile.fallback == "popular"


def test_xstreams_mixes_the_similarity_of_profiles_with_that_of_ratings():
    items = [{"genre": genre, "year": year} for genre, year in (("a", 1), ("a", 2), ("b", 4), ("b", 7))]
    data = table([[5, 5, 4, 1], [4, None, 2, 4], [None, 1, 5, 5]], items, np.ones((3, 4)))
    # Likes of genre a, of genre b and with a year; then the years' minimum, maximum and mean. The last is the user's.
    profiles = np.array([[2, 1, 3, 1, 4, 7 / 3], [1, 1, 2, 1, 7, 4], [0, 2, 2, 4, 7, 5.5], [2, 0, 2, 1, 2, 1.5]])
    trained = slice(3)
    years = slice(3, None)
    profiles[:, years] -= profiles[trained, years].mean(axis=0)
    profiles /= np.sqrt(np.square(profiles[trained]).mean(axis=0))
    profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
    by_content = profiles[trained] @ profiles[-1]
    by_ratings = np.array([45, 16, 5]) / np.sqrt([67, 36, 51]) / np.sqrt(41)

    weights = (0.25 * by_content + 0.75 * by_ratings).clip(0)
    deviations = [1 - 15 / 4, 4 - 10 / 3, 5 - 11 / 3]
    expected = 4.5 + np.average(deviations, weights=weights)
    assert predicted("xstreams", data, {0: 4, 1: 5}, 3, weight=0.25) == pytest.approx(expected, 1e-5)


def test_one_stray_early_time_does_not_stretch_the_default_step():
    times = 1e9 + np.arange(200.0).reshape(20, 10)
    times[0, 0] = 0
    model = fit("cfstream", table(np.full((20, 10), 4), times=times)).model
    assert model.report()["window"]["step"] < 10
