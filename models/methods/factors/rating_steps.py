"""One pass of SGD on the squared error of link(b(u) + b(i) + (p(u) + Y(u))·q(i)), for all six rating models."""

import numpy as np

from models.core.data import Floats, Ints
from models.numerics.kernels import kernel


@kernel
def rating_pass(
    starts: Ints,
    columns: Ints,
    targets: Floats,
    order: Ints,
    own: Floats,
    implicit: Floats,
    other: Floats,
    own_biases: Floats,
    other_biases: Floats,
    learn_other: bool,
    link: Floats,
    rate: np.float32,
    penalty: np.float32,
    bias_rate: np.float32,
    bias_penalty: np.float32,
) -> None:
    """Visit the rows in `order`. They are users, or items for the mirror image; `own` is p, `implicit` y, `other` q.

    An empty `own` or `implicit` leaves that term out. `link` is empty for the identity, or else the numbers of
    low + span·σ(offset + gain·x).

    Each step moves all of a row's n implicit vectors alike, and so moves Y = Σ y / √n just as it moves p. Only that
    sum is stepped, and the vectors catch up when the row ends: the same result in time n, not n².
    """
    width = other.shape[1]
    keep, terms = np.float32(1) - rate * penalty, np.float32((len(own) > 0) + (len(implicit) > 0))
    vector, before = np.zeros(width, np.float32), np.zeros(width, np.float32)  # p + Y
    for row in order:
        first, last = starts[row], starts[row + 1]
        if first == last:
            continue
        root = np.float32(1 / np.sqrt(last - first))
        for f in range(width):
            vector[f] = own[row, f] if len(own) else 0
        for entry in range(first, last if len(implicit) else first):
            column = columns[entry]
            for f in range(width):
                vector[f] += root * implicit[column, f]
        for f in range(width):
            before[f] = vector[f]
        for entry in range(first, last):
            column = columns[entry]
            raw = own_biases[row] + other_biases[column]
            for f in range(width):
                raw += vector[f] * other[column, f]
            if len(link):
                share = np.float32(1) / (np.float32(1) + np.exp(-link[2] - link[3] * raw))
                error = (targets[entry] - link[0] - link[1] * share) * link[1] * link[3] * (share - share * share)
            else:
                error = targets[entry] - raw
            own_biases[row] += bias_rate * (error - bias_penalty * own_biases[row])
            other_biases[column] += bias_rate * (error - bias_penalty * other_biases[column])
            step = rate * error
            other_keep, other_step = (keep, step) if learn_other else (np.float32(1), np.float32(0))
            for f in range(width):
                mine, theirs = vector[f], other[column, f]
                vector[f] = keep * mine + terms * step * theirs
                other[column, f] = other_keep * theirs + other_step * mine
        kept = np.float32(np.float64(keep) ** np.float64(last - first))
        for f in range(width):
            vector[f] = (vector[f] - kept * before[f]) / terms  # what the gradients added to each term
        for f in range(width if len(own) else 0):
            own[row, f] = kept * own[row, f] + vector[f]
        for entry in range(first, last if len(implicit) else first):
            column = columns[entry]
            for f in range(width):
                implicit[column, f] = kept * implicit[column, f] + root * vector[f]
