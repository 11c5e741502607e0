"""The item-to-item weights, against their loss's gradient and against scikit-learn's regressions."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import ElasticNet, Ridge

from models.methods.linear.bpr_slim import weight_steps
from models.numerics.sparse import user_item_matrix
from tests.support.cases import fold_in, history, indexes, two_camps
from tests.support.gradients import PENALTY, RATE, after_one_step, floats

DATA = two_camps()
LIKES = user_item_matrix(DATA, DATA.likes).toarray().astype(float)


def test_a_bpr_slim_step_moves_only_the_weights_from_the_users_likes():
    # The user likes items 0 and 1. The pair is item 0, with neighbours 1 and 3, against item 2, with 0 and 1.
    weights = floats(0.5, 0.7, 0.2, -0.1)
    from_likes = [0, 2, 3]

    def loss(used):
        positive = used[0]
        negative = used[1] + used[2]
        return -np.log(expit(positive - negative))

    (moved,) = after_one_step(loss, [weights[from_likes]])
    expected = weights.copy()
    expected[from_likes] = moved
    weight_steps(
        users=indexes(0),
        positives=indexes(0),
        negatives=indexes(2),
        strengths=floats(1),
        like_starts=np.array([0, 2]),
        like_items=indexes(0, 1),
        like_values=floats(1, 1),
        starts=np.array([0, 2, 2, 4, 4]),
        neighbours=indexes(1, 3, 0, 1),
        weights=weights,
        rate=RATE,
        penalty=PENALTY,
    )
    np.testing.assert_allclose(weights, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "params", "regression"),
    [
        ("ease", {"regularisation": 10}, Ridge(10, fit_intercept=False)),
        ("slim", {"l1": 2, "l2": 6}, ElasticNet(8 / len(LIKES), l1_ratio=0.25, fit_intercept=False, positive=True)),
    ],
)
def test_item_weights_regress_each_item_on_the_others(name, params, regression):
    liked = np.arange(1, 21)
    weights = regression.fit(LIKES[:, 1:], LIKES[:, 0]).coef_[: len(liked)]
    profile = fold_in(name, DATA, history(dict.fromkeys(liked, 5)), **params)
    assert profile.score(indexes(0)).values[0] == pytest.approx(weights.sum(), abs=1e-3)
    strongest = liked[np.argsort(-weights)[:3]]
    (explanation,) = profile.explain(indexes(0))
    assert explanation.items == tuple(strongest)
