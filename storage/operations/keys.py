"""API keys, stored as digests."""

from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row
from storage.operations import state
from storage.schema.tables import keys
from storage.values import timestamps


def add(connection: sa.Connection, digest: str, role: str, name: str) -> int:
    """Store a key, and return its id."""
    _advance_revision(connection)
    insert = keys.insert().values(digest=digest, role=role, name=name, created_at=timestamps.now())
    return connection.execute(insert.returning(keys.c.key_id)).scalar_one()


def remove(connection: sa.Connection, key_id: int) -> None:
    """Revoke a key, or raise NotFoundError."""
    _advance_revision(connection)
    result = connection.execute(keys.delete().where(keys.c.key_id == key_id))
    if result.rowcount == 0:
        raise NotFoundError(f"no key {key_id}", "key_id")


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return every key, oldest first."""
    return connection.execute(sa.select(keys).order_by(keys.c.key_id)).all()


def _advance_revision(connection: sa.Connection) -> None:
    """Tell every worker to read the keys again."""
    revision = state.lock(connection).keys_revision + 1
    state.update(connection, keys_revision=revision)
