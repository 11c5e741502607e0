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

    event: str
    item_ids: Sequence[str]
    times: Sequence[int | None]  # of each item's newest such event


class Progress(NamedTuple):
    """How far a long history has come. While `last_deletion` stays the same, its seen items only grow."""

    user_id: str
    position: int  # its count of events
    last_deletion: int


def is_long(connection: sa.Connection, user_id: str) -> bool:
    """Return whether the user has a long history."""
    return bool(connection.scalar(sa.select(IS_LONG).where(users.c.user_id == user_id)))


def newest_events(user_id: str | sa.BindParameter[str]) -> sa.Subquery:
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
    position = sa.select(users.c.events).where(users.c.user_id == both.c.user_id).scalar_subquery()
    newest = sa.select(*key, sa.func.max(both.c.timestamp), position).where(sa.true()).group_by(*key)
    insert = upsert(dialect, seen_items).from_select([*names, "timestamp", "position"], newest)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=seen_items.primary_key,
        set_={"timestamp": new.timestamp, "position": new.position},
        where=new.timestamp > seen_items.c.timestamp,
    )


def seen(connection: sa.Connection, user_id: str, after: int | None) -> list[SeenItems]:
    """Return the items that a long history has gained or repeated after this position, or with None all of them."""
    stored = seen_items.c
    columns = [stored.item_id, newest_wins.dated(stored.timestamp)]
    arrays = [sa.cast(json_array_of(connection.dialect, column), sa.Text) for column in columns]
    query = sa.select(stored.event, *arrays).where(stored.user_id == user_id).group_by(stored.event)
    found = connection.execute(query if after is None else query.where(stored.position > after))
    return [SeenItems(name, orjson.loads(item_ids), orjson.loads(times)) for name, item_ids, times in found]
