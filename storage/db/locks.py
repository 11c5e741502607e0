"""Locks between processes: on a file for those of one machine, and in PostgreSQL for those of one store."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

_SCHEMA_NUMBER = sa.literal_column(
    "(SELECT oid::bigint FROM pg_namespace WHERE nspname = current_schema() AND nspname <> 'public')", sa.BigInteger
)


def advisory_key(number: int) -> sa.ColumnElement[int]:
    """Return the key of one of PostgreSQL's advisory locks, made different for each schema.

    In `public`, and in a schema that does not exist yet, the key is the number itself.
    """
    return sa.func.coalesce(_SCHEMA_NUMBER, 0) + number


@contextmanager
def file_lock(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on the file during the block. The system releases it if its holder dies."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
