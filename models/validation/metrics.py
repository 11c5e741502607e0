"""The metrics that training validates by: nDCG for lists, and RMSE for ratings."""

import numpy as np

from models.core.data import Bools, Floats, Ints

TOP = 10  # the length of the lists that are scored


def ndcg(hits: Bools, wanted: Ints | int, k: int = TOP) -> Floats:
    """Return nDCG@k with binary gains: Σ hit / log₂(place + 1), as a share of the best that a list could reach.

    `hits` marks the liked places of a list, or of one list in each row. `wanted` is how many likes there were to find.
    """
    discounts = 1 / np.log2(np.arange(k) + 2)
    hits = hits[..., :k]
    gained = hits @ discounts[: hits.shape[-1]]
    best_hits = np.clip(wanted, 1, k)
    ideal = np.cumsum(discounts)[best_hits - 1]
    return gained / ideal


def rmse(predicted: Floats, actual: Floats) -> float:
    """Return the root of the mean squared error."""
    squared_errors = np.square(predicted - actual, dtype=np.float64)
    return float(np.sqrt(squared_errors.mean()))


def standard_error(values: Floats) -> float:
    """Return the standard error of the values' mean, or 0 for fewer than two values."""
    if len(values) < 2:
        return 0.0
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))
