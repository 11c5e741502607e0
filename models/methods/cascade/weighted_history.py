"""Weigh the items of a history. Most signals are computed once for each of several weightings, called views."""

from typing import NamedTuple

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints, Scale, undated_first
from models.core.events import Events
from models.numerics.kernels import brief_kernel
from models.numerics.svm import newest_like_rows

# Every row; the likes alone; the newest moment; and every row, halved in weight for each 3 or 15 newer ones.
VIEWS = ("all", "liked", "last", "last 3", "last 15")
MAX_ITEMS = 300


class WeightedHistory(NamedTuple):
    """A history's newest items, with a weight for each in each of the `VIEWS`."""

    items: Ints
    weights: Floats  # views × items; each view has about unit length
    dislikes: Floats  # 0 for a like, rising to 1 for an outright dislike
    liked_rows: Ints  # the items that the SVM is fitted on

    def view(self, name: str) -> Floats:
        """Return each item's weight in one view."""
        return self.weights[VIEWS.index(name)]


def weigh(history: History, scale: Scale, ordered: bool, in_basket: bool = False) -> WeightedHistory:
    """Return the weighted history. Unless it is `ordered`, all of its rows but an open basket's count as one moment.

    weight = interest · √Σ (1 + ln count) · relative strength · decay², over the user's rows for the item

    Interest is 1 for a like, and an event's strength. A rating just under a like still shows what the user chooses to
    try, so it counts in part.
    """
    newest = slice(-MAX_ITEMS, None)
    items = history.items[newest]
    likes = history.likes[newest]
    dislikes = _dislikes(history.ratings[newest], likes, scale)
    interest = np.where(likes > 0, likes, 1 - dislikes)

    events = history.events
    times = undated_first(events.times)
    if not ordered:
        times = 1.0 * (in_basket & (times == times[-1:]))
    in_last_moment = times == times[-1:]
    decays = [1, 1, in_last_moment, decay(times, 3.0), decay(times, 15.0)]
    rows = rows_of(events.items, items)
    amounts = (1 + np.log(events.counts)) * _relative_strengths(events, rows)
    totals = [np.bincount(rows, amounts * factor**2, len(items) + 1)[:-1] for factor in decays]

    weights = np.sqrt(totals, dtype=np.float32) * np.array([interest, likes, interest, interest, interest])
    lengths = np.sqrt(np.square(weights).sum(axis=1, keepdims=True) + 0.1 * weights.max(initial=1e-3) ** 2)
    return WeightedHistory(items, weights / lengths, dislikes, newest_like_rows(likes))


def _relative_strengths(events: Events, rows: Ints) -> Floats:
    """Return each event's strength as a share of its item's strongest, so that views add little to a purchase."""
    strengths = np.where(events.explicit, 1, np.maximum(events.strengths, 0))
    strongest = np.full(rows.max(initial=0) + 1, 1e-9, np.float32)
    np.maximum.at(strongest, rows, strengths)
    return strengths / strongest[rows]


def _dislikes(ratings: Floats, likes: Floats, scale: Scale) -> Floats:
    """Return how much each item is disliked. A skip or a dislike without a rating is outright, as is a low rating."""
    outright_gap = max(2 / 3 * (scale.like - scale.low), 1e-9)
    gaps = (scale.like - ratings) / outright_gap
    return np.where(likes > 0, np.float32(0), np.fmin(gaps, 1))


def rows_of(items: Ints, distinct: Ints) -> Ints:
    """Return where each item stands among the distinct ones, or their number if it is not there."""
    rows = np.full(max(items.max(initial=0), distinct.max(initial=0)) + 1, len(distinct), np.int32)
    rows[distinct] = np.arange(len(distinct))
    return rows[items]


def tried(rows: History | Dataset) -> Bools:
    """Mark what the user chose to try: every like, and every rating however low, but no skip or unrated dislike."""
    return (rows.likes > 0) | ~np.isnan(rows.ratings)


def svm_likes(data: Dataset, user: int) -> Ints:
    """Return the items in the `liked_rows` of a user's weighted history, without weighing it."""
    end = data.starts[user + 1]
    newest = slice(max(data.starts[user], end - MAX_ITEMS), end)
    return data.items[newest][newest_like_rows(data.likes[newest])]


@brief_kernel
def decay(times: Floats, half_life: float) -> Floats:
    """Return 2^(−newer rows / half_life) for each row. Rows of one time have no order, so they share their weights."""
    weights = np.zeros(len(times), np.float32)
    ratio = 0.5 ** (1 / half_life)
    weight = 1.0
    end = len(times)
    while end and weight > 1e-6:
        start = end
        total = 0.0
        # Undated rows share a moment: NaN is neither less nor more than NaN, and they come first.
        while start and (times[start - 1] == times[end - 1] or np.isnan(times[end - 1])):
            start -= 1
            total += weight
            weight *= ratio
        for row in range(start, end):
            weights[row] = total / (end - start)
        end = start
    return weights
