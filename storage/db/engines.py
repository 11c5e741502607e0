"""SQLAlchemy engines, with their connection pools, for PostgreSQL and SQLite."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from cascade_errors import InvalidError

_POSTGRES_SCHEMES = ("postgresql", "postgres", "postgresql+psycopg2")
_POSTGRES_DEFAULTS = {"connect_timeout": "5", "application_name": "cascade", "client_encoding": "utf8"}


def for_postgres(url: str) -> sa.Engine:
    """Return an engine that opens at most 12 connections. Raises InvalidError for a malformed URL."""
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
    parsed = parsed.set(drivername="postgresql+psycopg2", query=_POSTGRES_DEFAULTS | dict(parsed.query))
    return _engine(parsed, pool_size=8, max_overflow=4, use_native_hstore=False)


def for_sqlite(path: Path, timeout: float) -> sa.Engine:
    """Return an engine whose connections wait `timeout` seconds for a lock, and sync each commit to the disk."""
    url = sa.URL.create("sqlite", database=str(path))
    engine = _engine(url, pool_size=16, max_overflow=-1, paramstyle="named", connect_args={"timeout": timeout})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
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
