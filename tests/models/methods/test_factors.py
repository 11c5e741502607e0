"""The factor and linear models, against their losses' gradients and against other solvers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import ElasticNet, Ridge

from models.methods.factors.bpr import factor_steps
from models.methods.factors.log_linear import level_pass
from models.methods.factors.pairs import Sampler
from models.methods.factors.rating_steps import rating_pass
from models.methods.linear.bpr_slim import weight_steps
from tests.support.cases import TRACKS, fit, history, indexes, listed, newcomer, table, two_camps

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
LIKES = np.zeros((DATA.n_users, DATA.n_items))
LIKES[DATA.users, DATA.items] = DATA.likes
RATE, PENALTY = np.float32(0.1), np.float32(0.3)


def floats(*values):
    return np.array(values, np.float32)


def stepped(loss, arrays):
    """The arrays after one step down the penalised loss, whose gradient is taken numerically."""
    arrays, moved = [array.astype(float) for array in arrays], []
    for array in arrays:
        gradient = np.zeros_like(array)
        for at in np.ndindex(array.shape):
            before = loss(*arrays)
            array[at] += 1e-7
            gradient[at] = (loss(*arrays) - before) / 1e-7
            array[at] -= 1e-7
        moved.append(array - RATE * (gradient + PENALTY * array))
    return moved


@pytest.mark.parametrize("curve", [(), (-2, 4, 0.3, 1.2)])
@pytest.mark.parametrize("terms", ["p", "Y", "pY"])
def test_a_rating_pass_equals_plain_gradient_steps(terms, curve):
    random, targets = np.random.default_rng(0), floats(1, -1, 0.5)
    p, y, q = (random.standard_normal((n, 2), np.float32) for n in (terms.count("p"), 3 * terms.count("Y"), 3))
    of_user, of_items = floats(0.2), floats(0.1, -0.3, 0)
    expected = [array.astype(float) for array in (p, y, q, of_user, of_items)]
    for item, target in enumerate(targets):

        def loss(p, y, vector, of_user, of_item, target=target):
            raw = of_user[0] + of_item[0] + (p.sum(axis=0) + y.sum(axis=0) / 3**0.5) @ vector
            return (target - (curve[0] + curve[1] * expit(curve[2] + curve[3] * raw) if curve else raw)) ** 2 / 2

        views = *expected[:2], expected[2][item], expected[3], expected[4][item : item + 1]
        for view, moved in zip(views, stepped(loss, views), strict=True):
            view[:] = moved
    rows = np.array([0, 3]), indexes(0, 1, 2), targets, np.array([0])
    rating_pass(*rows, p, y, q, of_user, of_items, True, floats(*curve), RATE, PENALTY, RATE, PENALTY)
    for found, wanted in zip((p, y, q, of_user, of_items), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize("name", ["mf", "biased-mf", "svdpp", "item-asymmetric", "user-asymmetric"])
def test_folding_in_minimises_the_penalised_error_of_the_history(name):
    model, seen = fit(name, DATA, factors=3).model, newcomer(0)
    link, free = model.link, len(model.penalties)
    summed = model.implicit[seen.items].sum(axis=0) / len(seen) ** 0.5 if len(model.implicit) else np.zeros(3)

    def ratings(own):
        own = np.pad(own, (0, 4 - free))
        raw = model.vectors[:, 0] + own[0] * (name != "mf") + model.vectors[:, 2:] @ (own[1:] + summed)
        if name in ("mf", "svdpp"):
            return link.mean + link.spread * raw
        return 1 + 4 * expit(link.curve[2] + link.curve[3] * raw)

    def loss(own):
        return np.square((ratings(own)[seen.items] - seen.ratings) / link.spread).sum() + model.penalties @ own**2

    assert model.fold_in(seen).predict(ITEMS) == pytest.approx(ratings(minimize(loss, np.zeros(free)).x), abs=0.01)


def test_a_log_linear_step_descends_the_cross_entropy():
    p, q = np.random.default_rng(0).standard_normal((2, 1, 3, 4), np.float32)
    means = floats(0, 1, -1, 0.5)
    expected = stepped(lambda p, q: -log_softmax(means + p[0, 0] + q[0, 0] + (p * q)[0, 1:].sum(axis=0))[2], [p, q])
    level_pass(indexes(0), indexes(0), indexes(2), means, p, q, RATE, PENALTY)
    np.testing.assert_allclose([p, q], expected, atol=1e-4)


def test_log_linear_folds_in_the_likeliest_user_and_predicts_the_expectation():
    model, seen, levels = fit("log-linear", DATA, factors=2).model, newcomer(0), [1, 2, 4, 5]

    def logits(own):
        return (model.biases + np.einsum("lif,lf->li", model.vectors, own.reshape(4, 3)))[:, :-1]

    def loss(own):
        fitting = log_softmax(logits(own), axis=0)[np.searchsorted(levels, seen.ratings), seen.items]
        return (model.penalties * own.reshape(4, 3) ** 2).sum() / 2 - fitting.sum()

    expected = levels @ softmax(logits(minimize(loss, np.zeros(12)).x), axis=0)
    assert model.fold_in(seen).predict(ITEMS) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("hinge", "bias"), [(False, 0.2), (True, 0.2), (True, 3)])
def test_a_pair_step_descends_its_loss(hinge, bias):
    p, q = floats([0.5, -1, 1]), floats([0.3, 0.2, bias], [-0.4, 0.1, 0])

    def loss(p, q):
        margin = p @ (q[0, :2] - q[1, :2]) + q[0, 2] - q[1, 2]
        return max(0, 1 - margin) if hinge else -np.log(expit(margin))

    user, items = stepped(loss, [p[0, :2], q])
    factor_steps(indexes(0), indexes(0), indexes(1), floats(1), p, q, hinge, RATE, PENALTY, True)
    np.testing.assert_allclose(q, items, atol=1e-4)
    np.testing.assert_allclose(p[0], [*user, 1], atol=1e-4)


def test_a_bpr_slim_step_moves_only_the_weights_from_the_users_likes():
    # The user likes items 0 and 1. Item 0's neighbours are 1 and 3, and item 2's are 0 and 1.
    weights = floats(0.5, 0.7, 0.2, -0.1)
    (moved,) = stepped(lambda w: -np.log(expit(w[0] - w[1] - w[2])), [weights[[0, 2, 3]]])
    pair, likes = (indexes(0), indexes(0), indexes(2), floats(1)), (np.array([0, 2]), indexes(0, 1), floats(1, 1))
    weight_steps(*pair, *likes, np.array([0, 2, 2, 4, 4]), indexes(1, 3, 0, 1), weights, RATE, PENALTY)
    np.testing.assert_allclose(weights, [moved[0], 0.7, *moved[1:]], atol=1e-4)


@pytest.mark.parametrize(("by_popularity", "share"), [(False, 1 / 2), (True, 3 / 4)])
def test_pairs_set_a_like_against_an_unrated_item(by_popularity, share):
    data = table([[5, 1, None, None], [None, None, 2, 2], [None, None, 2, None], [None, None, 2, None]])
    pairs = Sampler.of(data, by_popularity).draw(np.random.default_rng(0), 5000)
    assert (set(pairs.users), set(pairs.liked), set(pairs.unrated)) == ({0}, {0}, {2, 3})
    assert np.mean(pairs.unrated == 2) == pytest.approx(share, abs=0.03)


def test_bpr_learns_on_several_threads():
    assert (listed(fit("bpr", DATA, threads=3), newcomer(0)) < TRACKS).all()


def test_wrmf_reaches_the_fixed_point_of_weighted_least_squares():
    model = fit("wrmf", DATA, factors=3, alpha=2, regularisation=4, epochs=100).model

    def solved(others, likes):
        return np.array([Ridge(4, fit_intercept=False).fit(others, row, 1 + 2 * row).coef_ for row in likes])

    users = solved(model.vectors.astype(float), LIKES)
    np.testing.assert_allclose(solved(users, LIKES.T), model.vectors, atol=2e-3)
    assert model.fold_in(DATA.history(0)).score(ITEMS).values == pytest.approx(model.vectors @ users[0], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "params", "regression"),
    [
        ("ease", {"regularisation": 10}, Ridge(10, fit_intercept=False)),
        ("slim", {"l1": 2, "l2": 6}, ElasticNet(8 / len(LIKES), l1_ratio=0.25, fit_intercept=False, positive=True)),
    ],
)
def test_item_weights_regress_each_item_on_the_others(name, params, regression):
    weights = regression.fit(LIKES[:, 1:], LIKES[:, 0]).coef_
    profile = fit(name, DATA, **params).model.fold_in(history(dict.fromkeys(range(1, 21), 5)))
    assert profile.score(indexes(0)).values[0] == pytest.approx(weights[:20].sum(), abs=1e-3)
    assert profile.explain(indexes(0))[0].items == tuple(1 + np.argsort(-weights[:20])[:3])


@pytest.mark.parametrize("name", ["mf", "svdpp", "bpr", "wrmf"])
def test_the_shares_of_the_history_add_up_to_the_users_vector(name):
    profile, factors = fit(name, DATA).model.fold_in(newcomer(0)), slice(2, -1)
    assert profile.pulls().sum(axis=0)[factors] == pytest.approx(profile.user[factors], abs=1e-4)
