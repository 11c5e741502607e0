"""Ways to hold rows out of a data set."""

import numpy as np

from models.core.data import Bools, Dataset

KINDS = ("time", "last", "random")


def choose_split(data: Dataset, share: float = 0.2) -> str:
    """The split that is most like the future of this data.

    By time when the newest rows come mostly from returning users; else each user's newest, if histories have an order.
    """
    if np.count_nonzero(np.diff(data.times)[np.diff(data.users) == 0] > 0) < 0.02 * max(len(data), 1):
        return "random"
    held = hold_out(data, "time", share)
    returning = np.bincount(data.users[~held], minlength=data.n_users) > 0
    return "time" if np.count_nonzero(returning[data.users[held]]) > 0.5 * share * len(data) else "last"


def hold_out(data: Dataset, kind: str, share: float = 0.2, seed: int = 0) -> Bools:
    """Which rows to hold out: the newest of all ("time"), each user's newest ("last"), or each user's at "random".

    Undated rows are the oldest. The last two kinds break ties at random, and leave each user at least one row.
    """
    if not len(data):
        return np.zeros(0, bool)
    times = np.fmax(data.times, -np.inf)
    if kind == "time":
        return times > np.quantile(times, 1 - share, method="lower")
    random = np.random.default_rng(seed)
    fresh = np.append(True, data.users[1:] != data.users[:-1])
    if kind == "last":
        fresh[1:] |= times[1:] != times[:-1]
    order = np.argsort(np.cumsum(fresh) + 0.5 * random.random(len(data)))
    counts = np.diff(data.starts)
    kept = np.maximum(counts - np.floor(share * counts + random.random(data.n_users)), 1)  # rounded at random
    held = np.empty(len(data), bool)
    held[order] = np.arange(len(data)) >= (data.starts[:-1] + kept.astype(np.int64))[data.users]
    return held
