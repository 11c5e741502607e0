"""How an experiment cuts its data into folds, each with rows to learn and rows to be tested on.

Reports call a fold a batch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cascade_errors import MethodError
from models.core.data import Bools, Dataset, Floats, Ints, undated_first
from models.validation.splits import choose_split, hold_out


class FoldRows(NamedTuple):
    """Marks the rows that one fold learns, and those that it is tested on."""

    train: Bools
    test: Bools


@dataclass(frozen=True)
class Split:
    """One way to cut a data set into folds."""

    kind: str  # a key of `KINDS`
    folds: int
    share: float  # of the rows, that a fold holds out
    seed: int

    def rows(self, data: Dataset, fold: int) -> FoldRows:
        """Return the rows of one fold, counted from 0. Any process finds the same."""
        kind = KINDS[self.kind]
        if kind.needs_times and not data.has_times:
            raise MethodError(f"{self.kind!r} needs timestamps, and the ratings have none", field="split")
        return kind.rows(self, data, fold)


def _holdout(split: Split, data: Dataset, fold: int) -> FoldRows:
    fold_seed = split.seed * 1000 + fold
    test = hold_out(data, "random", split.share, fold_seed)
    return FoldRows(~test, test)


def _kfold(split: Split, data: Dataset, fold: int) -> FoldRows:
    # Dealing the rows out in turn shares each user's out evenly, and makes the folds equal in size.
    row_folds = _shuffled_positions(data, split.seed) % split.folds
    test = row_folds == fold
    return FoldRows(~test, test)


def _leave_one_out(split: Split, data: Dataset, fold: int) -> FoldRows:
    positions_in_history = _shuffled_positions(data, split.seed) - data.starts[data.users]
    history_lengths = np.diff(data.starts)[data.users]
    test = (positions_in_history == fold) & (history_lengths > 1)
    return FoldRows(~test, test)


def _newest(split: Split, data: Dataset, fold: int) -> FoldRows:
    """The last fold tests the newest rows. Each one before it does the same on what the next one learns."""
    train = np.ones(len(data), bool)
    for _ in range(split.folds - fold):
        test = np.zeros(len(data), bool)
        test[train] = hold_out(data.select(train), split.kind, split.share, split.seed)
        train &= ~test
    return FoldRows(train, test)


def _prequential(split: Split, data: Dataset, fold: int) -> FoldRows:
    """A fold tests a random share of one time step. It learns the rest of that step, and all earlier steps."""
    steps = _time_steps(data.times, split.folds)
    drawn = np.random.default_rng(split.seed).random(len(data)) < split.share
    test = (steps == fold) & drawn
    train = (steps <= fold) & ~test
    return FoldRows(train, test)


def _shuffled_positions(data: Dataset, seed: int) -> Ints:
    """Return where each row would stand if every user's rows were shuffled among themselves."""
    noise = 0.5 * np.random.default_rng(seed).random(len(data))
    order = np.argsort(data.users + noise)
    positions = np.empty(len(data), np.int64)
    positions[order] = np.arange(len(data))
    return positions


def _time_steps(times: Floats, n_steps: int) -> Ints:
    """Return each row's time step. Equal times share a step, and undated rows are the oldest.

    Steps hold equally many rows, and not equal spans of time, so that one stray timestamp cannot empty them.
    """
    times = undated_first(times)
    first_rows = np.arange(1, n_steps) * len(times) // n_steps
    step_starts = np.sort(times)[first_rows]
    return np.searchsorted(step_starts, times, side="right")


class Kind(NamedTuple):
    """A kind of split: the function that finds a fold's rows, and what users are told about it."""

    rows: Callable[[Split, Dataset, int], FoldRows]
    summary: str
    folds: int = 1  # by default
    needs_times: bool = False


KINDS = {
    "holdout": Kind(_holdout, "A random share of each user's ratings"),
    "kfold": Kind(_kfold, "Every rating once, in folds", folds=5),
    "leave-one-out": Kind(_leave_one_out, "One random rating of each user"),
    "last": Kind(_newest, "Each user's newest ratings", needs_times=True),
    "time": Kind(_newest, "The newest ratings of all", needs_times=True),
    "prequential": Kind(_prequential, "A share of each time step, learning as time goes", folds=10, needs_times=True),
}


def suited_to(data: Dataset) -> str:
    """Return the default kind of split for this data, which is the one that training validates by."""
    kind = choose_split(data)
    return "holdout" if kind == "random" else kind
