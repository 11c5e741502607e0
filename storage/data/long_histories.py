"""Users with more events than training or a request reads.

Only their newest events reach a model. So that an item which they saw long ago still stays out of their lists, the
table `seen_items` holds each item that they have an event for. Other users have no rows there, and pay nothing for it.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import orjson
import sqlalchemy as sa

from storage.db import incoming, statements
from storage.db.database import json_array_of, upsert
from storage.schema.history_tables import events, seen_items
from storage.schema.tables import users

MAX_EVENTS = 5000  # a lower number would need a migration that fills `seen_items`
IS_LONG = users.c.events > MAX_EVENTS


def newest_events(user_id: Any) -> sa.Subquery:
    """Return the part of a user's log that models read. `user_id` may be a column of `users` in an outer query."""
    newest_first = [column.desc() for column in events.primary_key]
    theirs = sa.select(events).where(events.c.user_id == user_id).correlate(users)
    return theirs.order_by(*newest_first).limit(MAX_EVENTS).subquery()


def user_ids(connection: sa.Connection) -> Sequence[str]:
    """Return the users who have a long history."""
    return connection.scalars(sa.select(users.c.user_id).where(IS_LONG)).all()


def note_seen(dialect: sa.Dialect, rows: sa.FromClause, wanted: sa.ColumnElement[bool]) -> sa.ClauseElement:
    """Return the statement that adds the wanted rows of long histories to `seen_items`.

    For a history that has just become long, it adds the stored events too. The parameter `user_ids` lists the
    rows' users.
    """
    long_users = sa.select(users.c.user_id).where(incoming.is_listed(dialect, users.c.user_id, "user_ids"), IS_LONG)
    is_noted = sa.exists().where(seen_items.c.user_id == users.c.user_id)
    names = ["user_id", "event", "item_id"]
    stored = sa.select(*(events.c[name] for name in names)).where(events.c.user_id.in_(long_users.where(~is_noted)))
    coming = sa.select(*(rows.c[name] for name in names)).where(rows.c.user_id.in_(long_users), wanted)
    return upsert(dialect, seen_items).from_select(names, sa.union(stored, coming)).on_conflict_do_nothing()


def seen_by_event(connection: sa.Connection, user_id: str) -> dict[str, list[str]]:
    """Return the ids of all items in a long history, by type of event."""
    found = statements.run(connection, _seen_query(connection.dialect), {"user_id": user_id})
    return {event: orjson.loads(item_ids) for event, item_ids in found}


@cache
def _seen_query(dialect: sa.Dialect) -> sa.SelectBase:
    item_ids = sa.cast(json_array_of(dialect, seen_items.c.item_id), sa.Text)
    theirs = seen_items.c.user_id == sa.bindparam("user_id", "", sa.Text)
    return sa.select(seen_items.c.event, item_ids).where(theirs).group_by(seen_items.c.event)
