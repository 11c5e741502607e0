import numpy as np
import pytest

from models.core.method import top
from models.numerics.selection import highest_positive

RANDOM = np.random.default_rng(0)
SCORES = {
    "none": [],
    "distinct": RANDOM.standard_normal(1000),
    "tied": RANDOM.integers(-2, 4, 1000),
    "of every size": np.exp(RANDOM.uniform(-100, 88, 1000)),
    "one rounding step apart": 1 + RANDOM.integers(0, 5, 1000) * np.finfo(np.float32).eps,
    "none positive": [0.0, -0.0, -1.0],
}


@pytest.mark.parametrize("count", [1, 3, 200, 2000])
@pytest.mark.parametrize("kind", SCORES)
def test_bisection_selects_what_top_does(kind, count):
    scores = np.array(SCORES[kind], np.float32)
    assert sorted(highest_positive(scores, count)) == sorted(top(scores, scores > 0, count))
