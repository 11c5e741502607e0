"""The factor models, against their losses' gradients and against other solvers."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax
from sklearn.linear_model import Ridge

from models.methods.factors.bpr import factor_steps
from models.methods.factors.log_linear import level_pass
from models.methods.factors.pairs import PairSampler
from models.methods.factors.rating_steps import rating_pass
from models.numerics.sparse import user_item_matrix
from tests.support.cases import JAZZ, TRACKS, fit, fold_in, indexes, listed, newcomer, table, two_camps
from tests.support.gradients import PENALTY, RATE, after_one_step, floats

DATA = two_camps()
ITEMS = np.arange(DATA.n_items)
SEEN = newcomer(JAZZ)


def link(raw, curve):
    if not curve:
        return raw
    low, span, offset, gain = curve
    return low + span * expit(offset + gain * raw)


def after_plain_rating_steps(targets, curve, arrays):
    """Return the arrays after one numerical step on each of one user's three ratings."""
    p, y, q, user_bias, item_biases = (array.astype(float) for array in arrays)
    for item, target in enumerate(targets):

        def loss(p, y, item_vector, user_bias, item_bias, target=target):
            user_vector = p.sum(axis=0) + y.sum(axis=0) / 3**0.5
            raw = user_bias[0] + item_bias[0] + user_vector @ item_vector
            return (target - link(raw, curve)) ** 2 / 2

        views = [p, y, q[item], user_bias, item_biases[item : item + 1]]
        for view, moved in zip(views, after_one_step(loss, views), strict=True):
            view[:] = moved
    return p, y, q, user_bias, item_biases


@pytest.mark.parametrize("curve", [(), (-2, 4, 0.3, 1.2)], ids=["identity", "sigmoid"])
@pytest.mark.parametrize("terms", ["p", "Y", "pY"])
def test_a_rating_pass_equals_plain_gradient_steps(terms, curve):
    random = np.random.default_rng(0)
    p = random.standard_normal((1 if "p" in terms else 0, 2), np.float32)
    y = random.standard_normal((3 if "Y" in terms else 0, 2), np.float32)
    q = random.standard_normal((3, 2), np.float32)
    user_bias = floats(0.2)
    item_biases = floats(0.1, -0.3, 0)
    arrays = [p, y, q, user_bias, item_biases]
    targets = floats(1, -1, 0.5)
    expected = after_plain_rating_steps(targets, curve, arrays)

    starts = np.array([0, 3])
    order = np.array([0])
    rating_pass(starts, indexes(0, 1, 2), targets, order, *arrays, True, floats(*curve), RATE, PENALTY, RATE, PENALTY)
    for found, wanted in zip(arrays, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "biased", "sigmoid"),
    [
        ("mf", False, False),
        ("biased-mf", True, True),
        ("svdpp", True, False),
        ("item-asymmetric", True, True),
        ("user-asymmetric", True, True),
    ],
)
def test_folding_in_minimises_the_penalised_error_of_the_history(name, biased, sigmoid):
    model = fit(name, DATA, factors=3).model
    item_biases = model.vectors[:, 0]
    item_vectors = model.vectors[:, 2:]
    implicit_sum = np.zeros(3)
    if len(model.implicit):
        implicit_sum = model.implicit[SEEN.items].sum(axis=0) / len(SEEN) ** 0.5

    def ratings(unknowns):
        """The unknowns are b(u), then p(u) if the model has one."""
        user_bias = unknowns[0] if biased else 0
        p = unknowns[1:] if len(unknowns) > 1 else 0
        raw = item_biases + user_bias + item_vectors @ (p + implicit_sum)
        if not sigmoid:
            return model.link.mean + model.link.std * raw
        _, _, offset, gain = model.link.curve
        return 1 + 4 * expit(offset + gain * raw)

    def loss(unknowns):
        errors = (ratings(unknowns)[SEEN.items] - SEEN.ratings) / model.link.std
        return np.square(errors).sum() + model.penalties @ unknowns**2

    best = minimize(loss, np.zeros(len(model.penalties))).x
    assert model.fold_in(SEEN).predict(ITEMS) == pytest.approx(ratings(best), abs=0.01)


