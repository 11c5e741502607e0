"""Note what a web worker serves, and store it in the background, so that no request waits for that."""

import logging
import threading
import time
from collections import defaultdict
from typing import NamedTuple

import orjson

from cascade_errors import CascadeError
from models.validation.metrics import TOP
from service import background
from service.placements.counter import ListCounter
from service.serving.recommender import Answer
from service.store import Store
from storage.evaluation import served_lists
from storage.evaluation.served_lists import NO_MODEL, ServedList
from storage.values import timestamps

log = logging.getLogger(__name__)

BURST = 1000  # the most lists that wait in memory
_FLUSH_SECONDS = 2


class _Buffer(NamedTuple):
    """What was served since the last flush."""

    list_counts: dict[int, int]  # by version
    fallback_counts: dict[int, int]
    kept: list[tuple[int, Answer]]  # each with the time when it was served

    @classmethod
    def empty(cls) -> "_Buffer":
        return cls(defaultdict(int), defaultdict(int), [])


class Recorder:
    """Counts every list, and keeps those of stored users as far as a token bucket allows."""

    def __init__(self, store: Store) -> None:
        self.list_counter = ListCounter(store)
        self._store = store
        self._lock = threading.Lock()
        self._buffer = _Buffer.empty()
        self._tokens = float(BURST if store.settings.monitor_rate else 0)
        self._refilled_at = time.monotonic()

    def note(self, answer: Answer) -> None:
        """Add a list that is being served to the buffer."""
        version = answer.version or NO_MODEL
        with self._lock:
            self._buffer.list_counts[version] += 1
            if not answer.personal:
                self._buffer.fallback_counts[version] += 1
            if self._tokens >= 1 and answer.stored_user is not None:
                self._tokens -= 1
                self._buffer.kept.append((timestamps.now(), answer))

    def watch(self) -> None:
        """Flush from now on, in the background."""
        background.repeat(self.flush, _FLUSH_SECONDS, "cannot record served lists")

    def flush(self) -> None:
        """Store what was served since the last time."""
        self._flush_buffer()
        try:
            self.list_counter.flush()
        except CascadeError as error:
            log.warning("the counts of placements' lists are not stored yet: %s", error)

    def _flush_buffer(self) -> None:
        """Store the buffer in one transaction. If that fails it is dropped: monitoring must not pile up in memory."""
        with self._lock:
            self._refill()
            buffer = self._buffer
            self._buffer = _Buffer.empty()
        if not buffer.list_counts:
            return
        try:
            self._save(buffer)
        except CascadeError as error:
            log.warning("%d served lists went unrecorded: %s", sum(buffer.list_counts.values()), error)

    def _refill(self) -> None:
        now = time.monotonic()
        earned = (now - self._refilled_at) * self._store.settings.monitor_rate
        self._tokens = min(self._tokens + earned, BURST)
        self._refilled_at = now

    def _save(self, buffer: _Buffer) -> None:
        lists = [_to_served_list(served_at, answer) for served_at, answer in buffer.kept]
        day = timestamps.today()
        with self._store.write() as connection:
            # All writers take the versions in one order, so that they cannot deadlock.
            for version, n_lists in sorted(buffer.list_counts.items()):
                served_lists.count(connection, day, version, n_lists, buffer.fallback_counts[version])
            if lists:
                served_lists.add(connection, lists)


def _to_served_list(served_at: int, answer: Answer) -> ServedList:
    first_items = orjson.loads(answer.json)["items"][:TOP]
    predictions = [(item["item_id"], item["predicted_rating"]) for item in first_items]
    return ServedList(answer.stored_user or "", served_at, answer.version or NO_MODEL, predictions)
