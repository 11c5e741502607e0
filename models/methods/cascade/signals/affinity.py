"""Which item a history prefers among those that others liked at about the same time.

Plain co-occurrence ties together items that were merely on offer together. Here a like competes only with likes of
its own time, in a sampled softmax over

    affinity(history, i) = bias(i) + target(i) · Σ weight(j)·source(j).
"""

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.features.taste import RANK
from models.methods.cascade.signals.timeline import PERIODS, periods
from models.numerics.kernels import kernel

RIVALS = 12
REACH = 3  # how many periods away a rival may be
SHOWN = 0.6  # the share of a history that predicts the rest
RATE = 0.3
DECAY = 0.05
ROW_VISITS = 3_000_000  # more data needs fewer sweeps


def fit_affinity(data: Dataset, ages: Floats, start: Floats, seed: int) -> tuple[Floats, Floats, Floats]:
    """The items' sources, targets and biases. `start` holds first guesses at both kinds of vector."""
    random, when = np.random.default_rng(seed), periods(ages)
    order = random.permutation(len(data)).astype(np.int32)
    rivals = data.items[order[np.argsort(when[order], kind="stable")]]  # by period, and shuffled within each
    edges = np.append(0, np.cumsum(np.bincount(when, minlength=PERIODS)))
    learned = start.copy(), start.copy(), np.zeros(data.n_items, np.float32)
    squares = np.full((2, data.n_items), 0.1, np.float32)
    for _ in range(int(np.clip(ROW_VISITS // max(len(data), 1), 1, 15))):
        rows = data.starts, data.items, data.likes, when, random.random(len(data), np.float32)
        _sweep(random.permutation(data.n_users), *rows, rivals, edges, *learned, squares)
    return learned


@kernel
def _sweep(
    users: Ints,
    starts: Ints,
    items: Ints,
    likes: Floats,
    when: Ints,
    draws: Floats,
    rivals: Ints,
    edges: Ints,
    sources: Floats,
    targets: Floats,
    biases: Floats,
    squares: Floats,
) -> None:
    """AdaGrad. A row's draw says whether it is shown or predicted, and if predicted, where its rivals start."""
    aim, slope = np.empty(RANK, np.float32), np.empty(RANK, np.float32)
    field, owner = np.empty(1 + RIVALS, np.int32), np.full(len(biases), -1, np.int32)
    for user in users:
        start, end = starts[user], starts[user + 1]
        weights = (0.6 + 0.4 * likes[start:end]) * (draws[start:end] < SHOWN)
        weights /= np.sqrt(1 + (weights**2).sum())
        aim[:], slope[:] = 0, 0
        for row in range(start, end):
            owner[items[row]] = user
            weight = np.float32(weights[row - start])
            if weight:
                for axis in range(len(aim)):
                    aim[axis] += weight * sources[items[row], axis]
        for row in range(start, end):
            if draws[row] >= SHOWN and likes[row] > 0:
                low, high = edges[max(when[row] - REACH, 0)], edges[min(when[row] + REACH + 1, PERIODS)]
                first = low + int((draws[row] - SHOWN) / (1 - SHOWN) * max(high - low - RIVALS, 0))
                field[0], size = items[row], 1
                for rival in rivals[first : first + RIVALS]:
                    field[size] = rival
                    size += owner[rival] != user
                # Long histories are scaled down, or a few busy users would set every axis.
                _contest(field[:size], likes[row] * (end - start) ** -0.25, aim, slope, targets, biases, squares[1])
        length = np.sqrt((slope**2).sum())
        for row in range(start, end):
            weight = np.float32(weights[row - start])
            if weight:
                item = items[row]
                squares[0, item] += (weight * length) ** 2
                step, decay = weight * np.float32(RATE / np.sqrt(squares[0, item])), np.float32(DECAY * length)
                for axis in range(len(aim)):
                    sources[item, axis] -= step * (slope[axis] + decay * sources[item, axis])


@kernel
def _contest(
    field: Ints, weight: float, aim: Floats, slope: Floats, targets: Floats, biases: Floats, squares: Floats
) -> None:
    """One step toward the first item of the field. The loss's slope in `aim` is added to `slope`."""
    chances, total = np.empty(len(field), np.float32), np.float32(1e-20)
    for at in range(len(field)):
        score = biases[field[at]]
        for axis in range(len(aim)):
            score += aim[axis] * targets[field[at], axis]
        chances[at] = np.exp(min(score, np.float32(30)))
        total += chances[at]
    for at in range(len(field)):
        item, error = field[at], np.float32(weight * (chances[at] / total - (at == 0)))
        squares[item] += error**2
        rate = np.float32(RATE) / np.sqrt(squares[item])
        step, kept = rate * error, np.float32(1) - rate * np.float32(DECAY) * abs(error)
        for axis in range(len(aim)):
            slope[axis] += error * targets[item, axis]
            targets[item, axis] = kept * targets[item, axis] - step * aim[axis]
        biases[item] -= np.float32(0.3) * step
