"""Users. A writer locks a user's row before it touches their ratings, and several users in the order of their ids."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import deletions
from storage.db.database import Row, upsert
from storage.db.incoming import Incoming, batch, declare, is_among
from storage.db.locks import advisory_key
from storage.schema.tables import Id, users
from storage.values.attributes import encode_attributes

KIND = "users"
_ADVISORY_LOCK = advisory_key(int.from_bytes(b"cascadeu"))

# A null leaves what is stored.
INCOMING = declare("users", id=Id, attributes=sa.Text)

# Users as the API and exports show them.
LISTED = sa.select(users.c.user_id.label("id"), users.c.attributes)


def new_revision() -> int:
    """Return a value for a user's `revision`, which changes whenever their data does."""
    return secrets.randbits(62)


def lock(connection: sa.Connection) -> None:
    """Keep every other writer of users' attributes waiting until the commit. Writers of ratings do not take this lock.

    A write on SQLite excludes all others already.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))


def merge(connection: sa.Connection, incoming: Incoming) -> dict[str, int]:
    """Create or update the users that are new or differ from the stored ones, and return the number `changed`."""
    rows = incoming.source
    values = {
        "user_id": rows.c.id,
        "attributes": sa.func.coalesce(rows.c.attributes, "{}"),
        "revision": sa.literal(new_revision()),
        # Tells the update below whether attributes were given. A join could read stored ones that are about to change.
        "changes": sa.case((rows.c.attributes.is_(None), 0), else_=1),
    }
    merged = sa.select(*values.values()).order_by(rows.c.id)
    merged = merged.where(sa.true())  # without a WHERE, SQLite reads ON CONFLICT as part of a join
    insert = upsert(connection.dialect, users).from_select(list(values), merged)
    new = insert.excluded
    insert = insert.on_conflict_do_update(
        index_elements=["user_id"],
        set_={"attributes": new.attributes, "revision": new.revision, "changes": users.c.changes + 1},
        where=sa.and_(new.changes > 0, users.c.attributes != new.attributes),
    )
    result = connection.execute(insert.execution_options(preserve_rowcount=True), incoming.params)
    return {"changed": result.rowcount}


def attributes_of(connection: sa.Connection, user_ids: Collection[str]) -> dict[str, str]:
    """Return the attributes of those of these users that are stored, by id."""
    is_wanted, params = is_among(connection.dialect, users.c.user_id, user_ids)
    return dict(connection.execute(LISTED.where(is_wanted), params).all())


def deleted_among(connection: sa.Connection, user_ids: Collection[str]) -> set[str]:
    """Return those of these users who were deleted and have not come back."""
    given = batch(connection.dialect, INCOMING, [(user_id, None) for user_id in user_ids])
    user_id = given.source.c.id
    is_stored = sa.exists().where(users.c.user_id == user_id)
    query = sa.select(user_id).where(deletions.of_whole_user(user_id), ~is_stored)
    return set(connection.scalars(query, given.params))


def get(connection: sa.Connection, user_id: str) -> Row:
    """Return the user as (id, attributes), or raise NotFoundError."""
    row = connection.execute(LISTED.where(users.c.user_id == user_id)).first()
    if row is None:
        raise NotFoundError(f"no user {user_id!r}", "user_id")
    return row


def revision(connection: sa.Connection, user_id: str) -> int | None:
    """Return the user's revision, or None for an unknown user."""
    return connection.scalar(sa.select(users.c.revision).where(users.c.user_id == user_id))


def touch(connection: sa.Connection, user_id: str) -> None:
    """Lock the user, and outdate every answer that was cached for them."""
    connection.execute(users.update().where(users.c.user_id == user_id).values(revision=new_revision()))


def lock_or_create(connection: sa.Connection, user_id: str) -> bool:
    """Lock the user's row, and make one to lock if there is none. Returns whether it was made."""
    row = {"user_id": user_id, "attributes": "{}", "revision": new_revision(), "changes": 0}
    insert = upsert(connection.dialect, users).values(row)
    # An update locks the row even if its condition is false.
    insert = insert.on_conflict_do_update(index_elements=["user_id"], set_={"changes": 0}, where=sa.false())
    return connection.execute(insert.returning(users.c.user_id)).first() is not None


def set_attributes(connection: sa.Connection, user_id: str, attributes: Mapping[str, Any]) -> None:
    """Replace the attributes of a user who is locked, and outdate their cached answers."""
    values = {"attributes": encode_attributes(attributes), "revision": new_revision()}
    connection.execute(users.update().where(users.c.user_id == user_id).values(values))


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return (id, attributes) for every user, in the order of their ids."""
    return connection.execute(LISTED.order_by(users.c.user_id)).all()


def total_changes(connection: sa.Connection) -> int:
    """Return the number of rows and attribute changes that the stored users have received."""
    total = connection.scalar(sa.select(sa.func.sum(users.c.changes)))
    return int(total or 0)
