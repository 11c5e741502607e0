"""When each item was rated, and signals of how that meets the times at which the user was about."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from models.core.data import Dataset, Floats, Ints
from models.core.parts import Part
from models.methods.cascade.signals.weighted_history import Interest
from models.numerics.kernels import brief_kernel, kernel
from models.numerics.linear_algebra import four_products

PERIODS = 64
# An item's rows around the user's last one, narrowly and widely; during all their visits; and since the last.
SIGNALS = (
    *("timing: then", "timing: thereabouts", "timing: exposure", "timing: since"),
    *("user: heat", "user: surge", "user: staleness", "user: span"),
)
WIDTH = len(SIGNALS)
_FLOOR = 0.1


class Timeline(Part):
    """Age is the share of all rows that are newer, so that one stray timestamp cannot erase a trend."""

    clock: Floats  # quantiles of the timestamps, which turn a time into an age
    counts: Floats  # items × periods of equally many rows, the newest first

    def signals(self, interest: Interest, items: Ints) -> Floats:
        """Items × SIGNALS, for trained items."""
        return _signals(self.clock, self.counts, interest.items, interest.times, items)

    def heat(self, items: Ints, ages: Floats) -> Floats:
        """How much others rated each item at that age."""
        return _heat(self.counts, items, periods(ages))


def fit_timeline(data: Dataset) -> tuple[Timeline, Floats]:
    """Also gives each row's age."""
    sample = np.fmax(data.times[:: 1 + len(data) // 10**6], -1e18)
    clock = np.quantile(sample, np.linspace(0, 1, 2049)) if len(data) else np.zeros(1)
    ages = _ages(clock, data.times)
    counts = np.bincount(data.items * np.int64(PERIODS) + periods(ages), minlength=data.n_items * PERIODS)
    return Timeline(clock, gaussian_filter1d(counts.reshape(-1, PERIODS).astype(np.float32), 0.7)), ages


@kernel
def periods(ages: Floats) -> Ints:
    return np.minimum(ages * PERIODS, PERIODS - 1).astype(np.uint8)


@kernel
def _ages(clock: Floats, times: Floats) -> Floats:
    ages = np.empty(len(times), np.float32)
    for row in range(len(times)):
        time, older, span = times[row] if times[row] == times[row] else -1e18, 0, len(clock)
        while span > 1:  # a binary search without branches, which would be mispredicted half of the time
            older += (span // 2) * (clock[older + span // 2] <= time)
            span -= span // 2
        ages[row] = 1 - (older + (clock[older] <= time)) / len(clock)
    return ages


@kernel
def _heat(counts: Floats, items: Ints, when: Ints) -> Floats:
    heat = np.empty(len(items), np.float32)
    for row in range(len(items)):
        heat[row] = np.log(np.float32(_FLOOR) + (counts[items[row], when[row]] if items[row] < len(counts) else 0))
    return heat


@brief_kernel
def _signals(clock: Floats, counts: Floats, history: Ints, times: Floats, items: Ints) -> Floats:
    ages = _ages(clock, times)
    when = periods(ages)
    heat, usual, visits = _heat(counts, history, when).mean(), 0.0, np.zeros(PERIODS, np.float32)
    for row in range(len(history)):
        visits[when[row]] += 1
        total = np.float32(0)
        for period in range(counts.shape[1] if history[row] < len(counts) else 0):
            total += counts[np.uint32(history[row]), period]
        usual += np.log(_FLOOR + total / PERIODS) / len(history)

    windows, last = np.empty((4, PERIODS), np.float32), np.int64(when[-1])
    for period in range(PERIODS):
        windows[0, period], windows[1, period] = period == last, 1 / (1 + ((period - last) / 4) ** 2) ** 2
        windows[2, period], windows[3, period] = np.sqrt(visits[period]), period <= last
    for window in windows:
        window /= window.sum()

    signals = np.empty((len(items), WIDTH), np.float32)
    user = heat, heat - usual, np.log(ages[-1] + 0.005), np.log(abs(ages[0] - ages[-1]) + 0.001)
    for at in range(len(items)):
        for column, rows in enumerate(four_products(windows, counts, items[at])):
            signals[at, column] = np.log(rows + np.float32(_FLOOR / 2))
        signals[at, 4], signals[at, 5], signals[at, 6], signals[at, 7] = user
    return signals
