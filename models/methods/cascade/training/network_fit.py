"""Fit one network to candidate lists, by Adam on a softmax loss over each list."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.core.data import Floats, Ints
from models.methods.cascade.ranker import Ranker
from models.methods.cascade.training.lists import CandidateList

LISTS_PER_STEP = 24
EPOCHS = 4
MIN_STEPS = 30
MAX_STEPS = 1500
LEARNING_RATE = 0.01
PULL = 8.0  # toward the starting weights, as if this many users had asked for them
DAMPING = 0.2  # added to the variance along each principal axis of the inputs, before it is evened out


class Batch(NamedTuple):
    """Some lists' candidates, end to end."""

    inputs: Floats  # standardised
    penalties: Floats
    targets: Floats  # how much each candidate counts as a hit
    sizes: Ints  # of the lists


def fit_network(start: Ranker, lists: Sequence[CandidateList], noise: Floats, random: np.random.Generator) -> Ranker:
    """Return `start`, moved to fit the lists. The fewer users they are from, the less it moves.

    `noise` holds the standard deviation of the noise that is added to each standardised input.
    """
    if not lists:
        return start
    # A case with many wanted items counts for more, but not in proportion.
    targets = [one.hits / np.float32(one.n_wanted**0.5) for one in lists]
    mean_total = np.mean([one.sum() for one in targets])
    longest = max(map(len, targets))
    noises = np.zeros((2 * LISTS_PER_STEP * longest, len(noise)), np.float32)  # each step adds a random stretch of it
    noises[:, noise > 0] = random.standard_normal((len(noises), np.count_nonzero(noise)), np.float32) * noise[noise > 0]

    def draw_batch() -> Batch:
        chosen = random.choice(len(lists), min(LISTS_PER_STEP, len(lists)), replace=False)
        inputs = np.concatenate([lists[at].inputs for at in chosen], dtype=np.float32)
        inputs -= start.mean
        inputs *= start.inverse_std
        inputs += noises[random.integers(len(noises) // 2) :][: len(inputs)]
        return Batch(
            inputs=inputs,
            penalties=np.concatenate([lists[at].penalties for at in chosen]),
            targets=np.concatenate([targets[at] for at in chosen]) / mean_total,
            sizes=np.array([len(targets[at]) for at in chosen]),
        )

    # Many inputs say nearly the same. Adam needs a third of the steps if it works on whitened ones, which are z·W.
    whitening = _whitening(np.concatenate([draw_batch().inputs for _ in range(4)]))
    changes = [np.zeros_like(weights) for weights in (start.linear, start.hidden, start.bias, start.output)]
    linear, hidden, bias, output = changes

    def network() -> Ranker:
        return replace(
            start,
            linear=start.linear + whitening @ linear,
            hidden=start.hidden + whitening @ hidden,
            bias=start.bias + bias,
            output=start.output + output,
        )

    pull = PULL / len({one.user for one in lists})
    optimiser = _Adam(changes, n_steps=min(MIN_STEPS + EPOCHS * len(lists) // LISTS_PER_STEP, MAX_STEPS))
    for _ in range(optimiser.n_steps):
        of_linear, of_hidden, of_bias, of_output = gradients(network(), draw_batch())
        of_changes = (whitening @ of_linear, whitening @ of_hidden, of_bias, of_output)
        optimiser.step([gradient + pull * change for gradient, change in zip(of_changes, changes, strict=True)])
    return network()


def gradients(network: Ranker, batch: Batch) -> list[Floats]:
    """Return the loss's gradient in the network's linear, hidden, bias and output weights.

    loss = −Σ target·log softmax(score − penalty), with a softmax over each list, as a mean over the lists
    """
    starts = np.cumsum(batch.sizes) - batch.sizes

    def by_list(function: np.ufunc, values: Floats) -> Floats:
        return function.reduceat(values, starts).repeat(batch.sizes)

    activations = np.maximum(batch.inputs @ network.hidden + network.bias, 0)
    scores = batch.inputs @ network.linear + activations @ network.output - batch.penalties
    exponentials = np.exp(scores - by_list(np.maximum, scores))
    expected = exponentials / by_list(np.add, exponentials) * by_list(np.add, batch.targets)
    errors = (expected - batch.targets) / len(starts)  # the gradient in each score
    unit_errors = (activations > 0) * errors[:, None]
    return [
        errors @ batch.inputs,
        (batch.inputs.T @ unit_errors) * network.output,
        (np.ones_like(errors) @ unit_errors) * network.output,
        errors @ activations,
    ]


def _whitening(inputs: Floats) -> Floats:
    """Return the symmetric matrix W = (covariance + DAMPING)^(−½)."""
    variances, axes = np.linalg.eigh(np.cov(inputs.T, bias=True))
    return (axes / np.sqrt(variances + DAMPING) @ axes.T).astype(np.float32)


class _Adam:
    """The Adam optimiser, with a learning rate that falls linearly to 0. It changes the weights in place."""

    def __init__(self, weights: list[Floats], n_steps: int) -> None:
        self.weights = weights
        self.n_steps = n_steps
        self.steps_taken = 0
        self.means = [np.zeros_like(weight) for weight in weights]
        self.squares = [np.zeros_like(weight) for weight in weights]

    def step(self, gradients: list[Floats]) -> None:
        self.steps_taken += 1
        bias_correction = (1 - 0.99**self.steps_taken) ** 0.5 / (1 - 0.9**self.steps_taken)
        rate = LEARNING_RATE * (1 - self.steps_taken / self.n_steps) * bias_correction
        for weight, mean, square, gradient in zip(self.weights, self.means, self.squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-6)
