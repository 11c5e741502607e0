"""Split the data so that one fit can be validated on every kind of request."""

import numpy as np

from models.core.data import Bools, Dataset
from models.validation.holdout import make_holdout
from models.validation.kinds import make_fold
from models.validation.questions import Questions
from models.validation.rows import Split
from models.validation.splits import has_repeats, is_ordered

EARLIER_STEP = 0.8**0.5  # under the split "time", each fold has this share of the rows of the one before
FUTURE_SHARE = 0.04  # under the others, this share of the rows is held out for being the newest
NEWCOMER_SHARE = 0.12
MAX_NEWCOMERS = 1000
NEW_ITEM_SHARE = 0.08
MAX_NEW_ITEMS = 200


def make_questions(
    data: Dataset, split: str, fold: int, max_users: int, described: Bools, seed: int
) -> Questions | None:
    """Return one fold's questions, or None if there are too few users to validate on.

    The fit is kept from the usual holdout of this split, from the newest rows of all, from some users and from some of
    the items that `described` marks. Each fold ends earlier than the one before. From one time alone, a model would
    learn what happened to take off just then.
    """
    ordered = is_ordered(data)
    repeats = has_repeats(data)
    if fold and ordered:
        kept = (EARLIER_STEP if split == "time" else 1 - FUTURE_SHARE) ** fold
        data = make_fold(data, Split("time", share=1 - kept)).train
    events = data.events
    if split == "time":
        holdout = make_holdout(data, seed + fold, max_users, split)
        future = make_fold(data, Split("time")).rows.test
    else:
        future = make_fold(data, Split("time", share=FUTURE_SHARE)).rows.test & ordered
        n_newcomers = min(int(NEWCOMER_SHARE * data.n_users), MAX_NEWCOMERS)
        newcomers = np.random.default_rng(seed).permutation(data.n_users)[fold * n_newcomers :][:n_newcomers]
        others = events.select(~future & ~np.isin(events.users, newcomers))
        holdout = make_holdout(data.with_events(others), seed + fold, max_users, split)
    if holdout is None:
        return None

    random = np.random.default_rng([seed, fold])
    suitable = np.flatnonzero(described & (np.bincount(holdout.train.items, minlength=data.n_items) >= 2))
    n_new_items = min(int(NEW_ITEM_SHARE * len(suitable)), MAX_NEW_ITEMS)
    new_items = random.choice(suitable, n_new_items, replace=False).astype(np.int32)
    return Questions(data, holdout, future, new_items, repeats, random)
