"""A generated event stream with repeats, baskets and sessions."""

import numpy as np

from models.core.data import Dataset
from models.core.events import SAME_TIME, Events
from tests.support.cases import SCALE, SKIP

USERS = 120
ITEMS = 60
VIEW = 0.2
PURCHASE = 1.0
DAY = 86_400


def shop():
    """Return the stream of users who come on six days. Each time they view three items, and buy two in one order.

    A user keeps to a third of the catalogue, and so comes back to many items.
    """
    random = np.random.default_rng(0)
    rows = []
    for user in range(USERS):
        own_items = np.arange(user % 3, ITEMS, 3)
        for day in range(6):
            start = 1.7e9 + day * DAY + 10 * user
            first, *bought = random.choice(own_items, 3, replace=False)
            rows.append((user, first, np.nan, start, random.choice([VIEW, SKIP]), 1, SAME_TIME))
            for step, item in enumerate(bought, 1):
                time = start + 60 * step
                rows.append((user, item, np.nan, time, VIEW, 1, SAME_TIME))
                rows.append((user, item, np.nan, time, PURCHASE, random.integers(1, 4), 1 + day))
    events = Events.of(SCALE.like, *zip(*rows, strict=True))
    return Dataset.from_events(events, SCALE, [{}] * USERS, [{"aisle": f"a{item % 3}"} for item in range(ITEMS)])
