"""The ranker's gradients, the graphs and the gate, each against a plain computation."""

import re
import runpy
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import log_softmax

from models.core.data import Dataset, History, Scale
from models.core.events import Events
from models.methods.cascade.gate import Gate
from models.methods.cascade.question import Question
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signal_models import SignalFitter
from models.methods.cascade.signals import graph, nearest_users, sequence
from models.methods.cascade.training import exposure, gate_fit
from models.methods.cascade.training.lists import CandidateList
from models.methods.cascade.training.network_fit import Batch, gradients
from models.methods.cascade.training.ranker_fit import Ensemble
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.co_occurrence import co_occurrence
from models.validation.metrics import ndcg
from tests.support.cases import TRACKS, two_camps

WEIGHTS = ("linear", "hidden", "bias", "output")
PARAMS = {"nu": 0.8, "gamma": 2.0, "regularisation": 200.0}
N_USERS = 40
N_ITEMS = 25


def random_network(random, n_inputs=5, n_units=4):
    shapes = [n_inputs, (n_inputs, n_units), n_units, n_units]
    weights = [random.normal(size=shape) for shape in shapes]
    return Ranker(("x",) * n_inputs, np.zeros(n_inputs), np.ones(n_inputs), *weights)


@pytest.mark.parametrize("name", WEIGHTS)
def test_the_gradients_equal_finite_differences_of_the_loss(name):
    random = np.random.default_rng(0)
    network = random_network(random)
    sizes = np.array([4, 7, 3])
    batch = Batch(random.normal(size=(14, 5)), random.random(14), random.random(14) * (random.random(14) < 0.4), sizes)

    def loss(network):
        scores = np.split(network.score(batch.inputs) - batch.penalties, np.cumsum(sizes)[:-1])
        return -batch.targets @ np.concatenate([log_softmax(one) for one in scores]) / len(sizes)

    weights = getattr(network, name)
    steps = 1e-6 * np.eye(weights.size).reshape(-1, *weights.shape)
    rises = [loss(replace(network, **{name: weights + step})) - loss(network) for step in steps]
    found = gradients(network, batch)[WEIGHTS.index(name)]
    np.testing.assert_allclose(found.ravel(), np.array(rises) / 1e-6, atol=1e-4)


def test_an_ensembles_ranker_scores_the_mean_of_its_networks():
    random = np.random.default_rng(0)
    networks = [random_network(random) for _ in range(3)]
    inputs = random.normal(size=(9, 5))
    expected = np.mean([network.score(inputs) for network in networks], axis=0)
    np.testing.assert_allclose(Ensemble(networks).mean().score(inputs), expected)


def test_the_slopes_add_up_to_the_rise_over_an_average_candidate():
    random = np.random.default_rng(0)
    network = random_network(random)
    inputs = random.normal(size=(9, 5))
    rises = network.score(inputs) - network.score(np.zeros((1, 5)))
    np.testing.assert_allclose((network.slopes(inputs) * inputs).sum(axis=1), rises, atol=1e-3)


def plain_co_occurrence(matrix, length, source, target, shrinkage=2):
    counts = matrix.sum(axis=0) + shrinkage
    together = matrix.T @ (matrix * np.maximum(matrix.sum(axis=1, keepdims=True), 1) ** -length)
    return together * np.outer(counts**-source, counts**-target) * (1 - np.eye(len(counts)))


def test_co_occurrence_keeps_each_items_strongest_links():
    matrix = np.random.default_rng(0).random((N_USERS, N_ITEMS)).round(1).clip(0.6) - 0.6
    expected = plain_co_occurrence(matrix, 0.5, 0.7, 0.2)
    found = co_occurrence(csr_array(matrix), 5, length=0.5, source=0.7, target=0.2, shrinkage=2)
    for item in range(N_ITEMS):
        others, links = found.row(item)
        np.testing.assert_allclose(links, -np.sort(-expected[item])[:5], rtol=1e-5)
        np.testing.assert_allclose(links, expected[item, others], rtol=1e-5)


