"""Delete a user's rows, and remember that, so that rows which are sent again cannot bring them back.

A deletion covers the undated rows and all times up to its own. A deleted row that was dated later than that is covered
by its exact time alone, so that what the user does next is stored.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from storage.data.newest_wins import UNDATED
from storage.data.row_upserts import Condition
from storage.db.database import Row, upsert
from storage.schema.history_tables import (
    column_of,
    deletions,
    events,
    impressions,
    ratings,
    replaced_ratings,
    seen_items,
)
from storage.values import timestamps

_ALL = ""  # in place of an item id or a kind of row
_IS_MAIN = deletions.c.covers_from == UNDATED  # each deletion has one such row, and perhaps some for exact times
_OF_A_USER = sa.and_(deletions.c.item_id == _ALL, _IS_MAIN)


def remove_rows(
    connection: sa.Connection, user_id: str, item_id: str = _ALL, event: str = _ALL, times: Sequence[int] | None = None
) -> int:
    """Delete a user's rows, or those of one item, or those of one kind for that item. Returns their number.

    `times` are those of all their events, if the caller knows them. That spares a search of the user's whole log.
    """
    removed = 0
    for table in (ratings, events, impressions):
        delete = table.delete().where(_within(table, user_id, item_id, event))
        if table is events and times is not None:
            delete = delete.where(events.c.timestamp.in_(times))
        removed += connection.execute(delete).rowcount
    connection.execute(replaced_ratings.delete().where(_within(replaced_ratings, user_id, item_id, event)))
    connection.execute(seen_items.delete().where(_within(seen_items, user_id, item_id, event)))
    return removed


def record(connection: sa.Connection, user_id: str, item_id: str = _ALL, event: str = _ALL) -> None:
    """Record that these rows are about to be removed. The user must be locked.

    It replaces the narrower deletions within it, which would tell what a deleted user once did.
    """
    now = timestamps.now()
    # A user's deletions are dated in the order in which they happen, whatever the machines' clocks say.
    deleted_at = max(now, connection.execute(sa.select(last_time(user_id))).scalar_one() + 1)
    earlier = deletions.delete().where(_within(deletions, user_id, item_id, event))
    replaced = connection.execute(earlier.returning(deletions.c.covers_from, deletions.c.covers)).all()
    covers = max([now, *(row.covers for row in replaced if row.covers_from == UNDATED)])
    later_times = {row.covers for row in replaced if row.covers > covers}
    for table in (ratings, events, impressions):
        dated_later = sa.select(table.c.timestamp).where(_within(table, user_id, item_id, event))
        later_times.update(connection.scalars(dated_later.where(table.c.timestamp > covers)))

    if item_id == _ALL:  # and so are the deletions of all users
        deleted_at = max(deleted_at, last_of_a_user(connection) + 1)
    deletion = {"user_id": user_id, "item_id": item_id, "event": event, "deleted_at": deleted_at}
    spans = [(UNDATED, covers), *((time, time) for time in sorted(later_times))]
    connection.execute(deletions.insert(), [deletion | {"covers_from": start, "covers": end} for start, end in spans])


def inherit_withdrawals(connection: sa.Connection, source: str, target: str) -> None:
    """Let one user's withdrawals cover rows that are sent under another's id too."""
    columns = [sa.literal(target), *list(deletions.c)[1:]]
    theirs = sa.select(*columns).where(deletions.c.user_id == source, deletions.c.item_id != _ALL)
    insert = upsert(connection.dialect, deletions).from_select(list(deletions.c), theirs)
    covers = insert.excluded.covers
    later = insert.on_conflict_do_update(
        index_elements=deletions.primary_key, set_={"covers": covers}, where=covers > deletions.c.covers
    )
    connection.execute(later)


def _within(table: sa.Table, user_id: str, item_id: str, event: str) -> sa.ColumnElement[bool]:
    conditions = [table.c.user_id == user_id]
    if item_id != _ALL:
        conditions.append(table.c.item_id == item_id)
    if event != _ALL:
        conditions.append(column_of(table, "event") == event)
    return sa.and_(*conditions)


def of_whole_user(user_id: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that this user was once deleted."""
    return sa.exists().where(deletions.c.user_id == user_id, deletions.c.item_id == _ALL)


def covering(dialect: sa.Dialect, rows: sa.FromClause, applies: Condition) -> list[Condition]:
    """Return the ways in which a deletion can cover an incoming row: as one of its user, or of the alias it came by.

    PostgreSQL turns a list of `NOT EXISTS` into joins. Any condition around them would make it search for each row.
    """
    return [_covers(dialect, rows, rows.c[name], applies) for name in ("user_id", "alias_id") if name in rows.c]


def _covers(dialect: sa.Dialect, rows: sa.FromClause, user_id: Any, applies: Condition) -> Condition:
    covered = sa.exists().where(
        deletions.c.user_id == user_id,
        sa.or_(deletions.c.item_id == rows.c.item_id, deletions.c.item_id == _ALL),
        sa.or_(deletions.c.event == rows.c.event, deletions.c.event == _ALL),
        sa.func.coalesce(rows.c.timestamp, UNDATED).between(deletions.c.covers_from, deletions.c.covers),
        applies,
    )
    # PostgreSQL joins the two tables. SQLite searches once for each row, unless a cheaper test comes first.
    if dialect.name == "sqlite":
        has_deletions = user_id.in_(sa.select(deletions.c.user_id))
        return sa.and_(has_deletions, covered)
    return covered


def count_since(connection: sa.Connection, moment: int) -> int:
    """Return the number of deletions after this moment."""
    recent = sa.select(sa.func.count()).where(deletions.c.deleted_at > moment, _IS_MAIN)
    return connection.execute(recent).scalar_one()


def last_time(user_id: Any) -> sa.ScalarSelect[int]:
    """Return the SQL for the time of this user's last deletion or withdrawal, or 0."""
    # An expression, or SQLite would search everyone's deletions from the newest on.
    newest = sa.func.coalesce(sa.func.max(deletions.c.deleted_at + 0), 0)
    return sa.select(newest).where(deletions.c.user_id == user_id).scalar_subquery()


def last_of_a_user(connection: sa.Connection) -> int:
    """Return the time of the last deletion of a user, or 0. Any later deletion of a user has a later time."""
    newest = sa.select(deletions.c.deleted_at).where(_OF_A_USER).order_by(deletions.c.deleted_at.desc())
    return connection.scalar(newest.limit(1)) or 0


def any_user_after(connection: sa.Connection, moment: int) -> bool:
    """Return whether a user was deleted after this moment."""
    return bool(connection.scalar(sa.select(sa.exists().where(deletions.c.deleted_at > moment, _OF_A_USER))))


def users_after(connection: sa.Connection, moment: int) -> Sequence[str]:
    """Return the ids of the users who were deleted after this moment."""
    return connection.scalars(sa.select(deletions.c.user_id).where(deletions.c.deleted_at > moment, _OF_A_USER)).all()


def of_user(connection: sa.Connection, user_id: str) -> Sequence[Row]:
    """Return the user's deletions as (item_id, event, deleted_at), with None for all items or all kinds of row."""
    item_id = sa.func.nullif(deletions.c.item_id, _ALL).label("item_id")
    event = sa.func.nullif(deletions.c.event, _ALL).label("event")
    query = sa.select(item_id, event, deletions.c.deleted_at).where(deletions.c.user_id == user_id, _IS_MAIN)
    return connection.execute(query.order_by(*deletions.primary_key)).all()
