"""Select the highest of some scores, in compiled code."""

import numpy as np

from models.core.data import Floats, Ints
from models.numerics.kernels import brief_kernel, kernel

_HIGHEST_KEY = np.iinfo(np.int32).max


@brief_kernel
def highest_positive(scores: Floats, count: int) -> Ints:
    """Return the positions of the `count` highest positive float32 scores, in no order. Ties go to the earlier."""
    # This and `row_products` save the default method 0.06 ms, a tenth of an uncached list, against `top` and NumPy's
    # indexing. Tests hold them equal.
    keys = scores.view(np.int32)  # positive floats are in the same order as their bits, read as integers
    cut = _find_cut(keys, count)
    positions = np.empty(count + 1, np.int32)
    n_found = 0
    for at in range(len(keys)):
        positions[n_found] = at  # kept only if the next line moves past it
        n_found += keys[at] > cut
    if cut > 0:
        for at in range(len(keys)):
            if n_found == count:
                break
            if keys[at] == cut:
                positions[n_found] = at
                n_found += 1
    return positions[:n_found]


@kernel
def _find_cut(keys: Ints, count: int) -> int:
    """Bisect for a cut that has `count` keys above it, or else the lowest with fewer. It is never negative."""
    low = 0
    high = _HIGHEST_KEY
    while low < high:
        middle = (low + high) // 2
        n_above = 0
        for at in range(len(keys)):
            n_above += keys[at] > np.int32(middle)
        if n_above == count:
            return middle
        if n_above > count:
            low = middle + 1
        else:
            high = middle
    return low
