"""The splits that hold out a share of the rows: at random, or the newest."""

import numpy as np

from models.core.data import Bools, Dataset, Floats, Ints, undated_first
from models.core.events import Events
from models.validation.rows import FoldRows, Split, Units, changes

_MIN_ORDERED_SHARE = 0.02  # histories have an order if this share of all rows is newer than the user's row before
_MIN_REPEATED_SHARE = 0.02


def is_ordered(data: Dataset) -> bool:
    """Return whether the histories have an order. They have none if they are undated, or each came at once."""
    events = data.events
    same_user = np.diff(events.users) == 0
    newer = np.diff(events.times) > 0
    return bool(np.count_nonzero(same_user & newer) >= _MIN_ORDERED_SHARE * max(len(events), 1))


def has_repeats(data: Dataset) -> bool:
    """Return whether users come back to items often enough to learn from."""
    return len(Units.visits(data.events)) > (1 + _MIN_REPEATED_SHARE) * len(data)


def choose_split(data: Dataset, share: float = 0.2) -> str:
    """Return the kind of split that is most like the future of this data.

    That is "random" if histories have no order, "time" if most of the newest rows come from returning users, and
    otherwise "last".
    """
    if not is_ordered(data):
        return "random"
    visits = Units.visits(data.events)
    held = hold_out(visits, "time", share)
    has_history = np.bincount(visits.users[~held], minlength=data.n_users) > 0
    returning_rows = np.count_nonzero(has_history[visits.users[held]])
    return "time" if returning_rows > 0.5 * share * len(visits) else "last"


def hold_out(rows: Units | Dataset, kind: str, share: float = 0.2, seed: int | list[int] = 0) -> Bools:
    """Mark the rows to hold out: the newest of all ("time"), each user's newest ("last"), or each user's at "random".

    Undated rows are the oldest. The last two kinds break ties at random, and leave each user at least one row.
    A data set's rows are whole pairs, so where it may have repeats, use `kinds.make_fold`.
    """
    if not len(rows):
        return np.zeros(0, bool)
    times = undated_first(rows.times)
    if kind == "time":
        return times > np.quantile(times, 1 - share, method="lower")

    # Shuffle the rows within each group: a user's rows, or for "last" a user's rows with the same time.
    random = np.random.default_rng(seed)
    starts_group = changes(rows.users)
    if kind == "last":
        starts_group |= changes(times)
    groups = np.cumsum(starts_group)
    order = np.argsort(groups + 0.5 * random.random(len(rows)))

    # Hold out the end of each user's shuffled rows. The number is rounded at random, so that the share holds overall.
    counts = np.diff(rows.starts)
    held_counts = np.floor(share * counts + random.random(len(counts))).astype(np.int64)
    kept_counts = np.maximum(counts - held_counts, 1)
    first_held = rows.starts[:-1] + kept_counts
    held = np.empty(len(rows), bool)
    held[order] = np.arange(len(rows)) >= first_held[rows.users]
    return held


def random_share(events: Events, split: Split, fold: int) -> FoldRows:
    """Test a random share of each user's rows."""
    units = Units.to_draw(events, split.repeats)
    return units.testing(hold_out(units, "random", split.share, [split.seed, fold]))


def kfold(events: Events, split: Split, fold: int) -> FoldRows:
    """Test one of several equal parts."""
    units = Units.to_draw(events, split.repeats)
    # Dealing the rows out in turn shares each user's out evenly, and makes the folds equal in size.
    unit_folds = _shuffled_positions(units, split.seed) % split.folds
    return units.testing(unit_folds == fold)


def leave_one_out(events: Events, split: Split, fold: int) -> FoldRows:
    """Test one random row of each user who has several, and another one in each fold."""
    units = Units.to_draw(events, split.repeats)
    positions_in_history = _shuffled_positions(units, split.seed) - units.starts[units.users]
    history_lengths = np.diff(units.starts)[units.users]
    return units.testing((positions_in_history == fold) & (history_lengths > 1))


def newest_share(events: Events, split: Split) -> FoldRows:
    """Test each user's newest rows if the kind is "last", or the newest of all if it is "time"."""
    visits = Units.visits(events)
    return visits.testing(hold_out(visits, split.kind, split.share, split.seed))


def prequential(events: Events, split: Split, fold: int) -> FoldRows:
    """Test a random share of one time step. Learn the rest of that step, and all earlier steps."""
    steps = _time_steps(events.times, split.folds)
    units = Units.to_draw(events, split.repeats)
    drawn = np.random.default_rng(split.seed).random(len(units)) < split.share
    test = (steps == fold) & drawn[units.of_row]
    train = (steps <= fold) & ~test
    return FoldRows.of(train, test)


def _shuffled_positions(units: Units, seed: int) -> Ints:
    """Return where each unit would stand if every user's units were shuffled among themselves."""
    noise = 0.5 * np.random.default_rng(seed).random(len(units))
    order = np.argsort(units.users + noise)
    positions = np.empty(len(units), np.int64)
    positions[order] = np.arange(len(units))
    return positions


def _time_steps(times: Floats, n_steps: int) -> Ints:
    """Return each row's time step. Equal times share a step, and undated rows are the oldest.

    Steps hold equally many rows, and not equal spans of time, so that one stray timestamp cannot empty them.
    """
    times = undated_first(times)
    first_rows = np.arange(1, n_steps) * len(times) // n_steps
    step_starts = np.sort(times)[first_rows]
    return np.searchsorted(step_starts, times, side="right")
