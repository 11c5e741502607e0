import numpy as np
import pytest

from models.core.method import top


@pytest.mark.parametrize("share", [0.001, 0.1, 1])
@pytest.mark.parametrize("levels", [1, 50, 10**6])
def test_the_top_of_a_large_catalogue_is_exact_and_ties_go_to_the_lower_index(share, levels):
    random = np.random.default_rng(0)
    scores = random.integers(levels, size=30_000).astype(np.float32)
    eligible = random.random(30_010) < share
    best_first = np.argsort(-scores, kind="stable")
    expected = best_first[eligible[best_first]][:100]
    assert sorted(top(scores, eligible, 100)) == sorted(expected)
