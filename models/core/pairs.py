"""Sum up the event log in one row for each pair of a user and an item, which is what most methods work on.

If the pair has a rating, a like or a dislike, the newest of those decides whether it is liked. Otherwise its events
add up, each fading with its age:

    total = Σ strength · count · 2^(−age / HALF_LIFE)
    like = total / (total + 1 − s), or 0 if the total is not positive

Here s is the strength of the pair's strongest event. One fresh event is then worth its strength, and each repeat adds
less than the one before, up to a full like.
"""

from typing import NamedTuple

import numpy as np

from models.core.arrays import Floats, Ints
from models.core.events import Events

HALF_LIFE = 200  # in newer rows of the same user


class Pairs(NamedTuple):
    """One row for each pair, in the order of users and then of time. A pair's time is that of its newest row."""

    users: Ints
    items: Ints
    ratings: Floats  # NaN unless the newest explicit row is a rating
    likes: Floats
    times: Floats


def summarise(events: Events) -> Pairs:
    """Return the pairs of a log."""
    if events.explicit.all() and not events.has_repeats():
        # The log is its own summary. Sharing its arrays halves the memory that explicit ratings take in training.
        likes = (events.strengths > 0).astype(np.float32)
        return Pairs(events.users, events.items, events.ratings, likes, events.times)

    distinct, pairs = np.unique(events.pair_keys(), return_inverse=True)
    likes = _sum_of_events(events, pairs, len(distinct))
    ratings = np.full(len(distinct), np.nan, np.float32)
    deciding_rows = _last_rows(pairs, np.flatnonzero(events.explicit), len(distinct))
    likes[pairs[deciding_rows]] = events.strengths[deciding_rows] > 0
    ratings[pairs[deciding_rows]] = events.ratings[deciding_rows]

    newest_rows = _last_rows(pairs, np.arange(len(events)), len(distinct))
    order = pairs[newest_rows]
    return Pairs(
        users=events.users[newest_rows],
        items=events.items[newest_rows],
        ratings=ratings[order],
        likes=likes[order],
        times=events.times[newest_rows],
    )


def weights(events: Events) -> Floats:
    """Return what each row adds to its pair's total."""
    return events.strengths * events.counts * np.exp2(-events.ages() / HALF_LIFE)


def _sum_of_events(events: Events, pairs: Ints, n_pairs: int) -> Floats:
    totals = np.bincount(pairs, weights(events), n_pairs)
    strongest = np.zeros(n_pairs, np.float32)
    np.maximum.at(strongest, pairs, events.strengths)
    likes = np.zeros(n_pairs, np.float32)
    np.divide(totals, totals + (1 - strongest), out=likes, where=totals > 0)
    return likes


def _last_rows(pairs: Ints, rows: Ints, n_pairs: int) -> Ints:
    """Return the last of these rows for each pair that has any, in ascending order."""
    last = np.full(n_pairs, -1)
    np.maximum.at(last, pairs[rows], rows)
    return np.sort(last[last >= 0])