@pytest.fixture(scope="module")
def data():
    """Each user likes 8 items at 5 times, so that some come together."""
    random = np.random.default_rng(0)
    items = np.concatenate([random.choice(N_ITEMS, 8, replace=False) for _ in range(N_USERS)])
    users = np.repeat(np.arange(N_USERS), 8)
    events = Events.of(4, users, items, times=random.integers(5, size=len(users)))
    return Dataset.from_events(events, Scale(), [{}] * N_USERS, [{}] * N_ITEMS)


@pytest.fixture(scope="module")
def models(data):
    return SignalFitter.of(data, PARAMS, seed=0).fit(data)


def matrix_of(rows, items):
    return csr_array((np.ones(len(rows)), (rows, items))).toarray()


def plain_sequence(data, closeness):
    counts = np.bincount(data.items) + sequence.SHRINKAGE
    links = np.zeros((N_ITEMS, N_ITEMS))
    for user in range(N_USERS):
        history = data.history(user)
        _, moments, sizes = np.unique(history.times, return_inverse=True, return_counts=True)
        for one, other in permutations(range(len(history)), 2):
            pair = history.items[[one, other]]
            weight = closeness(moments[other] - moments[one])
            links[*pair] += weight / np.sqrt(sizes[moments[[one, other]]].prod() * counts[pair].prod())
    return links


def plain_graph(name, data):
    likes = matrix_of(data.users, data.items)
    hop = plain_co_occurrence(likes, 0.5, 0.5, 0.5)
    return {
        "cosine": lambda: plain_co_occurrence(likes, 0.9, 0.45, 0.45),
        "walk": lambda: plain_co_occurrence(likes, 0.8, 0.8, 0.1),
        "two hops": lambda: hop @ hop * (1 - np.eye(N_ITEMS)),
        "basket": lambda: plain_co_occurrence(
            matrix_of(5 * data.users + data.times.astype(int), data.items), 0.7, 0.7, 0.3
        ),
        "next": lambda: plain_sequence(data, lambda steps: steps == 1),
        "after": lambda: plain_sequence(data, lambda steps: (steps > 0) / (1 + steps**2 / 25)),
        "before": lambda: plain_sequence(data, lambda steps: (steps <= 0) / (1 + steps**2 / 9)),
    }[name]()


def test_each_graph_and_what_it_gives_the_ranker_equal_a_plain_computation(data, models):
    user = UserContext(models.shared, data.history(0))
    items = np.array([3, 20, 7, 11, 0], np.int32)
    weights = user.weighted.weights
    graphs = [signal for signal in models.signals.values() if isinstance(signal, graph.GraphSignal)]
    assert len(graphs) == 7
    for signal in graphs:
        expected = plain_graph(signal.name, data)
        expected /= np.median(expected.max(axis=1))
        np.testing.assert_allclose(signal.graph.to_csr(N_ITEMS).toarray(), expected, rtol=1e-4, err_msg=signal.name)

        links = expected[user.weighted.items][:, items]
        counts = graph.FLOOR * (links > 0).sum(axis=0)
        totals = np.vstack([weights @ links, links.max(axis=0), counts, weights[0] @ np.sqrt(links)])
        found = signal.compute(user, Candidates(user, items))
        np.testing.assert_allclose(found, np.log(totals + graph.FLOOR), atol=1e-4, err_msg=signal.name)


def test_the_nearest_users_vote_by_their_squared_cosine(data, models):
    user = UserContext(models.shared, data.history(0))
    likes = matrix_of(data.users, data.items)
    rarities = np.log((N_USERS + 1) / (likes.sum(axis=0) + 0.5))
    own = user.weighted.items
    cosines = likes[:, own] @ (user.weighted.view("all") * rarities[own] / rarities.mean()) / np.sqrt(8)
    found = models.signals["nearest users"].compute(user, Candidates(user, np.arange(N_ITEMS)))
    np.testing.assert_allclose(found[0], np.log(cosines**2 @ likes + nearest_users.FLOOR), atol=1e-4)


