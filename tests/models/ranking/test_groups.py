import numpy as np

from models.core.method import ScoredCatalogue
from models.ranking.groups import Group
from models.ranking.reranking import normalised_scores


def test_nash_keeps_taking_the_item_that_most_raises_the_product_of_the_members_totals():
    scores = np.random.default_rng(0).random((3, 20))
    utilities = np.array([normalised_scores(row) for row in scores])
    totals = np.full(3, 1e-3)
    expected = {}
    while len(expected) < 20:
        rises = np.log1p(utilities / totals[:, None]).sum(axis=0)
        rises[list(expected)] = -np.inf
        best = rises.argmax()
        expected[best] = rises[best]
        totals += utilities[:, best]

    group = Group([ScoredCatalogue(row) for row in scores], "nash")
    found = group.score(np.arange(20)).values
    np.testing.assert_allclose(found[list(expected)], list(expected.values()))
