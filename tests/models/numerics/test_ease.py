import numpy as np
from scipy.sparse import csr_array

from models.numerics.ease import ease


def test_the_weights_equal_the_closed_form():
    random = np.random.default_rng(0)
    likes = (random.random((80, 40)) < 0.2).astype(np.float32)
    inverse = np.linalg.inv(likes.T @ likes + 5 * np.eye(40))
    expected = np.eye(40) - inverse / inverse.diagonal()

    weights = ease(csr_array(likes), penalty=5, neighbours=40)
    np.testing.assert_allclose(weights.to_csr(40).toarray(), expected, atol=1e-5)


def test_only_the_most_rated_items_get_weights():
    likes = csr_array(np.array([[1, 0, 1], [1, 1, 1]], np.float32))
    weights = ease(likes, penalty=1, neighbours=3, max_items=2)
    assert weights.to_csr(3).toarray().astype(bool).tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
