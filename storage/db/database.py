"""Connections and transactions, the same for PostgreSQL and SQLite."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg2.errorcodes
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from cascade_errors import InvalidError, UnavailableError
from storage.db import statements

Row = sa.Row[*tuple[Any, ...]]

WRITE_PATIENCE = 30  # seconds
_BUSY = f"the store was busy with other writes for {WRITE_PATIENCE} seconds"
_AT_HAND = 4  # connections that `fetch` keeps out of the pool, as a checkout takes as long as a query
_POSTGRES_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg2")


class Database:
    """The driver is in autocommit mode, so that a lone read costs one round trip; transactions begin by name."""

    def __init__(self, home: Path, url: str | None = None) -> None:
        self.home, self.file = home, home / "cascade.db"
        self.is_postgres = bool(url)
        self.engine = _postgres_engine(url) if url else _sqlite_engine(self.file)
        # Writers that wait for a lock must not take every connection from the readers.
        self._writers = threading.BoundedSemaphore(4 if url else 1)
        self._at_hand: list[Any] = []
        dbapi = self.engine.dialect.loaded_dbapi
        self._outages = (dbapi.OperationalError, dbapi.InterfaceError, sa.exc.TimeoutError)

    def close(self) -> None:
        """Close the idle connections. Later calls open new ones, so this also prepares for a fork."""
        with suppress(IndexError):
            while True:
                self._at_hand.pop()[0].invalidate()
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sqlite3.Error, *self._outages) as error:
            cause = getattr(error, "orig", error)
            if isinstance(cause, self._outages) or type(cause) is sqlite3.DatabaseError:
                if self.is_postgres:
                    self.close()  # after a restart of the server every pooled connection is dead
                raise _unavailable(cause) from None
            raise

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Several reads that see one state of the data."""
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ" if self.is_postgres else "BEGIN"
        with self.connect() as connection, transaction(connection, begin):
            yield connection

    @contextmanager
    def write(self, deadline: float | None = None) -> Iterator[sa.Connection]:
        """All or nothing, and durable once the block ends. SQLite gives up waiting at the (monotonic) deadline."""
        deadline = deadline or time.monotonic() + WRITE_PATIENCE
        if not self._writers.acquire(timeout=None if self.is_postgres else max(deadline - time.monotonic(), 0)):
            raise UnavailableError(_BUSY)
        try:
            with self.connect() as connection, writing(connection, deadline - time.monotonic()):
                yield connection
        finally:
            self._writers.release()

    def fetch(self, *steps: sa.ClauseElement, **params: object) -> list[Any]:
        """Run constant statements on the request path, and give the last one's rows. They must be safe to repeat."""
        try:
            return self._fetch(steps, params)
        except self._outages:
            self.close()
        try:
            return self._fetch(steps, params)
        except self._outages as error:
            raise _unavailable(error) from None

    def _fetch(self, steps: Sequence[sa.ClauseElement], params: dict[str, Any]) -> list[Any]:
        try:
            connection, cursor = self._at_hand.pop()
        except IndexError:
            connection = self.engine.raw_connection()
            cursor = connection.cursor()
        try:
            statements.execute(cursor, connection.info, self.engine.dialect, steps, params)
            rows = cursor.fetchall() if cursor.description else []
        except BaseException:
            connection.invalidate()
            raise
        if len(self._at_hand) < _AT_HAND:
            self._at_hand.append((connection, cursor))
        else:
            connection.close()
        return rows


@contextmanager
def writing(connection: sa.Connection, patience: float = WRITE_PATIENCE) -> Iterator[None]:
    is_sqlite = connection.dialect.name == "sqlite"
    if is_sqlite and connection.info.get("patience") != (patience := max(round(patience, 1), 0.1)):
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
        connection.info["patience"] = patience
    # SQLite fails at once, without waiting, when a transaction that began by reading asks for the write lock.
    with transaction(connection, "BEGIN IMMEDIATE" if is_sqlite else "BEGIN"):
        yield


def upsert(dialect: sa.Dialect, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


@contextmanager
def transaction(connection: sa.Connection, begin: str = "BEGIN") -> Iterator[None]:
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


def _unavailable(cause: BaseException) -> UnavailableError:
    reason = str(cause).strip().partition("\n")[0]
    if reason == "database or disk is full" or getattr(cause, "pgcode", None) == psycopg2.errorcodes.DISK_FULL:
        return UnavailableError("the database's disk is full")
    return UnavailableError(_BUSY if reason == "database is locked" else f"the database is unavailable: {reason}")


def _postgres_engine(url: str) -> sa.Engine:
    # The URL holds a password, so no message repeats it.
    invalid = InvalidError(
        "must look like postgresql://user:password@host:port/database, with any @ in the password written as %40",
        "CASCADE_DATABASE_URL",
    )
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise invalid from None
    if parsed.drivername not in _POSTGRES_SCHEMES or "@" in (parsed.host or ""):
        raise invalid
    defaults = {"connect_timeout": "5", "application_name": "cascade", "client_encoding": "utf8"}
    parsed = parsed.set(drivername="postgresql+psycopg2", query=defaults | dict(parsed.query))
    return _engine(parsed, pool_size=8, max_overflow=4, use_native_hstore=False)


def _sqlite_engine(path: Path) -> sa.Engine:
    url = sa.URL.create("sqlite", database=str(path))
    engine = _engine(url, pool_size=16, max_overflow=-1, paramstyle="named", connect_args={"timeout": WRITE_PATIENCE})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864"
        )

    return engine


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_use_lifo=True,
        pool_reset_on_return=None,
        hide_parameters=True,
        **options,
    )
