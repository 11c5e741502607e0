"""A plain step of gradient descent, to compare the compiled steps with."""

import numpy as np

RATE = np.float32(0.1)
PENALTY = np.float32(0.3)
_NUDGE = 1e-7


def floats(*values):
    return np.array(values, np.float32)


def after_one_step(loss, arrays):
    """Return the arrays after one step down loss(*arrays) plus the penalty. The gradient is taken numerically."""
    arrays = [array.astype(float) for array in arrays]
    moved = []
    for array in arrays:
        gradient = np.zeros_like(array)
        for at in np.ndindex(array.shape):
            before = loss(*arrays)
            array[at] += _NUDGE
            gradient[at] = (loss(*arrays) - before) / _NUDGE
            array[at] -= _NUDGE
        moved.append(array - RATE * (gradient + PENALTY * array))
    return moved
