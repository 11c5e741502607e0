import numpy as np
import pytest
from sklearn.svm import OneClassSVM

from models.numerics.linear_algebra import unit
from models.numerics.svm import fit_boundary, rbf


@pytest.mark.parametrize(("likes", "nu", "gamma"), [(3, 0.8, 2.0), (40, 0.1, 1.0), (200, 0.8, 4.0)])
def test_a_boundary_is_that_of_scikit_learns_one_class_svm(likes, nu, gamma):
    vectors = unit(np.random.default_rng(0).normal(1, 1, (likes + 50, 8)).astype(np.float32))
    boundary = fit_boundary(vectors[:likes], nu, gamma)
    expected = OneClassSVM(nu=nu, gamma=gamma).fit(vectors[:likes]).decision_function(vectors)
    found = (rbf(vectors, vectors[:likes], gamma) @ boundary.weights - boundary.level) * nu * likes
    np.testing.assert_allclose(found, expected, atol=1e-4)
