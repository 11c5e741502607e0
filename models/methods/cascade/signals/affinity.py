"""Learn affinity: which item a history prefers among those that others liked at about the same time.

Plain co-occurrence ties together items that were merely on offer together. Here a like competes only with negatives
drawn from rows of its own time, in a sampled softmax over

    affinity(history, i) = bias(i) + target(i) · Σ weight(j)·source(j).

So each item has two vectors: its source, for when it is in a history, and its target, for when it is a candidate.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from models.core.data import Dataset, Floats, Ints
from models.features.taste import RANK
from models.methods.cascade.catalogue import Catalogue
from models.methods.cascade.signals.signal import HistorySignal, TrainingSet
from models.methods.cascade.signals.timing import PERIODS, periods
from models.methods.cascade.user_context import Candidates, UserContext
from models.numerics.item_table import ItemTable
from models.numerics.kernels import kernel
from models.numerics.linear_algebra import ridge

NEGATIVES = 12
MAX_PERIODS_APART = 3  # between a like and its negatives
INPUT_SHARE = 0.6  # the share of a history that predicts the rest
LEARNING_RATE = 0.3
WEIGHT_DECAY = 0.05
ROW_VISITS = 3_000_000  # more data needs fewer epochs
MAX_EPOCHS = 15


class AffinitySignal(HistorySignal):
    """The history's affinity for the candidate. An unrated item has the vectors that its attributes predict."""

    name = "affinity"

    sources: ItemTable
    targets: ItemTable  # each vector is followed by the item's bias
    regression: Floats  # from features to source and target

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        data = training.data
        start = 0.5 * training.shared.catalogue.taste.vectors.trained
        sources, targets, biases = fit_affinity(data, training.ages, start, training.seed)
        likes = np.bincount(data.items, data.likes, data.n_items)
        regression = ridge(training.features, np.hstack([sources, targets]), likes / (likes + 5), penalty=1.0, steps=10)
        predicted_sources, predicted_targets = np.hsplit(training.features @ regression, 2)
        rated = training.shared.catalogue.is_rated(np.arange(data.n_items))[:, None]
        sources = np.where(rated, sources, predicted_sources)
        targets = np.where(rated, targets + 0.5 * predicted_targets, predicted_targets)
        return cls(ItemTable.of(sources), ItemTable.of(np.column_stack([targets, biases])), regression)

    def similarities(self, user: UserContext, candidates: Candidates) -> Floats:
        return self.sources.take(user.weighted.items) @ self.targets.take(candidates.items)[:, :RANK].T

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        return super().compute(user, candidates) + self.targets.take(candidates.items)[:, RANK]

    def with_items(self, items: Ints, features: csr_array, catalogue: Catalogue) -> Self:
        unrated = np.flatnonzero(~catalogue.is_rated(items))  # rated ones keep what they learned
        sources, targets = np.hsplit(features[unrated] @ self.regression, 2)
        with_biases = np.pad(targets, ((0, 0), (0, 1)))
        return replace(
            self,
            sources=self.sources.with_rows(items[unrated], sources),
            targets=self.targets.with_rows(items[unrated], with_biases),
        )


