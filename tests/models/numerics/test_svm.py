import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from models.core.data import History, Scale
from models.numerics.linear_algebra import unit
from models.numerics.svm import MAX_LIKES, Boundaries, fit_boundaries, newest_likes, rbf_of_cosines

SCALE = Scale()
VECTORS = unit(np.random.default_rng(0).normal(1, 1, (400, 8)).astype(np.float32))


def stored_svms(users_likes, nu, gamma):
    return fit_boundaries(users_likes, VECTORS, nu, gamma, progress=lambda share: None)


@pytest.mark.parametrize("stored", [True, False], ids=["stored by training", "fitted on request"])
@pytest.mark.parametrize(
    ("n_likes", "nu", "gamma"), [(1, 0.8, 2.0), (2, 0.8, 2.0), (3, 0.8, 2.0), (40, 0.1, 1.0), (250, 0.8, 4.0)]
)
def test_served_svm_scores_are_those_of_scikit_learns_one_class_svm(n_likes, nu, gamma, stored):
    ratings = [1] * 5 + [5] * n_likes
    items = np.arange(len(ratings))
    liked = newest_likes(History.of(SCALE, items, ratings, times=items))
    svms = stored_svms([liked, items[:3]], nu, gamma) if stored else Boundaries.none(nu, gamma)

    svm = svms.find(liked, VECTORS[liked])
    served = np.log(svm.weights @ rbf_of_cosines(VECTORS[liked] @ VECTORS.T, gamma) / svm.level)

    plain = OneClassSVM(nu=nu, gamma=gamma).fit(VECTORS[items[5:][-MAX_LIKES:]])
    expected = np.log(plain.score_samples(VECTORS) / plain.offset_)
    np.testing.assert_allclose(served, expected, atol=1e-5)


def test_a_stored_svm_is_used_only_for_the_likes_that_it_was_fitted_on():
    liked = np.arange(10)
    svms = stored_svms([liked], nu=0.5, gamma=2.0)
    unfitted = Boundaries.none(nu=0.5, gamma=2.0)
    other_vectors = VECTORS[100:110]

    assert svms.find(liked, other_vectors).level == unfitted.find(liked, VECTORS[liked]).level
    assert svms.find(liked + 100, other_vectors).level == unfitted.find(liked + 100, other_vectors).level
