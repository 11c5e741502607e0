"""The repeat signal: how often and how lately the user chose the candidate before."""

from typing import ClassVar, Self

import numpy as np

from models.core.data import Floats, undated_first
from models.methods.cascade.signals.signal import Signal, TrainingSet, for_all
from models.methods.cascade.user_context import Candidates, UserContext
from models.methods.cascade.weighted_history import rows_of
from models.validation.rows import changes


class RepeatSignal(Signal):
    """The user's own rows for the item. Ages count moments, such as orders. All is 0 for an item new to them."""

    name = "repeats"
    outputs = (
        "seen",
        "times",
        "times, fast decay",
        "times, slow decay",
        "share of moments",
        "quantity",
        "strength",
        "since last",
        "since first",
        "since last, over usual gap",
        "is last",
        "is last but one",
        "item's rate at once",
        "item's repeat rate",
        "user's repeat rate",
        "user's moments",
    )
    prior: ClassVar = {"times, slow decay": 0.5}

    item_rates: Floats  # items × the two rates, as logarithms; the last row stands for every item added since

    @classmethod
    def fit(cls, training: TrainingSet) -> Self | None:
        if not training.repeats:
            return None
        data = training.data
        events = data.events
        rows = np.bincount(events.items, minlength=data.n_items + 1)
        users = np.bincount(data.items, minlength=data.n_items + 1)
        at_once = np.bincount(events.items, ~changes(events.pair_keys()), data.n_items + 1)
        # Both are shrunk toward the whole catalogue's.
        rows_per_user = (rows + 5 * rows.sum() / users.sum()) / (users + 5)
        share_at_once = (at_once + 10 * at_once.sum() / rows.sum() + 1e-3) / (rows + 10)
        return cls(np.log(np.column_stack([share_at_once, rows_per_user]), dtype=np.float32))

    def compute(self, user: UserContext, candidates: Candidates) -> Floats:
        events = user.history.events
        moments = np.cumsum(changes(undated_first(events.times)))
        n_moments = moments[-1]
        n_candidates = len(candidates.items)
        columns = rows_of(events.items, candidates.items)
        own = (columns < n_candidates) & (events.strengths > 0)
        columns = columns[own]
        ages = n_moments - moments[own]

        def total(values: Floats | None) -> np.ndarray:
            return np.bincount(columns, values, n_candidates)

        def highest(values: np.ndarray) -> np.ndarray:
            found = np.zeros(n_candidates, values.dtype)
            np.maximum.at(found, columns, values)
            return found

        times = total(None)
        seen = times > 0
        since_first = highest(ages + 1)
        since_last = seen * (n_moments + 1 - highest(moments[own]))
        usual_gap = (since_first + 1) / (times + 1)
        of_items = [
            seen,
            np.log1p(times),
            total(0.6**ages),
            np.log1p(total(0.9**ages)),
            times / (n_moments + 1),
            np.log1p(total(events.counts[own])),
            highest(events.strengths[own]),
            np.log1p(since_last),
            np.log1p(since_first),
            np.log1p(since_last / usual_gap),
            since_last == 1,
            since_last == 2,
            *self.item_rates.take(candidates.items, axis=0, mode="clip").T,
        ]
        of_user = for_all(candidates, np.log(len(events) / len(user.history)), np.log(n_moments))
        return np.concatenate([np.array(of_items, np.float32), of_user])
