import numpy as np

from models.core.method import Scores
from models.numerics.linear_algebra import unit
from models.ranking.ordering import order
from models.ranking.reranking import diversify, interleave, normalised_scores


def ranking(items):
    return order(np.array(items), Scores(-np.arange(len(items), dtype=float)))


def test_diversity_is_maximal_marginal_relevance():
    pool = ranking(range(40))
    vectors = unit(np.random.default_rng(0).normal(size=(40, 8)).astype(np.float32))
    relevance = 0.4 * normalised_scores(pool.scores)
    expected = [0]
    while len(expected) < 15:
        nearest = (vectors @ vectors[expected].T).max(axis=1).clip(0)
        margins = relevance - 0.6 * nearest
        margins[expected] = -np.inf
        expected.append(margins.argmax())
    assert diversify(pool, vectors, 0.6, 15).items.tolist() == expected


def test_drawn_items_take_evenly_spaced_places_and_no_item_comes_twice():
    mixed = interleave(ranking([0, 1, 2, 3, 4, 5]), ranking([0, 2, 9]), share=0.5)
    assert mixed.items.tolist() == [0, 2, 1, 9, 3, 4]
