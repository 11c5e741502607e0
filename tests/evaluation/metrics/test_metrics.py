import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array
from sklearn import metrics as reference

from evaluation.metrics import formulas, tally
from evaluation.metrics.formulas import EMPTY
from evaluation.metrics.tally import Ratio
from models.core.data import Scale


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_errors_agree_with_scikit_learn_for_all_rows_and_for_one_user(random):
    owners, ratings, predicted = random.integers(9, size=200), random.uniform(1, 5, 200), random.uniform(1, 5, 200)
    found, theirs = formulas.errors(owners, 10, ratings, predicted), owners == 3
    for name, expected in (("rmse", reference.root_mean_squared_error), ("mae", reference.mean_absolute_error)):
        assert found[name].value() == pytest.approx(expected(ratings, predicted))
        assert found[name].by_user()[3] == pytest.approx(expected(ratings[theirs], predicted[theirs]))
        assert np.isnan(found[name].by_user()[9])


def test_rows_without_a_rating_or_a_prediction_have_no_error():
    found = formulas.errors(
        np.array([0, 0, 0, 0, 1]), 2, np.array([5, 5, np.nan, 3, 1]), np.array([4, 4, 2, np.nan, 5])
    )
    assert (found["mae"].value(), found["user_mae"].value()) == (2, 2.5)
    assert formulas.errors(np.array([0]), 1, np.array([np.nan]), np.array([3.0]))["rmse"].value() is None


def test_decisions_agree_with_scikit_learn(random):
    liked, chosen = random.random(300) < 0.4, random.random(300) < 0.6
    for name, ratio in formulas.decisions(random.integers(20, size=300), 20, liked, chosen).items():
        assert ratio.value() == pytest.approx(getattr(reference, f"{name}_score")(liked, chosen))


def test_ndcg_and_map_agree_with_scikit_learn(random):
    liked = random.random((40, 25)) < 0.2
    liked[:, 7] = True
    scores, wanted = np.broadcast_to(-np.arange(25), liked.shape), liked.sum(axis=1)
    top, whole = (formulas.ranking(liked[:, :k], wanted, np.zeros((40, k), bool)) for k in (5, 25))
    assert top["ndcg"].value() == pytest.approx(reference.ndcg_score(liked, scores, k=5))
    assert whole["map"].value() == pytest.approx(reference.average_precision_score(liked, scores, average="samples"))


def test_ranking_metrics_on_a_worked_case():
    hits = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]], bool)
    obvious = np.array([[1, 1, 0, 0]] * 3, bool)
    found = formulas.ranking(hits, np.array([5, 1, 0]), obvious)  # the third user liked nothing, and does not count
    first = {"precision": 2 / 4, "recall": 2 / 5, "map": 1 / 4, "mrr": 1 / 2, "hit_rate": 1, "serendipity": 1 / 4}
    assert {name: found[name].by_user()[0] for name in first} == pytest.approx(first)
    assert {name: 2 * found[name].value() for name in first} == pytest.approx(first)


def test_the_ranked_score_halves_at_the_fifth_place_and_pools_users():
    listed = np.array([[0, 0, 0, 0, 2], [1, 0, 0, 0, 0]], float)
    score = formulas.ranked_score(listed, np.array([0, 1, 1]), np.array([2, 1, 2], float))
    best = 2, 2 + 2**-0.25
    assert score.by_user() == pytest.approx([50, 100 / best[1]])
    assert score.value() == pytest.approx(100 * 2 / sum(best))


def test_novelty_diversity_and_coverage_on_worked_cases():
    lists = np.array([[0, 1, 2], [0, 3, EMPTY]])
    assert formulas.novelty(lists, np.array([7, 3, 0, 1]), 7).by_user() == pytest.approx([4 / 3, 1])
    features = csr_array(np.array([[1, 0], [0, 1], [0.6, 0.8], [0, 0]]))
    assert formulas.diversity(lists, features).by_user() == pytest.approx([1 - 1.4 / 3, np.nan], nan_ok=True)
    assert formulas.coverage(4, 16) == 0.25


def test_the_bounds_reach_the_published_example_at_its_extremes():
    """TP 3, FN 1, FP 2 and TN 14, where 0 is a dislike and 1 to 3 are likes, give 0.15 and 0.75."""
    accepted = np.array([True] * 3 + [False] + [True] * 2 + [False] * 14)
    for missed_like, bound, expected in ((1, "mae_lower", 0.15), (3, "mae_upper", 0.75)):
        ratings = np.array([3, 1, 3, missed_like] + [0] * 16, float)
        bounds = formulas.error_bounds(np.zeros(20, int), 1, ratings, 2.0 * accepted, accepted, Scale(0, 3, 1))
        assert bounds[bound].value() == pytest.approx(expected)


def test_intervals_of_means_are_students_and_differences_are_paired(random):
    one = random.normal(0, 5, 30)
    other = one + random.normal(0.2, 0.1, 30)
    assert Ratio.mean(one).interval() == pytest.approx(tuple(stats.ttest_1samp(one, 0).confidence_interval()))
    _, paired = tally.difference(Ratio.mean(one), Ratio.mean(other))
    assert paired == pytest.approx(tuple(stats.ttest_rel(one, other).confidence_interval()))
    assert Ratio.mean(one[:1]).interval() is None


def test_the_interval_of_rmse_holds_the_truth_although_a_users_errors_go_together(random):
    owners, held = np.repeat(np.arange(150), 20), 0
    for _ in range(400):
        errors = random.normal(0, 0.8, 150)[owners] + random.normal(0, 0.6, len(owners))
        low, high = formulas.errors(owners, 150, np.zeros(len(owners)), errors)["rmse"].interval()
        held += low <= 1 <= high
    assert 0.91 < held / 400 < 0.98


def test_batches_add_up_to_the_data_set(random):
    rows = random.integers(9, size=100), random.random(100), random.random(100)
    whole, *parts = (
        formulas.errors(rows[0][some], 9, rows[1][some], rows[2][some])
        for some in (slice(None), slice(30), slice(30, None))
    )
    assert tally.total(parts)["rmse"].value() == pytest.approx(whole["rmse"].value())
    assert tally.total(parts)["rmse"].interval() == pytest.approx(whole["rmse"].interval())
