"""Small writes of ratings that arrive together share one transaction, and so one wait for the disk."""

import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from cascade_errors import UnavailableError
from storage.data import rating_writes
from storage.data.rating_writes import Rating
from storage.db import database, incoming
from storage.db.database import Database
from storage.db.locks import file_lock

_MOST_SHARED_ROWS = 100  # a larger write gets a transaction of its own


class _SkippedError(Exception):
    """Some rows were skipped, and a shared transaction can't tell whose."""


@dataclass(slots=True)
class _Write:
    """One request's rows, while they wait for a shared transaction."""

    rows: Sequence[Rating]
    deadline: float
    tried: bool = False
    skipped: int | None = None  # None until it is stored


class RatingWriter:
    """Stores ratings for the threads of one process. The thread whose turn it is writes for all that wait."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._turn = threading.Lock()
        self._waiting: list[_Write] = []

    def write(self, rows: Sequence[Rating]) -> int:
        """Store the rows. Returns once they are durable, with the number skipped because a deletion covers them."""
        deadline = time.monotonic() + database.WRITE_PATIENCE
        if len(rows) <= _MOST_SHARED_ROWS:
            mine = _Write(rows, deadline)
            self._waiting.append(mine)
            with self._turn:
                if not mine.tried:
                    self._write_waiting()
            if mine.skipped is not None:
                return mine.skipped
        return self._merge(rows, deadline)

    def _write_waiting(self) -> None:
        with self._turn_among_processes():
            # One at a time, as other threads may be appending.
            group = [self._waiting.pop(0) for _ in range(len(self._waiting))]
            skipped: int | None = None
            try:
                skipped = self._merge_group(group)
            except (_SkippedError, UnavailableError):
                pass  # each tries alone, for what is left of its own time
            finally:
                for write in group:
                    write.tried = True
                    write.skipped = skipped

    def _turn_among_processes(self) -> AbstractContextManager[None]:
        if self._db.is_postgres:
            return nullcontext()
        # SQLite's own way to wait for another process is to sleep and look again, for longer each time.
        return file_lock(self._db.home / "write.lock")

    def _merge_group(self, group: Sequence[_Write]) -> int:
        rows = [row for write in group for row in write.rows]
        if self._db.is_postgres and rating_writes.merge_if_plain(self._db, self._batch(rows), _has_events(rows)):
            return 0
        oldest = group[0]
        return self._merge(rows, oldest.deadline, shared=len(group) > 1)

    def _merge(self, rows: Sequence[Rating], deadline: float, shared: bool = False) -> int:
        batch = self._batch(rows)
        with self._db.write(deadline) as connection:
            skipped = rating_writes.merge(connection, batch, _has_events(rows))
            if skipped and shared:
                raise _SkippedError
        return skipped

    def _batch(self, rows: Sequence[Rating]) -> incoming.Incoming:
        return incoming.batch(self._db.engine.dialect, rating_writes.INCOMING, rating_writes.newest(rows))


def _has_events(rows: Sequence[Rating]) -> bool:
    return any(row.event for row in rows)
