"""Users with more events than training or a request reads.

Only their newest events reach a model. So that an item which they saw long ago still stays out of their lists, the
table `seen_items` holds each item that they have an event for. Other users have no rows there, and pay nothing for it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from storage.data import newest_wins, row_upserts
from storage.db import incoming
from storage.db.database import json_array_of, upsert
from storage.schema.history_tables import events, seen_items
from storage.schema.tables import users

MAX_EVENTS = 5000  # a lower number would need a migration that fills `seen_items`
IS_LONG = users.c.events > MAX_EVENTS


class SeenItems(NamedTuple):
    """The items that a user has any event of one type for."""

    item_ids: Sequence[str]
    times: str  # of each item's newest such event, as JSON, since few requests need them


def newest_events(user_id: str) -> sa.Subquery:
    """Return the part of a long history's log that models read.

    PostgreSQL must see the id when it plans the query. For an average user it would sort the whole log.
    """
    newest_first = [column.desc() for column in events.primary_key]
    return sa.select(events).where(events.c.user_id == user_id).order_by(*newest_first).limit(MAX_EVENTS).subquery()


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
    stored = sa.select(*(events.c[name] for name in names), events.c.timestamp)
    stored = stored.where(events.c.user_id.in_(long_users.where(~is_noted)))
    coming = sa.select(*(rows.c[name] for name in names), row_upserts.log_time(rows))
    coming = coming.where(rows.c.user_id.in_(long_users), wanted)
    both = sa.union_all(stored, coming).subquery()
    key = [both.c[name] for name in names]
    newest = sa.select(*key, sa.func.max(both.c.timestamp)).where(sa.true()).group_by(*key)
    insert = upsert(dialect, seen_items).from_select([*names, "timestamp"], newest)
    time = insert.excluded.timestamp
    return insert.on_conflict_do_update(
        index_elements=seen_items.primary_key, set_={"timestamp": time}, where=time > seen_items.c.timestamp
    )


def seen_by_event(connection: sa.Connection, user_id: str) -> dict[str, SeenItems]:
    """Return all items in a long history, by type of event."""
    columns = [seen_items.c.item_id, newest_wins.dated(seen_items.c.timestamp)]
    arrays = [sa.cast(json_array_of(connection.dialect, column), sa.Text) for column in columns]
    query = sa.select(seen_items.c.event, *arrays).where(seen_items.c.user_id == user_id).group_by(seen_items.c.event)
    return {event: SeenItems(orjson.loads(item_ids), times) for event, item_ids, times in connection.execute(query)}
