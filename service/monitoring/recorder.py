"""Note what a web worker serves, and store it off the request's path."""

import logging
import threading
import time
from collections import defaultdict

import orjson

from cascade_errors import CascadeError
from models.validation.metrics import TOP
from service.serving.recommender import Answer
from service.store import Store
from storage.evaluation import served_lists
from storage.evaluation.served_lists import NO_MODEL, ServedList
from storage.values import timestamps

log = logging.getLogger(__name__)

BURST = 1000  # the most lists that wait in memory
_EVERY = 2  # seconds


class Recorder:
    """Counts every list, and keeps those of stored users as far as a token bucket allows."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._counts = defaultdict[tuple[int | None, bool], int](int)
        self._kept: list[tuple[int, Answer]] = []
        self._room, self._refilled = float(BURST if store.settings.monitor_rate else 0), time.monotonic()

    def note(self, answer: Answer) -> None:
        with self._lock:
            self._counts[answer.version, answer.personal] += 1
            if self._room >= 1 and answer.stored_user is not None:
                self._room -= 1
                self._kept.append((timestamps.now(), answer))

    def flush(self) -> None:
        """One transaction. If it fails, these seconds go unrecorded: monitoring must not pile up in memory."""
        with self._lock:
            counts, kept, now = self._counts, self._kept, time.monotonic()
            self._room = min(self._room + (now - self._refilled) * self._store.settings.monitor_rate, BURST)
            self._counts, self._kept, self._refilled = defaultdict(int), [], now
        if not counts:
            return
        lists, day = [_record(*entry) for entry in kept], timestamps.now() // timestamps.DAY
        try:
            with self._store.write() as connection:
                for version in sorted({version or NO_MODEL for version, _ in counts}):
                    personal, fallbacks = counts[version or None, True], counts[version or None, False]
                    served_lists.count(connection, day, version, personal + fallbacks, fallbacks)
                if lists:
                    served_lists.add(connection, lists)
        except CascadeError as error:
            log.warning("%d served lists went unrecorded: %s", sum(counts.values()), error)

    def watch(self) -> None:
        """Flush from now on, in the background."""
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            time.sleep(_EVERY)
            try:
                self.flush()
            except Exception:
                log.exception("cannot record served lists")


def _record(served_at: int, answer: Answer) -> ServedList:
    predictions = [(item["item_id"], item["predicted_rating"]) for item in orjson.loads(answer.json)["items"][:TOP]]
    return ServedList(answer.stored_user or "", served_at, answer.version or NO_MODEL, predictions)
