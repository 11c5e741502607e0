"""Ways to hold rows out of a data set."""

import numpy as np

from models.core.data import Bools, Dataset, undated_first

KINDS = ("time", "last", "random")

_MIN_ORDERED_SHARE = 0.02  # histories have an order if this share of all rows is newer than the user's row before


def choose_split(data: Dataset, share: float = 0.2) -> str:
    """Return the kind of split that is most like the future of this data.

    That is "random" if histories have no order, "time" if most of the newest rows come from returning users, and
    otherwise "last".
    """
    same_user = np.diff(data.users) == 0
    newer = np.diff(data.times) > 0
    if np.count_nonzero(same_user & newer) < _MIN_ORDERED_SHARE * max(len(data), 1):
        return "random"
    held = hold_out(data, "time", share)
    has_history = np.bincount(data.users[~held], minlength=data.n_users) > 0
    returning_rows = np.count_nonzero(has_history[data.users[held]])
    return "time" if returning_rows > 0.5 * share * len(data) else "last"


def hold_out(data: Dataset, kind: str, share: float = 0.2, seed: int = 0) -> Bools:
    """Mark the rows to hold out: the newest of all ("time"), each user's newest ("last"), or each user's at "random".

    Undated rows are the oldest. The last two kinds break ties at random, and leave each user at least one row.
    """
    if not len(data):
        return np.zeros(0, bool)
    times = undated_first(data.times)
    if kind == "time":
        return times > np.quantile(times, 1 - share, method="lower")

    # Shuffle the rows within each group: a user's rows, or for "last" a user's rows with the same time.
    random = np.random.default_rng(seed)
    starts_group = np.append(True, data.users[1:] != data.users[:-1])
    if kind == "last":
        starts_group[1:] |= times[1:] != times[:-1]
    groups = np.cumsum(starts_group)
    order = np.argsort(groups + 0.5 * random.random(len(data)))

    # Hold out the end of each user's shuffled rows. The number is rounded at random, so that the share holds overall.
    counts = np.diff(data.starts)
    held_counts = np.floor(share * counts + random.random(data.n_users)).astype(np.int64)
    kept_counts = np.maximum(counts - held_counts, 1)
    first_held = data.starts[:-1] + kept_counts
    held = np.empty(len(data), bool)
    held[order] = np.arange(len(data)) >= first_held[data.users]
    return held
