import numpy as np
import pytest

from models.core.method import top
from models.ranking.ordering import Ranking


@pytest.mark.parametrize("share", [0.001, 0.1, 1])
@pytest.mark.parametrize("levels", [1, 50, 10**6])
def test_the_top_of_a_large_catalogue_is_exact_and_ties_go_to_the_lower_index(share, levels):
    random = np.random.default_rng(0)
    scores, eligible = random.integers(levels, size=30_000).astype(np.float32), random.random(30_010) < share
    expected = [item for item in np.argsort(-scores, kind="stable") if eligible[item]][:100]
    assert sorted(top(scores, eligible, 100)) == sorted(expected)


def test_a_ranking_sorts_by_tier_then_falling_score_then_item():
    random = np.random.default_rng(0)
    scores = random.choice(np.array([-3e38, -2.5, -1e-30, -0.0, 0.0, 1e-30, 1, 1.0000001, 3e38], np.float32), 2000)
    items, tiers = random.choice(2**28, 2000, replace=False).astype(np.int32), random.integers(4, size=2000, dtype="i1")
    assert (Ranking(items, scores, tiers).sorted().items == items[np.lexsort((items, -scores, tiers))]).all()
