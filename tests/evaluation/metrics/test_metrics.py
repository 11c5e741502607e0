import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array
from sklearn import metrics as reference

from evaluation.metrics import formulas, ratios
from evaluation.metrics.formulas import EMPTY
from evaluation.metrics.ratios import Ratio
from models.core.data import Scale


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("metric", "expected"), [("rmse", reference.root_mean_squared_error), ("mae", reference.mean_absolute_error)]
)
def test_errors_agree_with_scikit_learn_for_all_rows_and_for_one_user(random, metric, expected):
    row_users = random.integers(9, size=200)  # the tenth user has no row
    ratings = random.uniform(1, 5, 200)
    predicted = random.uniform(1, 5, 200)
    ratio = formulas.errors(row_users, 10, ratings, predicted)[metric]
    assert ratio.value() == pytest.approx(expected(ratings, predicted))
    of_user_3 = row_users == 3
    assert ratio.by_user()[3] == pytest.approx(expected(ratings[of_user_3], predicted[of_user_3]))
    assert np.isnan(ratio.by_user()[9])


def test_rows_without_a_rating_or_a_prediction_have_no_error():
    row_users = np.array([0, 0, 0, 0, 1])
    ratings = np.array([5, 5, np.nan, 3, 1])
    predicted = np.array([4, 4, 2, np.nan, 5])
    errors = formulas.errors(row_users, 2, ratings, predicted)
    assert errors["mae"].value() == 2
    assert errors["user_mae"].value() == 2.5

    without_ratings = formulas.errors(np.array([0]), 1, np.array([np.nan]), np.array([3.0]))
    assert without_ratings["rmse"].value() is None


def test_classification_metrics_agree_with_scikit_learn(random):
    liked = random.random(300) < 0.4
    chosen = random.random(300) < 0.6
    found = formulas.classification(random.integers(20, size=300), 20, liked, chosen)
    assert found["precision"].value() == pytest.approx(reference.precision_score(liked, chosen))
    assert found["recall"].value() == pytest.approx(reference.recall_score(liked, chosen))
    assert found["f1"].value() == pytest.approx(reference.f1_score(liked, chosen))
    assert found["accuracy"].value() == pytest.approx(reference.accuracy_score(liked, chosen))


def test_ndcg_and_map_agree_with_scikit_learn(random):
    liked = random.random((40, 25)) < 0.2
    liked[:, 7] = True  # so that every user is measured
    falling_scores = np.broadcast_to(-np.arange(25), liked.shape)

    def ranking_at(k):
        return formulas.ranking(liked[:, :k], liked.sum(axis=1), np.zeros((40, k), bool))

    expected_ndcg = reference.ndcg_score(liked, falling_scores, k=5)
    assert ranking_at(5)["ndcg"].value() == pytest.approx(expected_ndcg)
    expected_map = reference.average_precision_score(liked, falling_scores, average="samples")
    assert ranking_at(25)["map"].value() == pytest.approx(expected_map)


def test_ranking_metrics_on_a_worked_case():
    hits = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]], bool)
    n_likes = np.array([5, 1, 0])
    in_popular_list = np.array([[1, 1, 0, 0]] * 3, bool)
    found = formulas.ranking(hits, n_likes, in_popular_list)
    first_user = {"precision": 2 / 4, "recall": 2 / 5, "map": 1 / 4, "mrr": 1 / 2, "hit_rate": 1, "serendipity": 1 / 4}
    for metric, expected in first_user.items():
        assert found[metric].by_user()[0] == pytest.approx(expected), metric
        # The second user scores 0. The third liked nothing, and does not count.
        assert found[metric].value() == pytest.approx(expected / 2), metric


def test_the_ranked_score_halves_at_the_fifth_place_and_pools_users():
    listed_gains = np.array([[0, 0, 0, 0, 2], [1, 0, 0, 0, 0]], float)  # each list is worth 1
    score = formulas.ranked_score(listed_gains, row_users=np.array([0, 1, 1]), gains=np.array([2, 1, 2], float))
    best_of_first = 2
    best_of_second = 2 + 2**-0.25
    assert score.by_user() == pytest.approx([100 / best_of_first, 100 / best_of_second])
    assert score.value() == pytest.approx(100 * 2 / (best_of_first + best_of_second))


def test_novelty_diversity_and_coverage_on_worked_cases():
    lists = np.array([[0, 1, 2], [0, 3, EMPTY]])
    novelty = formulas.novelty(lists, rating_counts=np.array([7, 3, 0, 1]), n_all_users=7)
    assert novelty.by_user() == pytest.approx([4 / 3, 1])

    features = csr_array(np.array([[1, 0], [0, 1], [0.6, 0.8], [0, 0]]))  # the last item has none
    diversity = formulas.diversity(lists, features)
    assert diversity.by_user() == pytest.approx([1 - 1.4 / 3, np.nan], nan_ok=True)

    assert formulas.coverage(4, 16) == 0.25


@pytest.mark.parametrize(("missed_like", "bound", "expected"), [(1, "mae_lower", 0.15), (3, "mae_upper", 0.75)])
def test_the_bounds_reach_the_published_example_at_its_extremes(missed_like, bound, expected):
    """TP 3, FN 1, FP 2 and TN 14, where 0 is a dislike and 1 to 3 are likes, give 0.15 and 0.75."""
    accepted = np.array([True] * 3 + [False] + [True] * 2 + [False] * 14)
    ratings = np.array([3, 1, 3, missed_like] + [0] * 16, float)
    predicted = np.where(accepted, 2.0, 0.0)
    bounds = formulas.error_bounds(np.zeros(20, int), 1, ratings, predicted, accepted, Scale(0, 3, 1))
    assert bounds[bound].value() == pytest.approx(expected)


def test_intervals_of_means_are_students_and_differences_are_paired(random):
    one = random.normal(0, 5, 30)
    other = one + random.normal(0.2, 0.1, 30)
    students = stats.ttest_1samp(one, 0).confidence_interval()
    assert Ratio.mean(one).interval() == pytest.approx(tuple(students))

    paired = stats.ttest_rel(one, other).confidence_interval()
    difference = ratios.difference(Ratio.mean(one), Ratio.mean(other))
    assert difference.interval == pytest.approx(tuple(paired))

    assert Ratio.mean(one[:1]).interval() is None


def test_the_interval_of_rmse_holds_the_truth_although_a_users_errors_go_together(random):
    n_users = 150
    n_repeats = 400
    row_users = np.repeat(np.arange(n_users), 20)
    true_rmse = 1  # 0.8² + 0.6² = 1
    n_held = 0
    for _ in range(n_repeats):
        user_biases = random.normal(0, 0.8, n_users)
        errors = user_biases[row_users] + random.normal(0, 0.6, len(row_users))
        rmse = formulas.errors(row_users, n_users, np.zeros(len(row_users)), errors)["rmse"]
        low, high = rmse.interval()
        if low <= true_rmse <= high:
            n_held += 1
    assert 0.91 < n_held / n_repeats < 0.98


def test_batches_add_up_to_the_data_set(random):
    row_users = random.integers(9, size=100)
    ratings = random.random(100)
    predicted = random.random(100)

    def errors_of(rows):
        return formulas.errors(row_users[rows], 9, ratings[rows], predicted[rows])

    whole = errors_of(slice(0, 100))["rmse"]
    combined = ratios.combine([errors_of(slice(0, 30)), errors_of(slice(30, 100))])["rmse"]
    assert combined.value() == pytest.approx(whole.value())
    assert combined.interval() == pytest.approx(whole.interval())
