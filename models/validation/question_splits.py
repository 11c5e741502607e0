"""Split the data so that one fit can be validated on every kind of request."""

import numpy as np

from cascade_errors import MethodError
from models.core.data import Bools, Dataset, undated_first
from models.validation.holdout import SHARE, make_holdout
from models.validation.kinds import make_fold
from models.validation.questions import Questions
from models.validation.rows import Split
from models.validation.splits import has_repeats, is_ordered

FUTURE_SHARE = 0.04  # of the rows, held out for being the newest where the split itself is not by time
NEWCOMER_SHARE = 0.12
MAX_NEWCOMERS = 1000
NEW_ITEM_SHARE = 0.08
MAX_NEW_ITEMS = 200


def make_questions(
    data: Dataset, split: str, fold: int, max_users: int, described: Bools, seed: int
) -> Questions | None:
    """Return one fold's questions, or None if there are too few users to validate on.

    The fit is kept from the usual holdout of this split, from some users, from some of the items that `described`
    marks and, if histories have an order, from the newest rows of all. Each such fold also ends earlier than the one
    before. From one time alone, a model would learn what happened to take off just then.
    """
    ordered = is_ordered(data)
    repeats = has_repeats(data)
    by_time = split == "time"
    # After an undated import, the fit needs some of the dated rows too.
    share = min(SHARE, np.mean(~np.isnan(data.events.times)) / 2) if by_time and ordered else SHARE
    if fold and ordered:
        kept = (1 - share) ** (fold / 2) if by_time else (1 - FUTURE_SHARE) ** fold
        data = make_fold(data, Split("time", share=1 - kept)).train

    events = data.events
    future = make_fold(data, Split("time", share=share if by_time else FUTURE_SHARE)).rows.test & ordered
    hidden = np.zeros(len(events), bool) if by_time else future.copy()
    if not (by_time and _has_newcomers(data, future)):
        n_newcomers = min(int(NEWCOMER_SHARE * data.n_users), MAX_NEWCOMERS)
        newcomers = np.random.default_rng(seed).permutation(data.n_users)[fold * n_newcomers :][:n_newcomers]
        hidden |= np.isin(events.users, newcomers)
    try:
        holdout = make_holdout(data.with_events(events.select(~hidden)), seed + fold, max_users, split, share=share)
    except MethodError:  # the rows that are left lack something that the whole data has
        return None
    if holdout is None:
        return None
    future &= events.times > undated_first(holdout.train.times).max()  # hiding users moves the cut a little

    random = np.random.default_rng([seed, fold])
    suitable = np.flatnonzero(described & (np.bincount(holdout.train.items, minlength=data.n_items) >= 2))
    n_new_items = min(int(NEW_ITEM_SHARE * len(suitable)), MAX_NEW_ITEMS)
    new_items = random.choice(suitable, n_new_items, replace=False).astype(np.int32)
    return Questions(data, holdout, future, new_items, repeats, random)


def _has_newcomers(data: Dataset, future: Bools) -> bool:
    """Return whether enough users have only future rows for no others to be hidden."""
    n_users = len(np.unique(data.events.users))
    n_known = len(np.unique(data.events.users[~future]))
    return n_users - n_known >= NEWCOMER_SHARE / 3 * n_users
