import numpy as np

from models.core.method import Scores
from models.ranking.ordering import Tier, fill, order


def test_accepted_items_come_first_then_higher_scores_then_lower_indexes():
    items = np.array([5, 4, 3, 2, 1])
    scores = Scores(np.array([9, 1, 1, 2, -1.0]), accepted=np.array([False, True, True, True, True]))
    assert order(items, scores).items.tolist() == [2, 3, 4, 1, 5]


def test_a_short_pool_is_filled_with_the_most_popular_eligible_items():
    pool = order(np.array([1]), Scores(np.array([0.5])))
    popularity = np.array([2, 9, 8, 2, 3], np.float32)
    eligible = np.array([True, True, False, True, True])
    filled = fill(pool, popularity, eligible, 3)
    assert filled.items.tolist() == [1, 4, 0]
    assert filled.tiers.tolist() == [Tier.ACCEPTED, Tier.POPULAR, Tier.POPULAR]
