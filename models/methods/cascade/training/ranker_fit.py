"""Fit the ranker to a batch of candidate lists, by Adam on a softmax loss over each list."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from models.core.data import Floats, Ints
from models.methods.cascade.ranker import Ranker, SignalScaling, hidden_layer
from models.methods.cascade.training.batches import RankingBatch
from models.numerics.kernels import kernel
from models.numerics.parallel import parallel_map

NETWORKS = 3  # the ranker is their mean
HIDDEN_UNITS = 16
MAX_STEPS = 300
LISTS_PER_STEP = 32
LONG_TAILED = ("ease", "sequence")  # the signals whose names start like this are squashed
NOISE = 0.8  # in standard deviations of a signal


class RankerSettings(NamedTuple):
    """Which signals a ranker is given, and how it learns."""

    signal_names: Sequence[str]
    prior: Mapping[str, float]  # linear weights to start from, and to keep where there is little to learn from
    noisy: tuple[str, ...] = ()  # the signals whose names start like this get noise while it learns
    fold_overlap: int = 0  # folds up to this far apart share rows


def fit_ranker(batch: RankingBatch, settings: RankerSettings, folds: Ints, seed: int) -> tuple[Ranker, Floats]:
    """Return the ranker, and each list's scores by another network, which did not learn from that list's fold.

    `folds` holds each list's fold. Without hits to learn from, the ranker is the prior.
    """
    names = settings.signal_names
    scaling = _fit_scaling(batch, names)
    prior = np.array([settings.prior.get(name, 0) for name in names], np.float32)
    noise = _draw_noise(batch, settings, scaling, seed)

    has_hit = batch.hits.any(axis=1)
    fold_numbers = np.unique(folds)
    training_sets = [has_hit] * NETWORKS
    for fold in fold_numbers:
        training_sets.append(has_hit & (abs(folds - fold) > settings.fold_overlap))
    jobs = (
        (batch, np.flatnonzero(training_set), scaling, noise, prior, (seed, number))
        for number, training_set in enumerate(training_sets)
    )
    networks = list(parallel_map(_fit_network, jobs, "threads" if batch.n_lists > 200 else None))

    scores = batch.offsets.copy()
    for fold, network in zip(fold_numbers, networks[NETWORKS:], strict=True):
        rows = np.flatnonzero(folds == fold)
        scores[rows] = batch.scores(network, rows)
    return _mean_of(networks[:NETWORKS]), scores


def _mean_of(networks: list[Ranker]) -> Ranker:
    """Return one wider network, whose score is the mean of theirs."""
    return Ranker(
        scaling=networks[0].scaling,
        linear=np.mean([network.linear for network in networks], axis=0),
        hidden=np.concatenate([network.hidden for network in networks]),
        bias=np.concatenate([network.bias for network in networks]),
        output=np.concatenate([network.output for network in networks]) / len(networks),
    )


def _fit_scaling(batch: RankingBatch, names: Sequence[str]) -> SignalScaling:
    """Measure the signals on a sample of the lists. One that does not vary there is switched off."""
    sampled = slice(None, None, 1 + batch.n_lists // 500)
    sample = batch.signals[sampled][np.isfinite(batch.offsets[sampled])]
    zeros = np.zeros(len(names), np.float32)
    if not len(sample):
        return SignalScaling(zeros, zeros, zeros)
    mean_size = abs(sample).mean(axis=0, dtype=np.float64)
    long_tailed = np.array([name.startswith(LONG_TAILED) for name in names])
    squash = (long_tailed / (mean_size + 1e-9)).astype(np.float32)
    squashed = SignalScaling(squash, zeros, np.ones_like(zeros)).apply(sample).astype(np.float64)
    std = squashed.std(axis=0)
    varies = std > 1e-3 * mean_size + 1e-6
    inverse_std = varies / (std + 1e-6)
    return SignalScaling(squash, squashed.mean(axis=0).astype(np.float32), inverse_std.astype(np.float32))


def _draw_noise(batch: RankingBatch, settings: RankerSettings, scaling: SignalScaling, seed: int) -> Floats:
    """Return noise for twice as many candidates as a step sees. Each step adds a random stretch of it."""
    names = settings.signal_names
    _, n_places = batch.hits.shape
    noise = np.random.default_rng(seed).standard_normal((2 * LISTS_PER_STEP * n_places, len(names)), np.float32)
    is_noisy = np.array([name.startswith(settings.noisy) for name in names]) & (scaling.inverse_std > 0)
    return noise * np.float32(NOISE) * is_noisy


def _fit_network(
    batch: RankingBatch, rows: Ints, scaling: SignalScaling, noise: Floats, prior: Floats, seed: tuple[int, int]
) -> Ranker:
    """Fit one network on these rows of the batch. The fewer they are, the harder the pull toward the prior."""
    random = np.random.default_rng(seed)
    n_signals = len(prior)
    linear = prior.copy()
    hidden = random.standard_normal((HIDDEN_UNITS, n_signals), np.float32) * (0.5 / n_signals**0.5)
    bias = np.zeros(HIDDEN_UNITS, np.float32)
    output = random.standard_normal(HIDDEN_UNITS, np.float32) * 0.1
    if not len(rows):
        return Ranker(scaling, linear, hidden, bias, np.zeros_like(output))

    # A user with many later likes counts for more, but not in proportion.
    targets = (batch.hits / np.sqrt(np.maximum(batch.n_later_likes, 1))[:, None]).astype(np.float32)
    targets /= targets[rows].sum(axis=1).mean()
    pull_to_prior = 0.001 + 2 / len(rows)
    weight_decay = 0.003 + 3 / len(rows)
    has_noise = noise.any()
    weights = [linear, hidden, bias, output]
    optimiser = _Adam(weights, n_steps=min(MAX_STEPS, 50 + len(rows)))
    for _ in range(optimiser.n_steps):
        chosen = random.choice(rows, min(LISTS_PER_STEP, len(rows)), replace=False)
        inputs = scaling.apply(batch.signals[chosen].reshape(-1, n_signals))
        noise_start = random.integers(len(noise) - len(inputs))
        if has_noise:
            inputs += noise[noise_start : noise_start + len(inputs)]
        unit_inputs = inputs @ hidden.T
        scores = inputs @ linear + hidden_layer(unit_inputs, bias, output)
        scores = scores.reshape(len(chosen), -1) + batch.offsets[chosen]

        expected = softmax(scores, axis=1) * targets[chosen].sum(axis=1, keepdims=True)
        errors = ((expected - targets[chosen]) / len(chosen)).ravel()  # the loss's gradient in each score
        unit_errors, output_gradient, unit_error_sums = _backpropagate(unit_inputs, bias, errors)
        gradients = [
            errors @ inputs + pull_to_prior * (linear - prior),
            (unit_errors.T @ inputs) * output[:, None] + weight_decay * hidden,
            unit_error_sums * output,
            output_gradient + weight_decay * output,
        ]
        optimiser.step(gradients)
    for weight in weights:
        weight[abs(weight) < 1e-6] = 0  # subnormal numbers would slow every request
    return Ranker(scaling, linear, hidden, bias, output)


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
        rate = 0.02 * (1 - self.steps_taken / self.n_steps) * bias_correction
        for weight, mean, square, gradient in zip(self.weights, self.means, self.squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-6)


@kernel
def _backpropagate(unit_inputs: Floats, bias: Floats, errors: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each row's error at the units that are active, and for each unit Σ error·activation and Σ error."""
    unit_errors = np.empty_like(unit_inputs)
    output_gradient = np.zeros(len(bias), np.float32)
    unit_error_sums = np.zeros(len(bias), np.float32)
    for row in range(len(unit_inputs)):
        for unit in range(len(bias)):
            activation = unit_inputs[row, unit] + bias[unit]
            error = errors[row] * np.float32(activation > 0)
            unit_errors[row, unit] = error
            output_gradient[unit] += error * activation
            unit_error_sums[unit] += error
    return unit_errors, output_gradient, unit_error_sums
