"""The age of a row, and the trend of an item.

A row's age is the share of all rows that are newer, from 0 to 1. It counts rows and not seconds, so that one stray
timestamp cannot erase a trend.
"""

import numpy as np

from models.core.data import Dataset, Floats

_LONG_AGO = -1e18  # finite, so that quantiles can be interpolated
_CLOCK_TICKS = 2049


def undated_as_oldest(times: Floats) -> Floats:
    """Return the times with each NaN replaced by a time before all real ones."""
    return np.fmax(times, _LONG_AGO)


def clock_of(data: Dataset) -> Floats:
    """Return quantiles of the rows' times, which turn any time into an age."""
    stride = 1 + len(data) // 10**6
    sample = undated_as_oldest(data.times[::stride])
    return np.quantile(sample, np.linspace(0, 1, _CLOCK_TICKS)) if len(data) else np.zeros(1)


def ages_at(times: Floats, clock: Floats) -> Floats:
    """Return the age of each time. `clock` holds the times of all rows in ascending order, or quantiles of them."""
    not_newer = clock.searchsorted(undated_as_oldest(times), side="right")
    return 1 - not_newer / len(clock)


def decayed_totals(data: Dataset, weights: Floats, ages: Floats, half_life: float) -> Floats:
    """Return Σ weight·2^(−age / half_life) over the rows of each item. With likes as weights, this is its trend."""
    decayed = weights * np.exp2(-ages / half_life)
    return np.bincount(data.items, decayed, data.n_items).astype(float)
