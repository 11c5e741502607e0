"""The splits that imitate a request: for the next item, the next basket, the rest of a session, or a newcomer's list.

Each cuts a user's log at one time. What that user did later and is not tested on plays no part in the fold.
"""

import math

import numpy as np

from models.core.data import Bools, Floats, Ints, undated_first
from models.core.events import NO_BASKET, SAME_TIME, Events
from models.validation.rows import FoldRows, Split, changes

SESSION_GAP_MINUTES = 30  # a longer pause ends a session
MAX_PICKS = 5  # the most likes that a newcomer's history holds


def next_item(events: Events, split: Split) -> FoldRows:
    """Test each user's newest row. Rows of one time have no order, so any of those is a hit."""
    ordered = np.flatnonzero(_has_given_time(events))
    newest = _last_of_each_user(events, ordered)
    tested = newest[_has_older_row(events, newest)]
    cuts = _users_time(events, tested)
    test = _has_given_time(events) & (events.times == cuts)
    return FoldRows.of(undated_first(events.times) < cuts, test)


def next_basket(events: Events, split: Split) -> FoldRows:
    """Test each user's newest basket. A lone item without a basket id, such as a view, is not taken for one."""
    baskets = events.basket_numbers()
    dated = np.flatnonzero(_has_given_time(events))
    numbers, firsts = np.unique(baskets[dated], return_index=True)
    first_rows = dated[firsts]
    has_several_items = np.isin(numbers, baskets[events.items != _first_items(events, baskets)])
    has_id = events.baskets[first_rows] != SAME_TIME

    newest = _last_of_each_user(events, np.sort(first_rows[has_several_items | has_id]))
    tested = newest[_has_older_row(events, newest)]
    test = np.isin(baskets, baskets[tested])
    before = undated_first(events.times) < _users_time(events, tested)
    return FoldRows.of(before & ~test, test)


def rest_of_session(events: Events, split: Split) -> FoldRows:
    """Cut the newest sessions at a random step, at most one of each user, and test what follows the cut.

    As in the service, the start of the session is in the user's history, and the fit has seen none of it.
    """
    ordered = np.flatnonzero(_has_given_time(events))
    times = events.times[ordered]
    after_pause = np.diff(times, prepend=-np.inf) > 60 * SESSION_GAP_MINUTES
    starts_session = changes(events.users[ordered]) | after_pause
    sessions = np.cumsum(starts_session) - 1
    first_rows = ordered[starts_session]
    last_rows = ordered[np.roll(starts_session, -1)]

    # A session can be cut before each of its later steps.
    starts_later_step = changes(times) & ~starts_session
    step_rows = ordered[starts_later_step]
    n_steps = np.bincount(sessions[starts_later_step], minlength=len(first_rows))
    first_steps = np.cumsum(n_steps) - n_steps

    candidates = _last_of_each_user(events, first_rows[n_steps > 0])
    newest_first = candidates[np.argsort(-events.times[candidates], kind="stable")]
    chosen_rows = newest_first[: math.ceil(split.share * len(candidates))]
    chosen = np.searchsorted(first_rows, chosen_rows)
    drawn_steps = np.random.default_rng(split.seed).integers(n_steps[chosen])
    cut_rows = step_rows[first_steps[chosen] + drawn_steps]

    row_times = undated_first(events.times)
    train = row_times < _users_time(events, chosen_rows)
    known = row_times < _users_time(events, cut_rows)
    until_end = row_times <= _users_time(events, last_rows[chosen])
    return FoldRows(train, known, _has_given_time(events) & ~known & until_end)


def newcomers(events: Events, split: Split, fold: int) -> FoldRows:
    """Keep a random share of the users from the fit. Give each their first few likes, and test what they did next.

    Likes that have one time, or none, are taken in a random order.
    """
    random = np.random.default_rng([split.seed, fold])
    times = undated_first(events.times)
    keys = events.pair_keys()
    positive = events.strengths > 0
    _, firsts = np.unique(keys[positive], return_index=True)
    likes = np.flatnonzero(positive)[firsts]  # each pair's first sign of interest
    likes = likes[np.lexsort((random.random(len(likes)), times[likes], events.users[likes]))]

    users, starts, n_likes = np.unique(events.users[likes], return_index=True, return_counts=True)
    candidates = random.permutation(np.flatnonzero(n_likes > 1))
    chosen = candidates[: math.ceil(split.share * len(candidates))]
    n_picks = np.zeros(len(users), np.int64)
    n_picks[chosen] = random.integers(1, np.minimum(n_likes[chosen] - 1, MAX_PICKS), endpoint=True)
    positions = np.arange(len(likes)) - np.repeat(starts, n_likes)
    picks = likes[positions < np.repeat(n_picks, n_likes)]

    cuts = _users_time(events, _last_of_each_user(events, picks))
    train = ~np.isin(events.users, users[chosen])
    picked = np.isin(keys, keys[picks]) & (times <= cuts)
    return FoldRows(train, train | (picked & positive), ~picked & (times >= cuts))


def _has_given_time(events: Events) -> Bools:
    """Mark the rows that came with a timestamp. The server's own stamp tells only when a row was sent."""
    return (events.baskets != NO_BASKET) & ~np.isnan(events.times)


def _has_older_row(events: Events, rows: Ints) -> Bools:
    """Return, for each of these rows, whether its user has a row that was given an older time."""
    ordered = np.flatnonzero(_has_given_time(events))
    oldest = ordered[changes(events.users[ordered])]
    return events.times[rows] > _users_time(events, oldest)[rows]


def _last_of_each_user(events: Events, rows: Ints) -> Ints:
    """Return each user's last among these rows, which must be in the order of users."""
    return rows[np.roll(changes(events.users[rows]), -1)]


def _users_time(events: Events, rows: Ints) -> Floats:
    """Given at most one row of each user, return its time for every row of that user, and ∞ for other users' rows."""
    times = np.full(events.users.max(initial=0) + 1, np.inf)
    times[events.users[rows]] = undated_first(events.times[rows])
    return times[events.users]


def _first_items(events: Events, baskets: Ints) -> Ints:
    """Return, for each row, the item of the first row of its basket."""
    _, first_rows, of_row = np.unique(baskets, return_index=True, return_inverse=True)
    return events.items[first_rows][of_row]
