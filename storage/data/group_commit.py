"""Store posted rows. Small writes that arrive together share one transaction, and so one wait for the disk."""

import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

from cascade_errors import UnavailableError
from storage.data import aliases, rating_writes, retries
from storage.data.aliases import AliasError
from storage.data.merge_statements import Rules
from storage.data.rows import IncomingRow, combine
from storage.db import database
from storage.db.database import Database
from storage.db.locks import file_lock
from storage.schema.history_tables import Origin
from storage.values.events import LIKE

_MOST_SHARED_ROWS = 100  # a larger write gets a transaction of its own


class _SkippedError(Exception):
    """Some rows were skipped, and a shared transaction can't tell whose."""


class _OnlyRetriesError(Exception):
    """Nothing is new. Rolling back leaves the users' revisions and counts of changes as they were."""


@dataclass(slots=True)
class _Write:
    """One request's rows, while they wait for a shared transaction."""

    rows: Sequence[IncomingRow]
    deadline: float
    tried: bool = False
    skipped: int | None = None  # None until it is stored


class RatingWriter:
    """Stores rows for the threads of one process. The thread whose turn it is writes for all that wait."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._turn = threading.Lock()
        self._waiting: list[_Write] = []

    def write(self, rows: Sequence[IncomingRow]) -> int:
        """Store the rows. Returns once they are durable, with the number skipped because a deletion covers them."""
        if not rows:
            return 0
        mine = _Write(combine(rows), time.monotonic() + database.WRITE_PATIENCE)
        if len(rows) <= _MOST_SHARED_ROWS:
            self._waiting.append(mine)
            with self._turn:
                while not mine.tried:
                    self._write_waiting()
        if mine.skipped is not None:
            return mine.skipped
        return self._write_alone(mine.rows, mine.deadline)

    def _write_waiting(self) -> None:
        with self._turn_among_processes():
            group = self._take_group()
            rows = [row for write in group for row in write.rows]
            skipped: int | None = None
            try:
                skipped = self._store(rows, group[0].deadline, shared=len(group) > 1)
            except (_SkippedError, AliasError, UnavailableError):
                pass  # each tries alone, for what is left of its own time
            finally:
                for write in group:
                    write.tried = True
                    write.skipped = skipped

    def _take_group(self) -> list[_Write]:
        """Take the waiting writes up to one that names an earlier one's pair: it may be that one's retry."""
        group = []
        taken_pairs: set[tuple[str, str]] = set()
        for _ in range(len(self._waiting)):  # other threads may be appending
            pairs = {(row.user_id, row.item_id) for row in self._waiting[0].rows}
            if not pairs.isdisjoint(taken_pairs):
                break
            taken_pairs |= pairs
            group.append(self._waiting.pop(0))
        return group

    def _turn_among_processes(self) -> AbstractContextManager[None]:
        if self._db.is_postgres:
            return nullcontext()
        # SQLite's own way to wait for another process is to sleep and look again, for longer each time.
        return file_lock(self._db.home / "write.lock")

    def _write_alone(self, rows: Sequence[IncomingRow], deadline: float) -> int:
        user_ids = {row.user_id for row in rows}
        return aliases.follow(self._db, user_ids, lambda targets: self._store(combine(rows, targets), deadline))

    def _store(self, rows: Sequence[IncomingRow], deadline: float, shared: bool = False) -> int:
        dialect = self._db.engine.dialect
        posted = rating_writes.posted(dialect, rows)
        rules = Rules(
            kinds=frozenset(row.kind for row in rows),
            origins=frozenset(row.origin for row in rows),
            likes_win_ties=any(row.event == LIKE and row.origin == Origin.GIVEN for row in rows),
        )
        with suppress(_OnlyRetriesError), self._db.write(deadline) as connection:
            findings = rating_writes.prepare(connection, posted, rules)
            if findings.skipped.as_deleted and shared:
                raise _SkippedError
            if findings.recent_pair:
                fresh = retries.without_retries(connection, rows, posted.stamped_at)
                if not fresh:
                    raise _OnlyRetriesError
                posted = rating_writes.posted(dialect, fresh)
            rating_writes.write(connection, posted, rules, findings)
        return findings.skipped.as_deleted
