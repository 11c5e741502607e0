import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import Ridge

from models.numerics.linear_algebra import ridge, row_products, truncated_svd


def test_ridge_equals_scikit_learns():
    random = np.random.default_rng(0)
    features = random_array((200, 30), density=0.1, format="csr", dtype=np.float32, rng=random)
    targets = random.normal(size=(200, 4))
    weights = random.random(200)
    expected = Ridge(alpha=2, fit_intercept=False).fit(features.toarray(), targets, weights).coef_.T
    np.testing.assert_allclose(ridge(features, targets, weights, penalty=2), expected, atol=1e-4)


def test_an_svd_is_zero_past_the_rank_of_the_matrix_and_in_its_empty_columns():
    matrix = np.array([[0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 1, 1]], np.float32)
    values, vectors = truncated_svd(csr_array(matrix), rank=5, seed=0)
    np.testing.assert_allclose((vectors * values**2) @ vectors.T, matrix.T @ matrix, atol=1e-5)
    assert not values[2:].any()
    assert not vectors[:, 2:].any()
    assert not vectors[0].any()


def test_the_svd_of_an_empty_matrix_is_zero():
    values, vectors = truncated_svd(csr_array((3, 4), dtype=np.float32), rank=2, seed=0)
    assert values.tolist() == [0, 0]
    assert vectors.tolist() == [[0, 0]] * 4


@pytest.mark.parametrize("width", [16, 33])
def test_row_products_are_those_of_the_chosen_rows_first_columns(width):
    random = np.random.default_rng(0)
    rows = random.standard_normal((20, 33), np.float32)
    vector = random.standard_normal(width, np.float32)
    indexes = np.array([7, 0, 19, 7], np.int32)
    np.testing.assert_allclose(row_products(rows, indexes, vector), rows[indexes, :width] @ vector, atol=1e-5)
