"""Fit a ranker for each question. Each is the mean of a few networks, which leave out different users."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats
from models.methods.cascade.question import Question
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.signals.signal import Signal
from models.methods.cascade.training.lists import CandidateList
from models.methods.cascade.training.network_fit import fit_network
from models.numerics.parallel import parallel_map

NETWORKS = 3
HIDDEN_UNITS = 32  # in each
NOISE = 0.8  # in standard deviations of an input


class Ensemble(NamedTuple):
    """One question's networks. Network k has not learned from the users whose index leaves the remainder k."""

    networks: Sequence[Ranker]

    def held_out_scores(self, candidates: CandidateList) -> Floats:
        """Return the list's scores by the network that did not learn from its user."""
        network = self.networks[candidates.user % len(self.networks)]
        return network.score(candidates.inputs) - candidates.penalties

    def mean(self) -> Ranker:
        """Return one wider network, whose score is the mean of theirs."""
        networks = self.networks
        return replace(
            networks[0],
            linear=np.mean([network.linear for network in networks], axis=0),
            hidden=np.hstack([network.hidden for network in networks]),
            bias=np.concatenate([network.bias for network in networks]),
            output=np.concatenate([network.output for network in networks]) / len(networks),
        )


def fit_rankers(
    signals: Sequence[type[Signal]], lists: Sequence[CandidateList], by_time: bool, seed: int
) -> dict[Question, Ensemble]:
    """Return each question's networks. `by_time` says that the lists' hits all come from a few spans of time."""
    prior = prior_ranker(signals, lists)
    noise = np.float32(NOISE) * noisy_inputs(signals, prior)
    with_hits = [one for one in lists if one.hits.any()]
    jobs = (
        (prior, [one for one in with_hits if one.user % NETWORKS != part], noise, by_time, (seed, part))
        for part in range(NETWORKS)
    )
    members = list(parallel_map(fit_member, jobs, "threads" if len(with_hits) > 200 else None))
    return {question: Ensemble([member[question] for member in members]) for question in Question}


def noisy_inputs(signals: Sequence[type[Signal]], prior: Ranker) -> Bools:
    """Mark the inputs that together single out an item."""
    marks = np.array([signal.identifies for signal in signals for _ in signal.outputs])
    return marks & (prior.inverse_std > 0)


def fit_member(
    prior: Ranker, lists: Sequence[CandidateList], noise: Floats, by_time: bool, seed: tuple[int, int]
) -> dict[Question, Ranker]:
    """Return one network for each question. The first starts from the prior, and the others from an earlier one."""
    random = np.random.default_rng(seed)
    n_inputs = len(prior.linear)
    hidden = random.standard_normal((n_inputs, HIDDEN_UNITS), np.float32) * np.float32(0.7 / n_inputs**0.5)
    zeros = np.zeros(HIDDEN_UNITS, np.float32)
    untrained = replace(prior, hidden=hidden, bias=zeros, output=zeros)

    networks: dict[Question, Ranker] = {}
    for question in Question:
        start = networks.get(question.builds_on, untrained)
        own = [one for one in lists if one.question == question]
        # Where the hits are those of one time or of a few items, a network would learn which items they happened to be.
        could_memorise = by_time or question == Question.UNRATED
        networks[question] = fit_network(start, own, noise * could_memorise, random)
    return networks


def prior_ranker(signals: Sequence[type[Signal]], lists: Sequence[CandidateList]) -> Ranker:
    """Return the linear ranker with the signals' own weights. An input that does not vary in the lists is off."""
    names = tuple(f"{signal.name}: {output}" for signal in signals for output in signal.outputs)
    weights = [signal.prior.get(output, 0) for signal in signals for output in signal.outputs]
    zeros = np.zeros((1, len(names)), np.float32)
    sampled = [one.inputs for one in lists[:: 1 + len(lists) // 500]]
    sample = np.concatenate(sampled or [zeros], dtype=np.float32)
    mean = sample.mean(axis=0, dtype=np.float64)
    std = sample.std(axis=0, dtype=np.float64)
    varies = std > 1e-3 * (1 + abs(mean))
    return Ranker(
        inputs=names,
        mean=mean.astype(np.float32),
        inverse_std=(varies / (std + 1e-6)).astype(np.float32),
        linear=np.array(weights, np.float32),
        hidden=zeros.T[:, :0],
        bias=zeros[0, :0],
        output=zeros[0, :0],
    )
