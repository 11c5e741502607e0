"""The tables of what users did: ratings, events and impressions, and what was deleted or merged."""

from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from storage.schema.tables import Id, metadata, required
from storage.values.events import RATING


class Origin(IntEnum):
    """Where a row's timestamp comes from."""

    GIVEN = 0  # from the application, or there is none
    STAMPED = 1  # from the server's clock
    MIGRATED = 2  # from schema 0001, which kept one time for all of a pair's events


def _details() -> list[sa.Column[Any]]:
    """Return the columns that any kind of row may have."""
    return [
        sa.Column("value", sa.Double),
        sa.Column("basket_id", sa.Text),
        sa.Column("list_id", Id),
        required("origin", sa.SmallInteger, server_default="0"),
    ]


def _log(name: str) -> sa.Table:
    """Return a table of events. Its key is a row's identity, in the order that makes a user's newest rows a range."""
    return sa.Table(
        name,
        metadata,
        sa.Column("user_id", Id, primary_key=True),
        sa.Column("timestamp", sa.BigInteger, primary_key=True),  # newest_wins.UNDATED where there is none
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("event", Id, primary_key=True),  # the name of a type, or "like"
        required("count", sa.BigInteger, server_default="1"),
        *_details(),
        sqlite_with_rowid=False,
    )


# The one rating of each pair of user and item.
ratings = sa.Table(
    "cascade_ratings",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("item_id", Id, primary_key=True),
    sa.Column("rating", sa.Double),
    sa.Column("timestamp", sa.BigInteger),
    *_details(),
    sqlite_with_rowid=False,
)

# Ratings that a newer one has replaced. Only monitoring and attribution read them, and they expire with served lists.
replaced_ratings = sa.Table(
    "cascade_replaced_ratings",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("timestamp", sa.BigInteger, primary_key=True, index=True),
    sa.Column("item_id", Id, primary_key=True),
    required("rating", sa.Double),
    *_details(),
    sqlite_with_rowid=False,
)


def column_of(table: sa.Table, name: str) -> sa.ColumnElement[Any]:
    """Return a field of a posted row from any table of rows, with a constant where the table has none."""
    if name in table.c:
        return table.c[name]
    constants: dict[str, Any] = {
        "event": sa.literal(RATING),
        "count": sa.literal(1),
        "rating": sa.cast(sa.null(), sa.Double),
    }
    return constants[name].label(name)


# Every like and every event.
events = _log("cascade_events")
# Written out, as SQLite uses a partial index only if it sees the same constant in the query.
IS_MIGRATED = events.c.origin == sa.literal_column(str(Origin.MIGRATED.value))
sa.Index(
    "cascade_events_migrated",
    events.c.origin,  # without it, SQLite prefers the table's key, and searches all of a user's log
    events.c.user_id,
    events.c.item_id,
    events.c.event,
    postgresql_where=IS_MIGRATED,
    sqlite_where=IS_MIGRATED,
)

# The events whose type had strength 0 when they came. They are kept apart, as they are many and they expire.
impressions = _log("cascade_impressions")
sa.Index("cascade_impressions_timestamp", impressions.c.timestamp)

# Attribution reads ranges of list ids. Rows without one pay nothing for that.
for _table in (ratings, replaced_ratings, events, impressions):
    _has_one = _table.c.list_id.is_not(None)
    sa.Index(f"{_table.name}_list_id", _table.c.list_id, postgresql_where=_has_one, sqlite_where=_has_one)

# For users with more events than a request reads: which items they have any event of each type for.
seen_items = sa.Table(
    "cascade_seen_items",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("item_id", Id, primary_key=True),
    sa.Column("event", Id, primary_key=True),
    required("timestamp", sa.BigInteger),  # of the newest such event
    required("position", sa.BigInteger, server_default="0"),  # the user's count of events when this last changed
    sa.Index("cascade_seen_items_position", "user_id", "position"),
    sqlite_with_rowid=False,
)

# Deleted users and withdrawals, so that rows which are sent again cannot undo them.
deletions = sa.Table(
    "cascade_deletions",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    sa.Column("item_id", Id, primary_key=True),  # empty where the whole user was deleted
    sa.Column("event", Id, primary_key=True),  # empty for every kind of row
    # Rows dated within these two times are skipped.
    sa.Column("covers_from", sa.BigInteger, primary_key=True),
    required("covers", sa.BigInteger),
    required("deleted_at", sa.BigInteger, index=True),
    sqlite_with_rowid=False,
)

# The ids of users who were merged into others.
aliases = sa.Table(
    "cascade_aliases",
    metadata,
    sa.Column("alias_id", Id, primary_key=True),
    required("user_id", Id, index=True),
    sqlite_with_rowid=False,
)