def fit_affinity(data: Dataset, ages: Floats, start: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    """Return the items' sources, targets and biases. `start` holds first guesses at both kinds of vector."""
    random = np.random.default_rng(seed)
    row_periods = periods(ages)
    shuffled_rows = random.permutation(len(data)).astype(np.int32)
    rows_by_period = shuffled_rows[np.argsort(row_periods[shuffled_rows], kind="stable")]
    negatives = data.items[rows_by_period]
    period_starts = np.append(0, np.cumsum(np.bincount(row_periods, minlength=PERIODS)))

    sources = start.copy()
    targets = start.copy()
    biases = np.zeros(data.n_items, np.float32)
    squares = np.full((2, data.n_items), 0.1, np.float32)
    epochs = int(np.clip(ROW_VISITS // max(len(data), 1), 1, MAX_EPOCHS))
    rows = (data.starts, data.items, data.likes, row_periods)
    for _ in range(epochs):
        draws = random.random(len(data), np.float32)
        users = random.permutation(data.n_users)
        _epoch(users, *rows, draws, negatives, period_starts, sources, targets, biases, squares)
    return sources, targets, biases


@kernel
def _epoch(
    users: Ints,
    starts: Ints,
    items: Ints,
    likes: Floats,
    row_periods: Ints,
    draws: Floats,
    negatives: Ints,
    period_starts: Ints,
    sources: Floats,
    targets: Floats,
    biases: Floats,
    squares: Floats,
) -> None:
    """Take one AdaGrad step for each user. `squares` holds the summed squared gradients of sources and of targets.

    A row's random draw says whether it is an input or is predicted, and if predicted, where its negatives start.
    """
    source_squares = squares[0]
    target_squares = squares[1]
    profile = np.empty(RANK, np.float32)  # Σ weight(j)·source(j)
    gradient = np.empty(RANK, np.float32)  # of the loss, in the profile
    choices = np.empty(1 + NEGATIVES, np.int32)  # a like, then its negatives
    last_rater = np.full(len(biases), -1, np.int32)
    for user in users:
        start = starts[user]
        end = starts[user + 1]
        weights = (0.6 + 0.4 * likes[start:end]) * (draws[start:end] < INPUT_SHARE)
        weights /= np.sqrt(1 + (weights**2).sum())
        profile[:] = 0
        gradient[:] = 0
        for row in range(start, end):
            last_rater[items[row]] = user
            weight = np.float32(weights[row - start])
            if weight:
                for axis in range(len(profile)):
                    profile[axis] += weight * sources[items[row], axis]

        for row in range(start, end):
            if draws[row] >= INPUT_SHARE and likes[row] > 0:
                low = period_starts[max(row_periods[row] - MAX_PERIODS_APART, 0)]
                high = period_starts[min(row_periods[row] + MAX_PERIODS_APART + 1, PERIODS)]
                share = (draws[row] - INPUT_SHARE) / (1 - INPUT_SHARE)
                first = low + int(share * max(high - low - NEGATIVES, 0))
                choices[0] = items[row]
                n_choices = 1
                for negative in negatives[first : first + NEGATIVES]:
                    choices[n_choices] = negative
                    n_choices += last_rater[negative] != user  # the user's own items are overwritten
                # Long histories are scaled down, or a few busy users would set every axis.
                importance = likes[row] * (end - start) ** -0.25
                _softmax_step(choices[:n_choices], importance, profile, gradient, targets, biases, target_squares)

        gradient_length = np.sqrt((gradient**2).sum())
        decay = np.float32(WEIGHT_DECAY * gradient_length)
        for row in range(start, end):
            weight = np.float32(weights[row - start])
            if weight:
                item = items[row]
                source_squares[item] += (weight * gradient_length) ** 2
                step = weight * np.float32(LEARNING_RATE / np.sqrt(source_squares[item]))
                for axis in range(len(profile)):
                    sources[item, axis] -= step * (gradient[axis] + decay * sources[item, axis])


@kernel
def _softmax_step(
    choices: Ints,
    importance: float,
    profile: Floats,
    gradient: Floats,
    targets: Floats,
    biases: Floats,
    squares: Floats,
) -> None:
    """Move the targets and biases so that the first choice wins. The gradient in `profile` is added to `gradient`."""
    exponentials = np.empty(len(choices), np.float32)
    total = np.float32(1e-20)
    for at in range(len(choices)):
        score = biases[choices[at]]
        for axis in range(len(profile)):
            score += profile[axis] * targets[choices[at], axis]
        exponentials[at] = np.exp(min(score, np.float32(30)))
        total += exponentials[at]
    for at in range(len(choices)):
        item = choices[at]
        is_liked = at == 0
        error = np.float32(importance * (exponentials[at] / total - is_liked))
        squares[item] += error**2
        rate = np.float32(LEARNING_RATE) / np.sqrt(squares[item])
        step = rate * error
        kept = np.float32(1) - rate * np.float32(WEIGHT_DECAY) * abs(error)
        for axis in range(len(profile)):
            gradient[axis] += error * targets[item, axis]
            targets[item, axis] = kept * targets[item, axis] - step * profile[axis]
        biases[item] -= np.float32(0.3) * step
