import numpy as np
import pytest

from models.similarity.attribute_embeddings import fit_attribute_embeddings

ALIKE_IN_PAIRS = {
    "tags": [["a"], ["a"], ["b"], ["b"]],
    "number": [1, 1, 5, 5],
    "vector": [[0, 1], [0, 1], [3, 2], [3, 2]],
}


@pytest.mark.parametrize("kind", ALIKE_IN_PAIRS)
def test_equal_values_are_at_no_distance_and_a_missing_one_is_at_distance_one(kind):
    items = [{"x": value} for value in ALIKE_IN_PAIRS[kind]] + [{}]
    (embedding,) = fit_attribute_embeddings(items, seed=0)
    distances = embedding.distances(np.zeros(5, int), np.arange(5))
    assert distances[[0, 1, 4]].tolist() == [0, 0, 1]
    assert distances[2] > 0.9
    np.testing.assert_allclose(embedding.distances_from(0, 5), distances, atol=1e-5)
    assert embedding.distances_from(4, 5).tolist() == [1] * 5
