"""Connections and transactions, the same for PostgreSQL and SQLite."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg2.errorcodes
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from cascade_errors import UnavailableError
from storage.db import engines, statements

Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]

WRITE_PATIENCE = 30  # the seconds that a write on SQLite waits for other writes
_BUSY = f"the store was busy with other writes for {WRITE_PATIENCE} seconds"


class Database:
    """A store's database: PostgreSQL at `url`, or else SQLite in `home`. An outage raises UnavailableError.

    The driver is in autocommit mode, so that a lone read costs one round trip. `snapshot` and `write` begin their
    transactions themselves.
    """

    def __init__(self, home: Path, url: str | None = None) -> None:
        self.home = home
        self.file = home / "cascade.db"
        self.is_postgres = bool(url)
        self.engine = engines.for_postgres(url) if url else engines.for_sqlite(self.file, WRITE_PATIENCE)
        # Writers that wait for a lock must not take every connection from the readers.
        self._writers = threading.BoundedSemaphore(4 if self.is_postgres else 1)
        driver = self.engine.dialect.loaded_dbapi
        self._outages = (driver.OperationalError, driver.InterfaceError, sa.exc.TimeoutError)

    def close(self) -> None:
        """Close the idle connections. Later calls open new ones, so this also prepares for a fork."""
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Lend a connection on which each statement is a transaction of its own."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sqlite3.Error, *self._outages) as error:
            cause = getattr(error, "orig", error)
            is_damaged_file = type(cause) is sqlite3.DatabaseError  # its subclasses are faults of a statement
            if not (isinstance(cause, self._outages) or is_damaged_file):
                raise
            if self.is_postgres:
                self.close()  # after a restart of the server every pooled connection is dead
            raise _unavailable(cause) from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Lend a connection whose reads all see one state of the data."""
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ" if self.is_postgres else "BEGIN"
        with self.connect() as connection, transaction(connection, begin):
            yield connection

    @contextmanager
    def write(self, deadline: float | None = None) -> Iterator[sa.Connection]:
        """Lend a connection in a write transaction, which is durable once the block ends.

        On SQLite, waiting for other writers ends at `deadline`, a value of `time.monotonic()`.
        """
        if deadline is None:
            deadline = time.monotonic() + WRITE_PATIENCE
        timeout = None if self.is_postgres else _seconds_until(deadline)
        if not self._writers.acquire(timeout=timeout):
            raise UnavailableError(_BUSY)
        try:
            with self.connect() as connection, writing(connection, _seconds_until(deadline)):
                yield connection
        finally:
            self._writers.release()

    def fetch(self, *steps: sa.ClauseElement, **params: object) -> list[Any]:
        """Run a request's frequent statements with `statements.execute`, and return the last one's rows as tuples.

        They must be safe to repeat: after an outage they are tried once more, on a new connection.
        """
        try:
            return self._fetch_once(steps, params)
        except self._outages:
            self.close()
        try:
            return self._fetch_once(steps, params)
        except self._outages as error:
            raise _unavailable(error) from None

    def _fetch_once(self, steps: Sequence[sa.ClauseElement], params: dict[str, Any]) -> list[Any]:
        with closing(self.engine.raw_connection()) as connection:
            try:
                return statements.execute(connection, self.engine.dialect, steps, params)
            except BaseException:
                connection.invalidate()
                raise


@contextmanager
def writing(connection: sa.Connection, patience: float = WRITE_PATIENCE) -> Iterator[None]:
    """Run the block as a write transaction. SQLite waits `patience` seconds for its write lock."""
    begin = "BEGIN"
    if connection.dialect.name == "sqlite":
        _set_busy_timeout(connection, patience)
        # SQLite fails at once, without waiting, when a transaction that began by reading asks for the write lock.
        begin = "BEGIN IMMEDIATE"
    with transaction(connection, begin):
        yield


@contextmanager
def transaction(connection: sa.Connection, begin: str = "BEGIN") -> Iterator[None]:
    """Run the block as one transaction: commit if it ends, and roll back if it raises."""
    cursor = connection.connection.cursor()
    try:
        cursor.execute(begin)
        yield
        cursor.execute("COMMIT")
    except BaseException:
        try:
            cursor.execute("ROLLBACK")
        except connection.dialect.loaded_dbapi.Error:  # a full disk or a lost server has ended the transaction already
            connection.invalidate()
        raise


def upsert(dialect: sa.Dialect, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _set_busy_timeout(connection: sa.Connection, seconds: float) -> None:
    milliseconds = max(round(seconds * 1000), 100)
    connection.connection.cursor().execute(f"PRAGMA busy_timeout = {milliseconds}")


def _unavailable(cause: BaseException) -> UnavailableError:
    """Return the error that tells a user about this failure of the driver."""
    reason, _, _ = str(cause).strip().partition("\n")
    postgres_code = getattr(cause, "pgcode", None)
    if reason == "database or disk is full" or postgres_code == psycopg2.errorcodes.DISK_FULL:
        return UnavailableError("the database's disk is full")
    if reason == "database is locked":
        return UnavailableError(_BUSY)
    return UnavailableError(f"the database is unavailable: {reason}")
