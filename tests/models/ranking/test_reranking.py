import numpy as np
import pytest

from models.core.method import Scores
from models.numerics.linear_algebra import unit
from models.ranking.diversity import diversify
from models.ranking.ordering import order
from models.ranking.reranking import normalised_scores, sink


def ranking(items):
    return order(np.array(items), Scores(-np.arange(len(items), dtype=float)))


@pytest.mark.parametrize("n_likes", [0, 5])
def test_diversity_follows_its_equation(n_likes):
    pool = ranking(range(40))
    vectors, likes = np.split(unit(np.random.default_rng(0).normal(size=(40 + n_likes, 8)).astype(np.float32)), [40])
    expected = [0]
    while len(expected) < 15:
        to_placed = (vectors @ vectors[expected].T).clip(0) ** 2
        margins = 0.4 * normalised_scores(pool.scores) - 0.6 * to_placed.max(axis=1)
        if n_likes:
            to_likes = (vectors @ likes.T).clip(0) ** 2
            margins += 0.3 * (len(expected) * to_likes.mean(axis=1) - to_placed.sum(axis=1))
        margins[expected] = -np.inf
        expected.append(margins.argmax())
    assert diversify(pool, vectors, likes, 0.6, 15).items.tolist() == expected


def test_an_item_sinks_past_as_many_others_as_it_is_told():
    assert sink(ranking(range(6)), {0: 2.5, 4: 0.5, 9: 3}).items.tolist() == [1, 2, 0, 3, 4, 5]
