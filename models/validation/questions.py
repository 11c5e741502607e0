"""Cases that look like each kind of request, drawn from the rows that one fit is kept from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from models.core.data import Bools, Dataset, History, Ints, undated_first
from models.core.events import NO_BASKET, Events
from models.validation.cases import Case, ruled_out
from models.validation.holdout import Holdout

MAX_CASES_PER_USER = 8  # of one kind
MAX_PICKS = 10
MAX_BASKET_ITEMS = 3
NEXT_SHARE = 0.25  # what is wanted next is this share of the history's length, and at least one moment

Cases = Iterator[tuple[int, Case]]  # each with its user


@dataclass(frozen=True)
class Questions:
    """Each method yields the cases of one kind of request, in a random order."""

    data: Dataset
    holdout: Holdout  # of a part of the data
    future: Bools  # marks the events that are newer than all that the fit sees
    new_items: Ints  # the fit sees no row of these
    repeats: bool  # whether a user's own items can be hits
    random: np.random.Generator

    def later_likes(self) -> Cases:
        """What a user whom the fit knows goes on to like."""
        holdout = replace(self.holdout, repeats=self.repeats)
        for user in holdout.users:
            yield user, holdout.case(user)

    def next_steps(self) -> Cases:
        """What follows a history whose newest rows came after the fit, such as the start of a session."""
        events = self.data.events
        follows_future_row = np.zeros(len(events), bool)
        follows_future_row[1:] = self.future[:-1] & (np.diff(events.users) == 0) & (np.diff(events.times) > 0)
        for row in self._draw(follows_future_row):
            user = events.users[row]
            log = events.of_user(user)
            times = undated_first(log.times)
            start = times.searchsorted(events.times[row])
            last_wanted = min(start + max(int(NEXT_SHARE * start), 1), len(log)) - 1
            end = times.searchsorted(times[last_wanted], side="right")
            yield user, self._case(user, log.select(slice(start)), log.select(slice(start, end)))

    def picks(self) -> Cases:
        """A newcomer's other likes, from a few. Those come together and undated, so the server stamps them now."""
        events = self.data.events
        now = np.nanmax(events.times) if self.data.has_times else None
        for row in self._draw(self._of_newcomers() & (events.strengths > 0)):
            user = events.users[row]
            history = self.data.history(user)
            count = min(self.random.geometric(0.3), MAX_PICKS, len(history.liked) // 2)
            if count:
                picks = self.random.choice(history.liked, count, replace=False)
                picked = Events.of(0, user, picks, times=now, baskets=NO_BASKET)
                others = history.part_of(~np.isin(history.items, picks))
                yield user, Case(History.from_events(picked, history.attributes), others)

    def baskets(self) -> Cases:
        """The rest of a basket, from a few of its items. Every third case has the user's history too."""
        events = self.data.events
        rows = np.flatnonzero((self.future | self._of_newcomers()) & (events.strengths > 0))
        baskets = events.select(rows).basket_numbers()
        numbers, firsts, sizes = np.unique(baskets, return_index=True, return_counts=True)
        starts_basket = np.zeros(len(events), bool)
        starts_basket[rows[firsts[(sizes > 1) & (numbers != NO_BASKET)]]] = True
        for number, row in enumerate(self._draw(starts_basket)):
            user = events.users[row]
            basket = events.select(rows[baskets == baskets[rows.searchsorted(row)]])
            items = self.random.permutation(np.unique(basket.items))
            most = np.clip(len(items) // 2, 1, MAX_BASKET_ITEMS)
            given = items[: self.random.integers(1, most, endpoint=True)]
            log = events.of_user(user)
            earlier = (undated_first(log.times) < events.times[row]) & (number % 3 == 0)
            case = self._case(user, log.select(earlier), basket.select(~np.isin(basket.items, given)))
            yield user, case._replace(basket=given)

    def among_new_items(self) -> Cases:
        """Which of the new items a user likes."""
        data = self.data
        is_new = np.zeros(data.n_items, bool)
        is_new[self.new_items] = True
        for user in self.random.permutation(np.unique(data.users[is_new[data.items] & (data.likes > 0)])):
            history = data.history(user)
            of_new_items = is_new[history.items]
            yield user, Case(history.part_of(~of_new_items), history.part_of(of_new_items), only=is_new)

    def _of_newcomers(self) -> Bools:
        """Mark the events of the users whom the fit never sees."""
        is_known = np.diff(self.holdout.train.starts) > 0
        return ~is_known[self.data.events.users]

    def _draw(self, marked: Bools) -> Ints:
        """Return the marked events in a random order, with at most MAX_CASES_PER_USER of any user."""
        shuffled = self.random.permutation(np.flatnonzero(marked))
        users = self.data.events.users[shuffled]
        by_user = np.argsort(users, kind="stable")
        turns = np.arange(len(users)) - users[by_user].searchsorted(users[by_user])
        return shuffled[np.sort(by_user[turns < MAX_CASES_PER_USER])]

    def _case(self, user: int, known: Events, later: Events) -> Case:
        history = History.from_events(known, self.data.user_attributes[user])
        offered = ~np.isin(later.items, history.items[ruled_out(history, self.repeats)])
        return Case(history, History.from_events(later.select(offered)), self.repeats)
