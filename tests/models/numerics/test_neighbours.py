import numpy as np
import pytest
from scipy.sparse import random_array

from models.numerics.neighbours import BLOCK, first_eligible, neighbour_scores, strongest_products
from models.numerics.sparse import CsrArrays
from models.numerics.sparse_slices import entries


def sparse(height, width, seed):
    return random_array((height, width), density=0.1, format="csr", dtype=np.float32, rng=seed)


@pytest.mark.parametrize("diagonal", [False, True])
def test_the_strongest_products_are_the_top_of_the_whole_product(diagonal):
    size = BLOCK + 50
    left = sparse(size, 20, seed=0)
    right = sparse(20, size, seed=1)
    expected = (left @ right).toarray()
    if not diagonal:
        np.fill_diagonal(expected, 0)
    fifth_highest = np.sort(expected, axis=1)[:, [-5]]
    expected[expected < fifth_highest] = 0

    found = strongest_products(left, right, 5, diagonal)
    np.testing.assert_allclose(found.to_csr(size).toarray(), expected, atol=1e-6)


def test_neighbour_scores_are_the_weighted_sum_of_the_known_rows():
    matrix = sparse(30, 30, seed=0)
    neighbours = CsrArrays.of(matrix)
    sources = np.array([4, 29, 30, 7])
    weights = np.array([1, -2, 5, 0.5])
    expected = np.array([1, -2, 0.5]) @ matrix[[4, 29, 7]]
    np.testing.assert_allclose(neighbour_scores(neighbours, sources, weights, 30), expected, atol=1e-6)
    np.testing.assert_allclose(entries(neighbours, sources).total(weights, 30), expected, atol=1e-6)


@pytest.mark.parametrize("count", [0, 10, 100])
def test_the_first_eligible_items_keep_their_order(count):
    random = np.random.default_rng(0)
    order = random.permutation(60).astype(np.int32)
    eligible = random.random(50) < 0.5
    known = order[order < 50]
    assert first_eligible(order, eligible, count).tolist() == known[eligible[known]][:count].tolist()
