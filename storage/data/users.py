"""Users. A writer locks a user's row before it touches their ratings, and several users in the order of their ids."""

import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import deletions
from storage.db.database import Row, upsert
from storage.db.incoming import Incoming, batch, shape
from storage.evaluation import user_records
from storage.schema.tables import Id, users

# A null leaves what is stored.
INCOMING = shape("users", id=Id, attributes=sa.Text)
LISTED = sa.select(users.c.user_id.label("id"), users.c.attributes)


def new_revision() -> int:
    return secrets.randbits(62)


def merge(connection: sa.Connection, incoming: Incoming, sync: bool = False) -> dict[str, int]:
    """Upsert users, and count those that changed. A sync has no date, so it does not bring back a deleted user."""
    rows, counts = incoming.source, {}
    wanted: sa.ColumnElement[bool] = sa.true()
    if sync:
        gone = sa.and_(deletions.of_whole_user(rows.c.id), ~sa.exists().where(users.c.user_id == rows.c.id))
        counts["skipped_as_deleted"] = connection.execute(
            sa.select(sa.func.count()).select_from(rows).where(gone), incoming.params
        ).scalar_one()
        wanted = ~gone
    given = sa.case((rows.c.attributes.is_(None), 0), else_=1)  # the stored ones may change while this waits for them
    merged = sa.select(rows.c.id, sa.func.coalesce(rows.c.attributes, "{}"), sa.literal(new_revision()), given)
    insert = upsert(connection.dialect, users).from_select(list(users.c), merged.where(wanted).order_by(rows.c.id))
    new = insert.excluded
    insert = insert.on_conflict_do_update(
        index_elements=["user_id"],
        set_={"attributes": new.attributes, "revision": new.revision, "changes": users.c.changes + 1},
        where=sa.and_(new.changes > 0, users.c.attributes != new.attributes),
    )
    changed = connection.execute(insert.execution_options(preserve_rowcount=True), incoming.params).rowcount
    return {"changed": changed, **counts}


def get(connection: sa.Connection, user_id: str, lock: bool = False) -> Row:
    query = LISTED.where(users.c.user_id == user_id)
    if (row := connection.execute(query.with_for_update() if lock else query).first()) is None:
        raise NotFoundError(f"no user {user_id!r}", "user_id")
    return row


def touch(connection: sa.Connection, user_id: str) -> None:
    """Lock the user, and outdate every answer that was made for them."""
    connection.execute(users.update().where(users.c.user_id == user_id).values(revision=new_revision()))


def delete(connection: sa.Connection, user_id: str) -> bool:
    """Delete the user and record it, known or not. Returns whether they were known."""
    # The upsert locks the user's row, and makes one to lock if there is none.
    created = merge(connection, batch(connection.dialect, INCOMING, [(user_id, None)]))["changed"]
    deletions.remove_ratings(connection, user_id)
    connection.execute(users.delete().where(users.c.user_id == user_id))
    user_records.erase(connection, user_id)
    return not created


def everything(connection: sa.Connection) -> Sequence[Row]:
    return connection.execute(LISTED.order_by(users.c.user_id)).all()


def after(connection: sa.Connection, user_id: str, count: int) -> Sequence[Row]:
    return connection.execute(LISTED.where(users.c.user_id > user_id).order_by(users.c.user_id).limit(count)).all()


def total_changes(connection: sa.Connection) -> int:
    return int(connection.scalar(sa.select(sa.func.sum(users.c.changes))) or 0)
