"""API keys, stored as digests."""

from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row
from storage.operations import state
from storage.schema.tables import keys
from storage.values import timestamps


def add(connection: sa.Connection, digest: str, role: str, name: str) -> int:
    _revise(connection)
    insert = keys.insert().values(digest=digest, role=role, name=name, created_at=timestamps.now())
    return connection.execute(insert.returning(keys.c.key_id)).scalar_one()


def remove(connection: sa.Connection, key_id: int) -> None:
    _revise(connection)
    if not connection.execute(keys.delete().where(keys.c.key_id == key_id)).rowcount:
        raise NotFoundError(f"no key {key_id}", "key_id")


def everything(connection: sa.Connection) -> Sequence[Row]:
    return connection.execute(sa.select(keys).order_by(keys.c.key_id)).all()


def _revise(connection: sa.Connection) -> None:
    state.update(connection, keys_revision=state.lock(connection).keys_revision + 1)