def test_a_log_linear_step_descends_the_cross_entropy():
    # One user and one item, each with a bias and two factors for each of four levels.
    p, q = np.random.default_rng(0).standard_normal((2, 1, 3, 4), np.float32)
    means = floats(0, 1, -1, 0.5)
    level = 2

    def loss(p, q):
        logits = means + p[0, 0] + q[0, 0] + (p[0, 1:] * q[0, 1:]).sum(axis=0)
        return -log_softmax(logits)[level]

    expected = after_one_step(loss, [p, q])
    level_pass(indexes(0), indexes(0), indexes(level), means, p, q, RATE, PENALTY)
    np.testing.assert_allclose([p, q], expected, atol=1e-4)


def test_log_linear_folds_in_the_likeliest_user_and_predicts_the_expectation():
    model = fit("log-linear", DATA, factors=2).model
    levels = [1, 2, 4, 5]
    seen_levels = np.searchsorted(levels, SEEN.ratings)
    shape = (len(levels), 3)  # a bias and two factors for each level

    def logits(user):
        products = np.einsum("lif,lf->li", model.vectors, user.reshape(shape))
        return (model.biases + products)[:, ITEMS]

    def loss(user):
        log_likelihood = log_softmax(logits(user), axis=0)[seen_levels, SEEN.items].sum()
        penalty = (model.penalties * user.reshape(shape) ** 2).sum() / 2
        return penalty - log_likelihood

    best = minimize(loss, np.zeros(shape).ravel()).x
    expected = levels @ softmax(logits(best), axis=0)
    assert model.fold_in(SEEN).predict(ITEMS) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("hinge", "bias"), [(False, 0.2), (True, 0.2), (True, 3)])
def test_a_pair_step_descends_its_loss(hinge, bias):
    p = floats([0.5, -1, 1])
    q = floats([0.3, 0.2, bias], [-0.4, 0.1, 0])

    def loss(user, items):
        positive, negative = items @ [*user, 1]
        margin = positive - negative
        return max(0, 1 - margin) if hinge else -np.log(expit(margin))

    user, items = after_one_step(loss, [p[0, :2], q])
    factor_steps(indexes(0), indexes(0), indexes(1), floats(1), p, q, hinge, RATE, PENALTY, learn_items=True)
    np.testing.assert_allclose(q, items, atol=1e-4)
    np.testing.assert_allclose(p[0], [*user, 1], atol=1e-4)


@pytest.mark.parametrize(("by_popularity", "share"), [(False, 1 / 2), (True, 3 / 4)])
def test_pairs_set_a_like_against_an_unrated_item(by_popularity, share):
    data = table([[5, 1, None, None], [None, None, 2, 2], [None, None, 2, None], [None, None, 2, None]])
    pairs = PairSampler.of(data, by_popularity).draw(np.random.default_rng(0), 5000)
    assert set(pairs.users) == {0}
    assert set(pairs.positives) == {0}
    assert set(pairs.negatives) == {2, 3}
    assert np.mean(pairs.negatives == 2) == pytest.approx(share, abs=0.03)


def test_each_users_negatives_are_exactly_their_unrated_items():
    pairs = PairSampler.of(DATA, by_popularity=False).draw(np.random.default_rng(0), 100_000)
    for user in range(DATA.n_users):
        unrated = np.setdiff1d(ITEMS, DATA.history(user).items)
        assert set(pairs.negatives[pairs.users == user]) == set(unrated)


def test_bpr_learns_on_several_threads():
    assert (listed(fit("bpr", DATA, threads=3), SEEN) < TRACKS).all()


def test_wrmf_reaches_the_fixed_point_of_weighted_least_squares():
    model = fit("wrmf", DATA, factors=3, alpha=2, regularisation=4, epochs=100).model
    likes = user_item_matrix(DATA, DATA.likes).toarray().astype(float)

    def solve_rows(others, rows):
        ridges = [Ridge(4, fit_intercept=False).fit(others, row, sample_weight=1 + 2 * row) for row in rows]
        return np.array([ridge.coef_ for ridge in ridges])

    users = solve_rows(model.vectors.astype(float), likes)
    np.testing.assert_allclose(solve_rows(users, likes.T), model.vectors, atol=2e-3)
    scores = model.fold_in(DATA.history(0)).score(ITEMS).values
    assert scores == pytest.approx(model.vectors @ users[0], abs=1e-4)


@pytest.mark.parametrize("name", ["mf", "svdpp", "bpr", "wrmf"])
def test_the_contributions_of_the_history_add_up_to_the_users_vector(name):
    profile = fold_in(name, DATA, SEEN)
    factors = slice(2, -1)  # some models keep biases at either end
    total = profile.contributions().sum(axis=0)
    assert total[factors] == pytest.approx(profile.user[factors], abs=1e-4)
