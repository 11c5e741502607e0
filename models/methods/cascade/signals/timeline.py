"""Timing signals: how much an item was rated during the periods in which the user was active.

The training rows are cut into periods of equally many rows, the newest first. An item's period popularity is the log
of its number of rows in one period.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.features.trend import ages_at, undated_as_oldest
from models.methods.cascade.signals.weighted_history import WeightedHistory
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.linear_algebra import four_products

PERIODS = 64
SIGNALS = (
    "timing: last visit",  # the item's rows in the period of the user's last row
    "timing: around last visit",
    "timing: all visits",
    "timing: since last visit",
    "user: period popularity",  # of the user's items, when the user rated them
    "user: period popularity over usual",  # high for a user who follows fashions
    "user: age of last row",
    "user: time span",
)
N_SIGNALS = len(SIGNALS)
N_WINDOWS = 4  # the first signals are each a weighted mean over a window of periods
_CLOCK_TICKS = 2049
_FLOOR = 0.1  # added to a count before its logarithm is taken


class Timeline(Part):
    """Each item's number of rows in each period."""

    clock: Floats  # quantiles of the timestamps, which turn a time into an age
    counts: Floats  # items × periods, slightly smoothed

    def signals(self, history: WeightedHistory, items: Ints) -> Floats:
        """Return items × SIGNALS, for trained items."""
        return _signals(self.counts, history.items, _ages(history.times, self.clock), items)

    def period_popularity(self, items: Ints, ages: Floats) -> Floats:
        """Return each item's popularity in the period of the matching age."""
        return _period_popularity(self.counts, items, periods(ages))


def fit_timeline(data: Dataset) -> tuple[Timeline, Floats]:
    """Return the timeline, and the age of each row of the data."""
    stride = 1 + len(data) // 10**6
    sample = undated_as_oldest(data.times[::stride])
    clock = np.quantile(sample, np.linspace(0, 1, _CLOCK_TICKS)) if len(data) else np.zeros(1)
    ages = _ages(data.times, clock)
    cells = data.items * np.int64(PERIODS) + periods(ages)
    counts = np.bincount(cells, minlength=data.n_items * PERIODS).reshape(-1, PERIODS)
    smoothed = gaussian_filter1d(counts.astype(np.float32), 0.7)
    return Timeline(clock, smoothed), ages


def _ages(times: Floats, clock: Floats) -> Floats:
    return ages_at(times, clock).astype(np.float32)


@kernel
def periods(ages: Floats) -> Ints:
    """Return the period that each age falls in."""
    return np.minimum(ages * PERIODS, PERIODS - 1).astype(np.uint8)


@kernel
def _period_popularity(counts: Floats, items: Ints, row_periods: Ints) -> Floats:
    popularity = np.empty(len(items), np.float32)
    for row in range(len(items)):
        count = counts[items[row], row_periods[row]] if items[row] < len(counts) else 0
        popularity[row] = np.log(np.float32(_FLOOR) + count)
    return popularity


@kernel
def _usual_popularity(counts: Floats, items: Ints) -> float:
    """Return the mean, over the items, of their popularity in an average period."""
    mean = 0.0
    for item in items:
        total = np.float32(0)
        if item < len(counts):
            for period in range(counts.shape[1]):
                total += counts[np.uint32(item), period]
        mean += np.log(_FLOOR + total / PERIODS) / len(items)
    return mean


@kernel
def _windows(row_periods: Ints) -> Floats:
    """Return the weights of the periods in each timing signal, for a history with rows in these periods."""
    visits = np.zeros(PERIODS, np.float32)
    for period in row_periods:
        visits[period] += 1
    last_visit = np.int64(row_periods[-1])
    windows = np.empty((N_WINDOWS, PERIODS), np.float32)
    for period in range(PERIODS):
        windows[0, period] = period == last_visit
        windows[1, period] = 1 / (1 + ((period - last_visit) / 4) ** 2) ** 2
        windows[2, period] = np.sqrt(visits[period])
        windows[3, period] = period <= last_visit
    for window in windows:
        window /= window.sum()
    return windows


@brief_kernel
def _signals(counts: Floats, history: Ints, ages: Floats, items: Ints) -> Floats:
    row_periods = periods(ages)
    windows = _windows(row_periods)
    popularity = _period_popularity(counts, history, row_periods).mean()
    over_usual = popularity - _usual_popularity(counts, history)
    last_age = np.log(ages[-1] + 0.005)
    time_span = np.log(abs(ages[0] - ages[-1]) + 0.001)

    signals = np.empty((len(items), N_SIGNALS), np.float32)
    for at in range(len(items)):
        for window, count in enumerate(four_products(windows, counts, items[at])):
            signals[at, window] = np.log(count + np.float32(_FLOOR / 2))
        signals[at, N_WINDOWS] = popularity
        signals[at, N_WINDOWS + 1] = over_usual
        signals[at, N_WINDOWS + 2] = last_age
        signals[at, N_WINDOWS + 3] = time_span
    return signals
