"""Count the lists that a process serves under each placement, and in each arm of an A/B test."""

import threading
from collections import Counter

from service.placements.names import LABEL_DAYS
from service.store import Store
from storage.evaluation import attribution
from storage.evaluation.attribution import Cell
from storage.operations import placements
from storage.values import timestamps

KEPT_DAYS = 366


class ListCounter:
    """Counts in memory, so that no request waits for a write."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._counts: Counter[Cell] = Counter()

    def add(self, cell: Cell) -> None:
        """Count one list."""
        with self._lock:
            self._counts[cell] += 1

    def flush(self) -> None:
        """Add the counts to the stored ones. If that fails they wait for the next time: they take little room."""
        with self._lock:
            counts = self._counts
            self._counts = Counter()
        if not counts:
            return
        names = {cell.placement for cell in counts} - {""}
        try:
            with self._store.write() as connection:
                attribution.add_counts(connection, counts)
                if names:
                    placements.note_labels(connection, names, timestamps.today())
        except BaseException:
            with self._lock:
                self._counts.update(counts)
            raise


def expire(store: Store) -> None:
    """Drop the counts that no result can ask for, and the labels that are no longer in use."""
    today = timestamps.today()
    with store.write() as connection:
        attribution.forget_counts(connection, today - max(KEPT_DAYS, store.settings.monitor_days))
        placements.forget_labels(connection, today - LABEL_DAYS)
