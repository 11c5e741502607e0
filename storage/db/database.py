"""Connections and transactions, the same for PostgreSQL and SQLite."""

import hashlib
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from cascade_errors import UnavailableError
from storage.db import engines, failures, postgres_url, statements
from storage.db.failures import WRITE_PATIENCE
from storage.db.watchdog import Watchdog

Row = sa.Row[*tuple[Any, ...]]
Query = sa.Select[*tuple[Any, ...]]

MOST_CONNECTIONS = 8  # to PostgreSQL, from one process
_MOST_WRITERS = 4

_WAIT_FOR_LOCKS = "SET LOCAL lock_timeout = 0"
_IS_READ_ONLY = sa.select(sa.func.current_setting("transaction_read_only") == "on")


class Database:
    """A store's database: PostgreSQL at `url`, or else SQLite in `home`. An outage raises UnavailableError.

    The driver is in autocommit mode, so that a lone read costs one round trip. `snapshot` and `write` begin their
    transactions themselves. `schema` and `connections`, the most to open at once, apply to PostgreSQL alone.
    """

    def __init__(
        self, home: Path, url: str | None = None, schema: str | None = None, connections: int = MOST_CONNECTIONS
    ) -> None:
        self.home = home
        self.file = home / "cascade.db"
        self.is_postgres = bool(url)
        self.schema = schema if url else None
        self._watchdog = Watchdog()
        if url:
            address = postgres_url.parse(url)
            self.engine = engines.for_postgres(address, schema, connections, self._watchdog)
            self._needs_primary = not address.wants_replica
            # Writers that wait for a lock must not take every connection from the readers.
            self._writers = threading.BoundedSemaphore(min(connections - 1, _MOST_WRITERS))
        else:
            self.engine = engines.for_sqlite(self.file, WRITE_PATIENCE)
            self._needs_primary = False
            self._writers = threading.BoundedSemaphore(1)

    @property
    def cache_folder(self) -> Path:
        """The folder for this machine's copies of what the database holds. Each schema has its own."""
        if self.schema is None:
            return self.home / "cache"
        digest = hashlib.sha256(self.schema.encode()).hexdigest()  # a schema's name need not be a valid file name
        return self.home / f"cache-{digest[:16]}"

    def close(self) -> None:
        """Close the idle connections. Later calls open new ones."""
        if self.is_postgres:
            self._watchdog.close_idle()  # a new pool would not count the connections that are in use
        else:
            self.engine.dispose()

    def prepare_to_fork(self) -> None:
        """Leave no connection and no thread for a child process to inherit."""
        self.close()
        self._watchdog.wait_until_stopped()

    def require_writable(self) -> None:
        """Raise UnavailableError if PostgreSQL takes no writes, unless the URL asks for a replica."""
        if not self._needs_primary or not self._is_read_only():
            return
        self.close()  # after a failover, a new connection may reach the new primary
        if self._is_read_only():
            raise UnavailableError(failures.READ_ONLY)

    def _is_read_only(self) -> bool:
        return self.fetch(_IS_READ_ONLY) == [(True,)]

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Lend a connection on which each statement is a transaction of its own."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except Exception as error:
            self._raise_if_explained(error)
            raise

    def _raise_if_explained(self, error: Exception) -> None:
        explained = failures.explain(error)
        if explained is None:
            return
        if self.is_postgres:
            self.close()  # after a restart or a failover, the other connections are of no use either
        raise explained from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Lend a connection whose reads all see one state of the data."""
        begin = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {_WAIT_FOR_LOCKS}" if self.is_postgres else "BEGIN"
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
            raise UnavailableError(failures.BUSY)
        try:
            with self.connect() as connection, writing(connection, _seconds_until(deadline)):
                yield connection
        finally:
            self._writers.release()

    def fetch(self, query: sa.ClauseElement, **params: object) -> list[Any]:
        """Run one of a request's frequent queries with `statements.execute`, and return its rows as tuples.

        It must be quick, as PostgreSQL counts as frozen if it does not answer within seconds. After an outage it is
        tried once more, on a new connection.
        """
        try:
            try:
                return self._fetch_once(query, params)
            except failures.OUTAGES:
                self.close()
                return self._fetch_once(query, params)
        except Exception as error:
            self._raise_if_explained(error)
            raise

    def _fetch_once(self, query: sa.ClauseElement, params: dict[str, Any]) -> list[Any]:
        with closing(self.engine.raw_connection()) as connection:
            try:
                return self._execute_in_time(connection, query, params)
            except BaseException:
                connection.invalidate()
                raise

    def _execute_in_time(
        self, connection: sa.PoolProxiedConnection, query: sa.ClauseElement, params: dict[str, Any]
    ) -> list[Any]:
        if not self.is_postgres:
            return statements.execute(connection, self.engine.dialect, query, params)
        session = connection.dbapi_connection
        self._watchdog.expect_answer(session)
        try:
            return statements.execute(connection, self.engine.dialect, query, params)
        finally:
            self._watchdog.answered(session)


@contextmanager
def writing(connection: sa.Connection, patience: float = WRITE_PATIENCE) -> Iterator[None]:
    """Run the block as a write transaction. SQLite waits `patience` seconds for its write lock."""
    begin = f"BEGIN; {_WAIT_FOR_LOCKS}"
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


def json_array_of(dialect: sa.Dialect, column: Any) -> sa.ColumnElement[Any]:
    """Return the aggregate that gathers a column into a JSON array. Of no rows, PostgreSQL makes NULL."""
    return sa.func.json_group_array(column) if dialect.name == "sqlite" else sa.func.json_agg(column)


def json_columns(dialect: sa.Dialect, rows: sa.FromClause) -> Query:
    """Return a query of one text: a JSON array that has an array for each column of these rows."""
    make_array = sa.func.json_array if dialect.name == "sqlite" else sa.func.json_build_array
    columns = make_array(*(json_array_of(dialect, column) for column in rows.c))
    return sa.select(sa.cast(columns, sa.Text))


def _seconds_until(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _set_busy_timeout(connection: sa.Connection, seconds: float) -> None:
    milliseconds = max(round(seconds * 1000), 100)
    connection.connection.cursor().execute(f"PRAGMA busy_timeout = {milliseconds}")
