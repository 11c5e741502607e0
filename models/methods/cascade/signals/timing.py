"""The timing signal: how much an item was chosen during the periods in which the user was active."""

from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from models.core.data import Floats, Ints
from models.features.trend import ages_at, clock_of
from models.methods.cascade.signals.signal import Signal, TrainingSet, for_all
from models.methods.cascade.user_context import Candidates, UserContext
from models.methods.cascade.weighted_history import MAX_ITEMS

PERIODS = 64
_FLOOR = 0.05  # added to a count before its logarithm is taken


def periods(ages: Floats) -> Ints:
    """Return the period that each age falls in. Periods hold equally many rows, and the newest is 0."""
    return np.minimum(ages * PERIODS, PERIODS - 1).astype(np.uint8)


class TimingSignal(Signal):
    """The item's rows in four windows of time, and what the ranker needs to know about the user to weigh those."""

    name = "timing"
    outputs = (
        "last visit",
        "around last visit",
        "all visits",
        "since last visit",
        "user's period popularity",  # of their items, when they chose them
        "user follows fashions",  # the same, over those items' usual popularity
        "age of last visit",
        "user's time span",
    )

    clock: Floats
    counts: Floats  # items × periods, slightly smoothed; the last row stands for every item added since

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        data = training.data
        if not training.shared.ordered:
            return None
        cells = data.items * np.int64(PERIODS) + periods(training.ages)
        counts = np.bincount(cells, minlength=(data.n_items + 1) * PERIODS).reshape(-1, PERIODS)
        return cls(clock_of(data), gaussian_filter1d(counts.astype(np.float32), 0.7))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        ages = ages_at(user.history.times[-MAX_ITEMS:], self.clock)
        visited = periods(ages)
        since_last_visit = int(visited[-1]) - np.arange(PERIODS)
        windows = np.array(
            [
                since_last_visit == 0,
                1 / (1 + (since_last_visit / 4) ** 2) ** 2,
                np.sqrt(np.bincount(visited, minlength=PERIODS)),
                since_last_visit >= 0,
            ],
            np.float32,
        )
        windows /= windows.sum(axis=1, keepdims=True)
        in_windows = np.log(windows @ self.counts.take(candidates.items, axis=0, mode="clip").T + _FLOOR)

        own_counts = self.counts.take(user.weighted.items, axis=0, mode="clip")
        popularity = np.log(own_counts[np.arange(len(visited)), visited] + _FLOOR).mean()
        usual_popularity = np.log(own_counts.mean(axis=1) + _FLOOR).mean()
        last_age = np.log(ages[-1] + 0.005)
        time_span = np.log(ages[0] - ages[-1] + 0.001)
        of_user = for_all(candidates, popularity, popularity - usual_popularity, last_age, time_span)
        return np.concatenate([in_windows, of_user])
