"""The store's one row of shared state: the scale, the revisions and the active version."""

from typing import NamedTuple

import sqlalchemy as sa

from storage.db.database import Database, Row
from storage.schema.tables import state, users


class Revisions(NamedTuple):
    """All that a worker needs to tell whether what it holds is current."""

    generation: int  # changes with each restore
    catalogue: int
    keys: int
    placements: int
    active_version: int | None
    scale: str | None  # as stored, so that workers parse it only when it changes
    user: int | None  # None for an unknown user


_USER_REVISION = sa.select(users.c.revision).where(users.c.user_id == sa.bindparam("user_id", None))
_REVISIONS = sa.select(
    state.c.generation,
    state.c.catalogue_revision,
    state.c.keys_revision,
    state.c.placements_revision,
    state.c.active_version,
    sa.type_coerce(state.c.scale, sa.Text),
    _USER_REVISION.scalar_subquery(),
)


def revisions(db: Database, user_id: str | None = None) -> Revisions:
    """Return the store's revisions and this user's, in the one query that every request makes."""
    (row,) = db.fetch(_REVISIONS, user_id=user_id)
    return Revisions(*row)


def read(connection: sa.Connection) -> Row:
    """Return the state row."""
    return connection.execute(sa.select(state)).one()


def lock(connection: sa.Connection) -> Row:
    """Return the state row and lock it until the commit, so that revisions become visible in their order."""
    return connection.execute(sa.select(state).with_for_update()).one()


def count_activation(connection: sa.Connection) -> int:
    """Record that someone chose a version by hand, and return how often that has happened. This locks the row."""
    count = state.update().values(activations=state.c.activations + 1)
    return connection.execute(count.returning(state.c.activations)).scalar_one()


def advance_placements(connection: sa.Connection) -> None:
    """Make every worker read the placements and the running A/B test again. This locks the row."""
    update(connection, placements_revision=state.c.placements_revision + 1)


def update(connection: sa.Connection, **values: object) -> None:
    """Set columns of the state row."""
    connection.execute(state.update().values(values))
