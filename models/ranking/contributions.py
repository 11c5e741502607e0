"""From the shares that make up each score to its explanation."""

import numpy as np

from models.core.data import Floats, Ints
from models.core.method import Explanation

REASONS = 3


def strongest_contributions(sources: Ints, shares: Floats) -> list[Explanation]:
    """Name the history items with the largest positive shares. `shares` is items × sources."""
    largest = np.argsort(-shares, axis=1, kind="stable")[:, :REASONS]
    return [Explanation(tuple(sources[at[row[at] > 0]].tolist())) for row, at in zip(shares, largest, strict=True)]
