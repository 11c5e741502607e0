"""What every kind of split is given and returns, and the units in which it moves the event log's rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Floats, Ints, undated_first
from models.core.events import Events


@dataclass(frozen=True)
class Split:
    """One way to cut a data set into folds."""

    kind: str  # a key of `kinds.KINDS`
    folds: int = 1
    share: float = 0.2  # of the rows, sessions or users, that a fold holds out
    seed: int = 0
    repeats: bool = False  # whether a user's own items may be recommended again, and so be hits


class FoldRows(NamedTuple):
    """Marks the rows of the event log that play each part in one fold. A row may play none."""

    train: Bools  # the fit learns these
    known: Bools  # histories are made of these: the training rows, and perhaps some that came after the fit
    test: Bools

    @classmethod
    def of(cls, train: Bools, test: Bools) -> "FoldRows":
        """Return the rows of a fold whose histories hold just what the fit learnt."""
        return cls(train, train, test)

    def only_for(self, tested: Bools) -> "FoldRows":
        """Return the same split of the rows that `tested` marks, with all other rows given to the fit."""
        return FoldRows(self.train | ~tested, self.known | ~tested, self.test & tested)


# Finds the rows of one fold, counted from 0. Any process finds the same.
FindRows = Callable[[Events, Split, int], FoldRows]


def stepping_back(newest: Callable[[Events, Split], FoldRows]) -> FindRows:
    """Return a split whose last fold is `newest`. Each fold before it does the same on what the next one learns."""

    def find_rows(events: Events, split: Split, fold: int) -> FoldRows:
        rows = newest(events, split)
        for _ in range(split.folds - 1 - fold):
            earlier = newest(events.select(rows.train), split)
            marks = np.zeros((len(earlier), len(events)), bool)
            marks[:, rows.train] = earlier
            rows = FoldRows(*marks)
        return rows

    return find_rows


@dataclass(frozen=True)
class Units:
    """Groups of rows that stay on one side of a split, in the order of users."""

    users: Ints
    times: Floats  # of each unit's first row
    of_row: Ints  # the unit of each row of the log

    @classmethod
    def visits(cls, events: Events) -> "Units":
        """Group a pair's rows that have one time, such as a view and a purchase. Either would give the other away."""
        starts = changes(events.users) | changes(undated_first(events.times)) | changes(events.items)
        return cls(events.users[starts], events.times[starts], np.cumsum(starts) - 1)

    @classmethod
    def to_draw(cls, events: Events, repeats: bool) -> "Units":
        """Return what a random split draws: visits if repeats are scored, and otherwise whole pairs."""
        if repeats or not events.has_repeats():
            return cls.visits(events)
        _, first_rows, of_row = np.unique(events.pair_keys(), return_index=True, return_inverse=True)
        return cls(events.users[first_rows], events.times[first_rows], of_row)

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def starts(self) -> Ints:
        """User u's units are `starts[u]:starts[u + 1]`."""
        return np.append(0, np.cumsum(np.bincount(self.users)))

    def testing(self, held: Bools) -> FoldRows:
        """Return the fold that tests the marked units, and learns all others."""
        test = held[self.of_row]
        return FoldRows.of(~test, test)


def changes(values: Ints | Floats) -> Bools:
    """Mark the first value, and each that differs from the one before."""
    marks = np.ones(len(values), bool)
    marks[1:] = values[1:] != values[:-1]
    return marks
