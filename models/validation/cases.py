"""A fold's data sets, and its cases: a user's history, the items that they went on to want, and what is eligible."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Dataset, History, Ints
from models.core.events import pair_keys
from models.validation.rows import FoldRows


class Case(NamedTuple):
    """One request, with its answer."""

    history: History
    later: History  # the held-out rows, of eligible items only
    repeats: bool = False
    basket: Ints | None = None  # if the request asks what goes with these items
    only: Bools | None = None  # if the request names its own candidates, marks them

    @property
    def wanted(self) -> Ints:
        """The items that are hits."""
        return self.later.liked

    def eligible(self, n_items: int) -> Bools:
        """Return which items may be recommended."""
        eligible = np.ones(n_items, bool) if self.only is None else self.only.copy()
        eligible[self.history.items[ruled_out(self.history, self.repeats)]] = False
        if self.basket is not None:
            eligible[self.basket] = False
        return eligible

    def first_eligible(self, ranked: Ints, count: int) -> Ints:
        """Return the first `count` eligible items of a ranking of the whole catalogue."""
        head = ranked[: count + len(self.history)]
        return head[self.eligible(len(ranked))[head]][:count]


@dataclass(frozen=True)
class Fold:
    """A data set, split once. Each part is summed up from its own events, so no count or time crosses the split."""

    data: Dataset
    rows: FoldRows  # of `data.events`
    repeats: bool

    @cached_property
    def train(self) -> Dataset:
        """What the fit learns."""
        return self._part(self.rows.train)

    @cached_property
    def known(self) -> Dataset:
        """The users' histories."""
        if np.array_equal(self.rows.known, self.rows.train):
            return self.train
        return self._part(self.rows.known)

    @cached_property
    def test(self) -> Dataset:
        """The held-out rows, without those of items that their user cannot be offered."""
        test = self._part(self.rows.test)
        if len(self.data.events) == len(self.data):  # no pair has a second row, so none is on both sides
            return test
        known = self.known
        not_offered = pair_keys(known.users, known.items)[ruled_out(known, self.repeats)]
        return test.select(~np.isin(pair_keys(test.users, test.items), not_offered))

    def case(self, user: int) -> Case:
        """Return one user's case."""
        return Case(self.known.history(user), self.test.history(user), self.repeats)

    def _part(self, rows: Bools) -> Dataset:
        return self.data.with_events(self.data.events.select(rows))


def ruled_out(known: History | Dataset, repeats: bool) -> Bools:
    """Mark the rows whose item their user is not offered: all of them, or with repeats only the dislikes."""
    if repeats:
        return known.likes == 0
    return np.ones(len(known), bool)
