"""Level 2's ranking score: a linear blend of the signals, plus one small hidden layer for how they interact."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints
from models.core.parts import Part
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.parallel import parallel_map

FOLDS = 3
NETWORKS = 3
HIDDEN = 16
STEPS = 300
BATCH = 32
SKEWED = ("ease", "sequence")
NOISE = 0.8


class Plan(NamedTuple):
    """What a blend is made of, and how it learns."""

    names: Sequence[str]
    prior: Mapping[str, float]  # weights to start from, and to keep where there is little to learn from
    blurred: tuple[str, ...] = ()  # the signals that start like this get noise while it learns
    overlap: int = 0  # folds up to this far apart share rows


class Lists(NamedTuple):
    """One padded list of candidates for each validation user."""

    signals: Floats  # users × places × signals
    offsets: Floats  # added to the blend; −inf at an empty place
    hits: Bools  # which candidates the user went on to like
    wanted: Ints  # how many items the user went on to like, candidates or not


class Blend(Part):
    """score = z·linear + relu(z·hidden + bias)·output, where z is the signals, squashed and standardised."""

    scaling: Floats  # rows: bend, centre, 1 / spread
    linear: Floats
    hidden: Floats  # units × signals
    bias: Floats
    output: Floats

    def score(self, signals: Floats) -> Floats:
        return _score(signals, self.scaling, self.linear, self.hidden, self.bias, self.output)

    def score_lists(self, lists: Lists, users: Ints | None = None) -> Floats:
        users = np.arange(len(lists.hits)) if users is None else users
        scores = lists.offsets[users]
        for at, user in enumerate(users):
            scores[at] += self.score(lists.signals[user])
        return scores

    def slopes(self, signals: Floats) -> Floats:
        """The score's slope in each signal, for each row. A hidden unit counts for the share of the way from an
        average candidate on which it is active: at the item itself, its main reason may have levelled off.
        """
        rise = standardise(signals, self.scaling) @ self.hidden.T
        rise[abs(rise) < 1e-4] = 1e-4
        active = (np.maximum(rise + self.bias, 0) - np.maximum(self.bias, 0)) / rise
        bent = abs(signals) * self.scaling[0]
        squash = (1 + bent / 4) / (1 + bent) ** 1.75
        return (self.linear + (active * self.output) @ self.hidden) * self.scaling[2] * squash


def fit_blend(lists: Lists, plan: Plan, folds: Ints, seed: int) -> tuple[Blend, Floats]:
    """The mean of a few networks, and each list's scores by another that did not learn from its fold.

    Without hits to learn from, the blend is the prior.
    """
    names, prior, blurred, overlap = plan
    sample = slice(None, None, 1 + len(folds) // 500)
    scaling = _scaling(lists.signals[sample][np.isfinite(lists.offsets[sample])], names)
    start, useful = np.array([prior.get(name, 0) for name in names], np.float32), lists.hits.any(axis=1)
    noise = np.random.default_rng(seed).standard_normal((2 * BATCH * lists.hits.shape[1], len(names)), np.float32)
    noise *= np.array([NOISE * name.startswith(blurred) for name in names], np.float32) * (scaling[2] > 0)
    taught = [useful] * NETWORKS + [useful & (abs(folds - fold) > overlap) for fold in np.unique(folds)]
    jobs = ((lists, scaling, noise, np.flatnonzero(users), start, (seed, at)) for at, users in enumerate(taught))
    nets = [Blend(scaling, *weights) for weights in parallel_map(_train, jobs, "threads" if len(folds) > 200 else None)]
    scores = lists.offsets.copy()
    for fold, net in zip(np.unique(folds), nets[NETWORKS:], strict=True):
        scores[folds == fold] = net.score_lists(lists, np.flatnonzero(folds == fold))
    nets = nets[:NETWORKS]
    linear = np.mean([net.linear for net in nets], axis=0)
    hidden, bias, output = (np.concatenate(p) for p in zip(*((n.hidden, n.bias, n.output) for n in nets), strict=True))
    return Blend(scaling, linear, hidden, bias, output / NETWORKS), scores


def _scaling(sample: Floats, names: Sequence[str]) -> Floats:
    """A signal that does not vary in the sample is switched off: nothing could be learned about it."""
    scaling = np.zeros((3, len(names)), np.float32)
    if len(sample):
        size = abs(sample).mean(axis=0, dtype=np.float64)
        scaling[0], scaling[2] = [name.startswith(SKEWED) for name in names] / (size + 1e-9), 1
        squashed = standardise(sample, scaling).astype(np.float64)
        spreads = squashed.std(axis=0)
        scaling[1], scaling[2] = squashed.mean(axis=0), (spreads > 1e-3 * size + 1e-6) / (spreads + 1e-6)
    return scaling


def _train(
    lists: Lists, scaling: Floats, noise: Floats, users: Ints, prior: Floats, seed: tuple[int, int]
) -> list[Floats]:
    """Adam on the softmax loss of each list. The fewer the lists, the harder the pull toward the prior."""
    random, width = np.random.default_rng(seed), len(prior)
    hidden = random.standard_normal((HIDDEN, width), np.float32) * (0.5 / width**0.5)
    bias, output = np.zeros(HIDDEN, np.float32), random.standard_normal(HIDDEN, np.float32) * (0.1 * bool(len(users)))
    weights = [linear := prior.copy(), hidden, bias, output]
    if not len(users):
        return weights
    targets = (lists.hits / np.sqrt(np.maximum(lists.wanted, 1))[:, None]).astype(np.float32)
    targets /= targets[users].sum(axis=1).mean()
    pull, decay = 0.001 + 2 / len(users), 0.003 + 3 / len(users)
    means, squares = [0 * w for w in weights], [0 * w for w in weights]
    steps = min(STEPS, 50 + len(users))
    for step in range(1, steps + 1):
        batch = random.choice(users, min(BATCH, len(users)), replace=False)
        x = standardise(lists.signals[batch].reshape(-1, width), scaling)
        x += noise[random.integers(len(noise) - len(x)) :][: len(x)]
        units = x @ hidden.T
        scores = (x @ linear + _read_out(units, bias, output)).reshape(len(batch), -1) + lists.offsets[batch]
        chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        chances *= (targets[batch].sum(axis=1) / chances.sum(axis=1))[:, None]
        errors = ((chances - targets[batch]) / len(batch)).ravel()
        by_output, by_bias = _back(units, bias, errors)
        gradients = (
            errors @ x + pull * (linear - prior),
            (units.T @ x) * output[:, None] + decay * hidden,
            by_bias * output,
            by_output + decay * output,
        )
        rate = 0.02 * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for weight, mean, square, gradient in zip(weights, means, squares, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-6)
    for weight in weights:
        weight[abs(weight) < 1e-6] = 0  # subnormal numbers would slow every request
    return weights


@brief_kernel
def _score(signals: Floats, scaling: Floats, linear: Floats, hidden: Floats, bias: Floats, output: Floats) -> Floats:
    z = standardise(signals, scaling)
    return z @ linear + _read_out(z @ hidden.T, bias, output)


@kernel
def standardise(signals: Floats, scaling: Floats) -> Floats:
    """x / (1 + bend·|x|)^¾ tames a long tail much as a logarithm would, at a fraction of its cost."""
    z = np.empty(signals.shape, np.float32)
    for row in range(len(signals)):
        for column in range(signals.shape[1]):
            root = np.sqrt(np.float32(1) + scaling[0, column] * abs(signals[row, column]))
            z[row, column] = (signals[row, column] / (root * np.sqrt(root)) - scaling[1, column]) * scaling[2, column]
    return z


@kernel
def _read_out(units: Floats, bias: Floats, output: Floats) -> Floats:
    scores = np.empty(len(units), np.float32)
    for row in range(len(units)):
        total = np.float32(0)
        for unit in range(len(bias)):
            total += max(units[row, unit] + bias[unit], np.float32(0)) * output[unit]
        scores[row] = total
    return scores


@kernel
def _back(units: Floats, bias: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Σ error·relu(unit) and Σ error·active. Leaves error·active in `units`."""
    by_output, by_bias = np.zeros(len(bias), np.float32), np.zeros(len(bias), np.float32)
    for row in range(len(units)):
        for unit in range(len(bias)):
            level = units[row, unit] + bias[unit]
            error = errors[row] * np.float32(level > 0)
            units[row, unit] = error
            by_output[unit] += error * level
            by_bias[unit] += error
    return by_output, by_bias
