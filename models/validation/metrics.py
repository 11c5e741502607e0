"""The scores that training validates by."""

import numpy as np

from models.core.data import Bools, Floats, Ints

TOP = 10


def ndcg(hits: Bools, wanted: Ints | int, k: int = TOP) -> Floats:
    """nDCG@k with binary gains. `hits` marks the liked places of a list, or of one list in each row."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    hits = hits[..., :k]
    return hits @ discounts[: hits.shape[-1]] / np.cumsum(discounts)[np.clip(wanted, 1, k) - 1]


def rmse(predicted: Floats, actual: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(predicted - actual, dtype=np.float64))))


def standard_error(values: Floats) -> float:
    """Of the mean."""
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0
