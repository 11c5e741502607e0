"""Small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from cascade_errors import UnavailableError
from storage.data import rating_writes
from storage.data.rating_writes import Rating
from storage.db import database, incoming
from storage.db.database import Database
from storage.db.locks import file_lock

_SMALL = 100  # rows


class _SkippedError(Exception):
    """Some rows were skipped, and a shared transaction can't tell whose."""


@dataclass(slots=True)
class _Write:
    rows: Sequence[Rating]
    deadline: float
    tried: bool = False
    skipped: int | None = None  # None until it is stored


class RatingWriter:
    def __init__(self, db: Database) -> None:
        self._db, self._turn = db, threading.Lock()
        self._waiting: list[_Write] = []

    def write(self, rows: Sequence[Rating]) -> int:
        """Returns once the rows are durable, with the number skipped for a deletion."""
        deadline = time.monotonic() + database.WRITE_PATIENCE
        if len(rows) <= _SMALL:
            self._waiting.append(mine := _Write(rows, deadline))
            with self._turn:
                if not mine.tried:
                    self._write_waiting()
            if mine.skipped is not None:
                return mine.skipped
        return self._merge(rows, deadline)

    def _write_waiting(self) -> None:
        # SQLite's own way to wait for another process is to sleep and look again, for longer each time.
        with nullcontext() if self._db.is_postgres else file_lock(self._db.home / "write.lock"):
            group = [self._waiting.pop(0) for _ in range(len(self._waiting))]
            skipped: int | None = None
            try:
                rows = [row for write in group for row in write.rows]
                plain = self._db.is_postgres and rating_writes.merge_if_plain(self._db, *self._batch(rows))
                skipped = 0 if plain else self._merge(rows, group[0].deadline, len(group) > 1)
            except (_SkippedError, UnavailableError):
                pass  # each tries alone, for what is left of its own time
            finally:
                for write in group:
                    write.tried, write.skipped = True, skipped

    def _batch(self, rows: Sequence[Rating]) -> tuple[incoming.Incoming, bool]:
        """The rows, and whether any is an event."""
        batch = incoming.batch(self._db.engine.dialect, rating_writes.INCOMING, rating_writes.newest(rows))
        return batch, any(row.event for row in rows)

    def _merge(self, rows: Sequence[Rating], deadline: float, shared: bool = False) -> int:
        with self._db.write(deadline) as connection:
            skipped = rating_writes.merge(connection, *self._batch(rows))
            if skipped and shared:
                raise _SkippedError
        return skipped
