"""The types of the arrays that methods work on, and how undated rows sort."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def undated_first(times: Floats) -> Floats:
    """Return the times with −∞ in place of NaN, so that undated rows sort and compare as the oldest."""
    return np.fmax(times, -np.inf)