def test_every_signal_gives_a_row_for_each_named_output(data, models):
    user = UserContext(models.shared, data.history(0))
    candidates = Candidates(user, np.array([3, N_ITEMS + 5, 7]))  # the second came after training
    for signal in models.signals.values():
        assert signal.compute(user, candidates).shape == (len(signal.outputs), 3), signal.name
        assert signal.prior.keys() <= set(signal.outputs), signal.name


def lists_and_scores(seed, n_likes, svm_lead, count=1500):
    """Return lists of 80 candidates with 3 hits, which tend to score high and to lie `svm_lead` deeper in the SVM."""
    random = np.random.default_rng(seed)
    hits = np.arange(80) < 3
    added = np.arange(80) >= 75
    lists = [
        CandidateList(
            question=Question.LATER,
            user=user,
            n_likes=n_likes,
            n_wanted=3,
            items=np.arange(80),
            inputs=None,
            penalties=None,
            svm_scores=random.normal(svm_lead * hits),
            is_rated=~added,
            is_added=added,
            hits=hits,
            disliked=~hits,
        )
        for user in range(count)
    ]
    return lists, [random.normal(1.5 * hits) for _ in lists]


def total_ndcg(lists, scores):
    return sum(ndcg(one.hits[np.argsort(-ranked)], 3) for one, ranked in zip(lists, scores, strict=True))


def test_the_gate_rejects_much_within_its_budget_for_short_and_for_long_histories():
    svm_leads = {1: 1.0, 50: 3.0}  # by number of likes
    short, long = (lists_and_scores(0, n_likes, lead) for n_likes, lead in svm_leads.items())
    gate = gate_fit.fit_gate(short[0] + long[0], short[1] + long[1], otherwise=Gate())

    for (n_likes, lead), least_rejected in zip(svm_leads.items(), (0.05, 0.6), strict=True):
        lists, scores = lists_and_scores(1, n_likes, lead)
        rejected = np.array([one.svm_scores < gate.threshold(n_likes) for one in lists])
        assert rejected.mean() > least_rejected
        assert total_ndcg(lists, scores - 100 * rejected) >= (1 - gate_fit.BUDGET) * total_ndcg(lists, scores)


def test_a_gate_with_too_few_hits_is_the_one_that_it_builds_on():
    otherwise = Gate((1.0, 2.0, 3.0, 4.0))
    assert gate_fit.fit_gate(*lists_and_scores(0, 1, 1.0, count=10), otherwise) is otherwise


def test_the_bonus_for_added_items_is_the_highest_within_its_budget():
    lists, scores = lists_and_scores(0, 5, 1.0, count=300)
    bonus = exposure.fit_bonus(lists, scores)
    lowest = (1 - exposure.BUDGET) * total_ndcg(lists, scores)
    assert total_ndcg(lists, scores + bonus * lists[0].is_added) >= lowest
    assert total_ndcg(lists, scores + (bonus + 0.25) * lists[0].is_added) < lowest


def test_the_manuals_example_of_a_signal_is_fitted_computed_and_explained(tmp_path):
    page = (Path(__file__).parents[4] / "docs" / "add-a-signal.md").read_text()
    source = tmp_path / "same_audience.py"
    source.write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    kind = runpy.run_path(str(source))["SameAudienceSignal"]
    camps = two_camps()
    models = replace(SignalFitter.of(camps, PARAMS, seed=0), kinds=(kind,)).fit(camps)

    user = UserContext(models.shared, History.of(Scale(), [0, 1]))
    candidates = Candidates(user, np.array([2, TRACKS + 2, camps.n_items]))
    outputs = models.compute(user, candidates)
    same_camp, other_camp, added = outputs[:, 0]
    assert same_camp > 2 * other_camp
    assert added == 0
    contributions = models.signals[kind.name].explain(user, candidates, np.ones_like(outputs.T))
    np.testing.assert_allclose(contributions.sum(axis=0), outputs.sum(axis=1), atol=1e-5)
