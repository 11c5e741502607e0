"""Users. A writer locks a user's row before it touches their ratings, and several users in the order of their ids."""

import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import deletions
from storage.db.database import Row, upsert
from storage.db.incoming import Incoming, batch, declare
from storage.evaluation import user_records
from storage.schema.tables import Id, users

# A null leaves what is stored.
INCOMING = declare("users", id=Id, attributes=sa.Text)

# Users as the API and exports show them.
LISTED = sa.select(users.c.user_id.label("id"), users.c.attributes)


def new_revision() -> int:
    """Return a value for a user's `revision`, which changes whenever their data does."""
    return secrets.randbits(62)


def merge(connection: sa.Connection, incoming: Incoming, sync: bool = False) -> dict[str, int]:
    """Create or update users, and return the number `changed`.

    `sync` is for a file. Its rows have no dates, so it brings back no deleted user; those are `skipped_as_deleted`.
    """
    if not sync:
        return {"changed": _upsert(connection, incoming, sa.true())}
    rows = incoming.source
    is_stored = sa.exists().where(users.c.user_id == rows.c.id)
    is_deleted = sa.and_(deletions.of_whole_user(rows.c.id), ~is_stored)
    count_deleted = sa.select(sa.func.count()).select_from(rows).where(is_deleted)
    skipped = connection.execute(count_deleted, incoming.params).scalar_one()
    changed = _upsert(connection, incoming, ~is_deleted)
    return {"changed": changed, "skipped_as_deleted": skipped}


def _upsert(connection: sa.Connection, incoming: Incoming, wanted: sa.ColumnElement[bool]) -> int:
    """Write the wanted users that are new or differ from the stored ones, and return their number."""
    rows = incoming.source
    values = {
        "user_id": rows.c.id,
        "attributes": sa.func.coalesce(rows.c.attributes, "{}"),
        "revision": sa.literal(new_revision()),
        # Tells the update below whether attributes were given. A join could read stored ones that are about to change.
        "changes": sa.case((rows.c.attributes.is_(None), 0), else_=1),
    }
    merged = sa.select(*values.values()).where(wanted).order_by(rows.c.id)
    insert = upsert(connection.dialect, users).from_select(list(values), merged)
    new = insert.excluded
    insert = insert.on_conflict_do_update(
        index_elements=["user_id"],
        set_={"attributes": new.attributes, "revision": new.revision, "changes": users.c.changes + 1},
        where=sa.and_(new.changes > 0, users.c.attributes != new.attributes),
    )
    return connection.execute(insert.execution_options(preserve_rowcount=True), incoming.params).rowcount


def get(connection: sa.Connection, user_id: str, lock: bool = False) -> Row:
    """Return the user as (id, attributes), or raise NotFoundError. `lock` locks their row until the commit."""
    query = LISTED.where(users.c.user_id == user_id)
    if lock:
        query = query.with_for_update()
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"no user {user_id!r}", "user_id")
    return row


def touch(connection: sa.Connection, user_id: str) -> None:
    """Lock the user, and outdate every answer that was cached for them."""
    connection.execute(users.update().where(users.c.user_id == user_id).values(revision=new_revision()))


def delete(connection: sa.Connection, user_id: str) -> bool:
    """Delete everything about the user, and record that even for an unknown one. Returns whether they were known."""
    # The upsert locks the user's row, and makes one to lock if there is none.
    only_id = batch(connection.dialect, INCOMING, [(user_id, None)])
    created = merge(connection, only_id)["changed"]
    deletions.remove_ratings(connection, user_id)
    connection.execute(users.delete().where(users.c.user_id == user_id))
    user_records.erase(connection, user_id)
    return not created


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return (id, attributes) for every user, in the order of their ids."""
    return connection.execute(LISTED.order_by(users.c.user_id)).all()


def after(connection: sa.Connection, user_id: str, count: int) -> Sequence[Row]:
    """Return (id, attributes) for the next `count` users after this id."""
    following = LISTED.where(users.c.user_id > user_id).order_by(users.c.user_id)
    return connection.execute(following.limit(count)).all()


def total_changes(connection: sa.Connection) -> int:
    """Return the number of rows and attribute changes that the stored users have received."""
    total = connection.scalar(sa.select(sa.func.sum(users.c.changes)))
    return int(total or 0)
