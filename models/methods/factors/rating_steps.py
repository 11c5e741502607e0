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
    curve: Floats,
    rate: np.float32,
    penalty: np.float32,
    bias_rate: np.float32,
    bias_penalty: np.float32,
) -> None:
    """Take one gradient step for each rating, visiting the rows of the sparse matrix in `order`.

    Where the rows are users, `own` is p, `implicit` y and `other` q. Where they are items, those are q, x and p.
    An empty `own` or `implicit` leaves that term out. `curve` is the link's, as in `Link`.

    Each step moves all of a row's n implicit vectors alike, and so moves Y = Σ y / √n just as it moves p. Only that
    sum is stepped, and the vectors catch up when the row ends: the same result in time n, not n².
    """
    width = other.shape[1]
    has_own = len(own) > 0
    has_implicit = len(implicit) > 0
    n_terms = np.float32(has_own + has_implicit)
    decay = np.float32(1) - rate * penalty
    other_decay = decay if learn_other else np.float32(1)
    vector = np.zeros(width, np.float32)  # p + Y
    before = np.zeros(width, np.float32)
    gained = np.zeros(width, np.float32)
    for row in order:
        first = starts[row]
        last = starts[row + 1]
        if first == last:
            continue

        # Add up the row's vector.
        scale = np.float32(1 / np.sqrt(last - first))
        for f in range(width):
            vector[f] = own[row, f] if has_own else 0
        if has_implicit:
            for entry in range(first, last):
                column = columns[entry]
                for f in range(width):
                    vector[f] += scale * implicit[column, f]
        for f in range(width):
            before[f] = vector[f]

        # Step on each of its ratings.
        for entry in range(first, last):
            column = columns[entry]
            raw = own_biases[row] + other_biases[column]
            for f in range(width):
                raw += vector[f] * other[column, f]
            error = _error_slope(targets[entry], raw, curve)
            own_biases[row] += bias_rate * (error - bias_penalty * own_biases[row])
            other_biases[column] += bias_rate * (error - bias_penalty * other_biases[column])
            step = rate * error
            other_step = step if learn_other else np.float32(0)
            for f in range(width):
                own_factor = vector[f]
                other_factor = other[column, f]
                vector[f] = decay * own_factor + n_terms * step * other_factor
                other[column, f] = other_decay * other_factor + other_step * own_factor

        # Hand what the gradients added back to p and to each y.
        row_decay = np.float32(np.float64(decay) ** np.float64(last - first))
        for f in range(width):
            gained[f] = (vector[f] - row_decay * before[f]) / n_terms
        if has_own:
            for f in range(width):
                own[row, f] = row_decay * own[row, f] + gained[f]
        if has_implicit:
            for entry in range(first, last):
                column = columns[entry]
                for f in range(width):
                    implicit[column, f] = row_decay * implicit[column, f] + scale * gained[f]


@kernel
def _error_slope(target: np.float32, raw: np.float32, curve: Floats) -> np.float32:
    """Return −d/d raw of ½·(target − link(raw))²."""
    if not len(curve):
        return target - raw
    low = curve[0]
    span = curve[1]
    offset = curve[2]
    gain = curve[3]
    share = np.float32(1) / (np.float32(1) + np.exp(-offset - gain * raw))
    return (target - low - span * share) * span * gain * (share - share * share)
