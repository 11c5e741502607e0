"""The items of long histories, as a model's indexes.

Reading 100,000 ids and looking them up takes three times as long as the rest of a list. So a process keeps them for the
users whom it has served last, and reads only what they have gained since.
"""

import threading
from collections.abc import Hashable, Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from models.core.data import Floats, Ints
from service.serving.loaded_model import LoadedModel
from service.store import Store
from storage.data import long_histories
from storage.data.long_histories import Progress, SeenItems
from storage.values import timestamps

_MOST_ITEMS = 2_000_000  # of all users together, at 12 bytes each
_MIN_SIZE = 100  # what an entry's bookkeeping counts as


class Seen(NamedTuple):
    """The items that a user has any event of one type for."""

    items: Ints
    times: Floats  # of each item's newest such event, in seconds; NaN where undated


SeenByEvent = Mapping[str, Seen]

_NOTHING = Seen(np.zeros(0, np.int32), np.zeros(0))


class _Entry(NamedTuple):
    progress: Progress
    seen: SeenByEvent
    unknown: list[SeenItems]  # the items that the model's catalogue did not have yet


class SeenCache:
    """Answers for the threads of one process. An answer holds all that the store held when `progress` was read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries = LRUCache[Hashable, _Entry](_MOST_ITEMS, _size)
        self._lock = threading.Lock()

    def get(self, loaded: LoadedModel, generation: int, progress: Progress | None) -> SeenByEvent:
        """Return all the items of a long history. A short one has no `progress`, and needs none of this."""
        if progress is None:
            return {}
        key = (generation, loaded.version, progress.user_id)
        with self._lock:
            entry = self._entries.get(key)
        if entry and entry.progress.last_deletion != progress.last_deletion:
            entry = None
        entry = self._caught_up(loaded, entry, progress)
        if loaded.version:  # a fallback numbers the items anew whenever it is built
            with self._lock:
                self._entries[key] = entry
        return entry.seen

    def _caught_up(self, loaded: LoadedModel, entry: _Entry | None, progress: Progress) -> _Entry:
        with self._store.connect() as connection:
            gained = long_histories.seen(connection, progress.user_id, entry.progress.position if entry else None)
        seen = dict(entry.seen) if entry else {}
        unknown = []
        for event, item_ids, times in [*(entry.unknown if entry else ()), *gained]:
            items = loaded.find(item_ids)
            known = items < loaded.n_items
            seconds = np.array(times, np.float64) / timestamps.SECOND
            seen[event] = _updated(seen.get(event, _NOTHING), Seen(items[known], seconds[known]))
            if not known.all():
                unknown.append(SeenItems(event, list(compress(item_ids, ~known)), list(compress(times, ~known))))
        return _Entry(progress, seen, unknown)


def _updated(old: Seen, new: Seen) -> Seen:
    kept = ~np.isin(old.items, new.items)
    return Seen(np.concatenate([old.items[kept], new.items]), np.concatenate([old.times[kept], new.times]))


def _size(entry: _Entry) -> int:
    return min(_MIN_SIZE + sum(len(seen.items) for seen in entry.seen.values()), _MOST_ITEMS)
