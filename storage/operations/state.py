"""The store's one row of shared state: the scale, the revisions and the active version."""

from typing import NamedTuple

import sqlalchemy as sa

from storage.db.database import Database, Row
from storage.schema.tables import state, users


class Revisions(NamedTuple):
    """All that a worker needs to tell whether what it holds is current."""

    generation: int
    catalogue: int
    keys: int
    active_version: int | None
    scale: str | None  # as stored, so that workers parse it only when it changes
    user: int | None  # None for an unknown user


_REVISIONS = sa.select(
    state.c.generation,
    state.c.catalogue_revision,
    state.c.keys_revision,
    state.c.active_version,
    state.c.scale,
    sa.select(users.c.revision).where(users.c.user_id == sa.bindparam("user_id", None)).scalar_subquery(),
)


def revisions(db: Database, user_id: str | None = None) -> Revisions:
    return Revisions._make(db.fetch(_REVISIONS, user_id=user_id)[0])


def read(connection: sa.Connection) -> Row:
    return connection.execute(sa.select(state)).one()


def lock(connection: sa.Connection) -> Row:
    """Read the row and hold it until the commit, so that revisions become visible in their order."""
    return connection.execute(sa.select(state).with_for_update()).one()


def update(connection: sa.Connection, **values: object) -> None:
    connection.execute(state.update().values(values))
