"""How an experiment cuts its data into batches, each with rows to learn and rows to be tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cascade_errors import MethodError
from models.core.data import Bools, Dataset, Floats, Ints
from models.validation.splits import choose_split, hold_out


class Cut(NamedTuple):
    train: Bools
    test: Bools


@dataclass(frozen=True)
class Split:
    kind: str
    folds: int
    share: float
    seed: int

    def cut(self, data: Dataset, fold: int) -> Cut:
        """The rows of one batch, counted from 0. Any process finds the same."""
        if KINDS[self.kind].needs_times and not data.has_times:
            raise MethodError(f"{self.kind!r} needs timestamps, and the ratings have none", field="split")
        return KINDS[self.kind].cut(self, data, fold)


def _holdout(split: Split, data: Dataset, fold: int) -> Cut:
    test = hold_out(data, "random", split.share, split.seed * 1000 + fold)
    return Cut(~test, test)


def _kfold(split: Split, data: Dataset, fold: int) -> Cut:
    # Dealing the rows out in turn spreads each user's evenly, and makes the folds equal in size.
    test = _shuffled_places(data, split.seed) % split.folds == fold
    return Cut(~test, test)


def _leave_one_out(split: Split, data: Dataset, fold: int) -> Cut:
    places = _shuffled_places(data, split.seed) - data.starts[data.users]
    test = (places == fold) & (np.diff(data.starts)[data.users] > 1)
    return Cut(~test, test)


def _newest(split: Split, data: Dataset, fold: int) -> Cut:
    """The last batch tests the newest rows. Each one before it does the same on what the next one learns."""
    train = np.ones(len(data), bool)
    for _ in range(split.folds - fold):
        test = np.zeros(len(data), bool)
        test[train] = hold_out(data.select(train), split.kind, split.share, split.seed)
        train &= ~test
    return Cut(train, test)


def _prequential(split: Split, data: Dataset, fold: int) -> Cut:
    steps = _time_steps(data.times, split.folds)
    test = (steps == fold) & (np.random.default_rng(split.seed).random(len(data)) < split.share)
    return Cut((steps <= fold) & ~test, test)


def _shuffled_places(data: Dataset, seed: int) -> Ints:
    """Where each row would stand if every user's rows were shuffled."""
    places = np.empty(len(data), np.int64)
    places[np.argsort(data.users + 0.5 * np.random.default_rng(seed).random(len(data)))] = np.arange(len(data))
    return places


def _time_steps(times: Floats, count: int) -> Ints:
    """Steps hold equally many rows, so that one stray timestamp cannot empty them. Equal times share a step."""
    times = np.fmax(times, -np.inf)
    return np.searchsorted(np.sort(times)[np.arange(1, count) * len(times) // count], times, side="right")


class Kind(NamedTuple):
    cut: Callable[[Split, Dataset, int], Cut]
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
    """The kind that training validates by."""
    kind = choose_split(data)
    return "holdout" if kind == "random" else kind
