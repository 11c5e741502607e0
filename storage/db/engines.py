"""SQLAlchemy engines, with their connection pools, for PostgreSQL and SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cascade_errors import UnavailableError
from storage.db import private_files
from storage.db.postgres_session import Session
from storage.db.postgres_url import Address
from storage.db.watchdog import Watchdog

_OLDEST_SQLITE = (3, 35)  # which brought RETURNING
_POOL_PATIENCE = 30  # the seconds that a thread waits for one of PostgreSQL's connections to be free


def for_postgres(address: Address, schema: str | None, connections: int, watchdog: Watchdog) -> sa.Engine:
    """Return an engine that opens at most so many connections, on which tables are those of `schema`."""
    engine = _engine(
        address.url,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=_POOL_PATIENCE,
        use_native_hstore=False,
        connect_args={"connection_factory": Session},
    )
    watchdog.watch(engine)

    @sa.event.listens_for(engine, "connect", insert=True)  # ahead of SQLAlchemy's own first queries
    def configure(session: Session, record: object) -> None:
        watchdog.expect_answer(session)
        try:
            session.configure(schema, address.is_pooled)
        finally:
            watchdog.answered(session)

    return engine


def for_sqlite(path: Path, timeout: float) -> sa.Engine:
    """Return an engine whose connections wait `timeout` seconds for a lock, and sync each commit to the disk."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise UnavailableError(f"Cascade needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}")
    private_files.create(path)  # SQLite gives its other files the mode of this one
    for suffix in ("", "-wal", "-shm"):
        private_files.shut_out_others(Path(f"{path}{suffix}"))
    url = sa.URL.create("sqlite", database=str(path))
    engine = _engine(url, pool_size=16, max_overflow=-1, paramstyle="named", connect_args={"timeout": timeout})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain sync leaves the data in the drive's cache
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")

    return engine


def _engine(url: sa.URL, **options: Any) -> sa.Engine:
    return sa.create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_use_lifo=True,
        pool_reset_on_return=None,  # `database.transaction` ends every transaction that it begins
        hide_parameters=True,  # errors are logged, and parameters are users' data
        **options,
    )
