"""Merge ratings and events into the one row that stands for each pair of user and item."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import deletions, items, newest_wins, users
from storage.db import statements
from storage.db.database import Database, upsert
from storage.db.incoming import Incoming, declare
from storage.schema import tables
from storage.schema.tables import Id, ratings
from storage.values.events import EVENTS

if TYPE_CHECKING:
    import polars as pl

INCOMING = declare("ratings", user_id=Id, item_id=Id, event=sa.SmallInteger, rating=sa.Double, timestamp=sa.BigInteger)


class Rating(NamedTuple):
    """A posted rating, like or event, with the columns of `INCOMING`."""

    user_id: str
    item_id: str
    event: int  # a bit of EVENTS, or 0 for a rating or a like
    rating: float | None
    timestamp: int


def newest(rows: Sequence[Rating]) -> list[Rating]:
    """Return the winning row for each user, item and event, as `merge` needs them."""
    numbers: dict[tuple[str, str, int], int] = {}
    keys = [numbers.setdefault((row.user_id, row.item_id, row.event), len(numbers)) for row in rows]
    times = [row.timestamp for row in rows]
    return [rows[position] for position in newest_wins.winners(keys, times)]


def newest_of_frame(rows: "pl.DataFrame") -> "pl.DataFrame":
    """Do as `newest` for a file's rows. Returns them in the order of the table's key, the fastest to insert."""
    import polars as pl

    # As enums the ids sort, and take room, as numbers.
    user_ids = rows["user_id"].unique().sort()
    item_ids = rows["item_id"].unique().sort()
    rows = rows.select(INCOMING.c.keys()).cast({"user_id": pl.Enum(user_ids), "item_id": pl.Enum(item_ids)})

    user = pl.col("user_id").to_physical().cast(pl.Int64)
    pair = user * len(item_ids) + pl.col("item_id").to_physical()
    key = pair * 2 ** len(EVENTS) + pl.col("event")
    keys = rows.select(key).to_series().to_numpy()
    times = rows["timestamp"].fill_null(newest_wins.UNDATED).to_numpy()
    return rows[newest_wins.winners(keys, times)]


def merge(connection: sa.Connection, incoming: Incoming, has_events: bool) -> int:
    """Store the rows, creating their users and items. Returns how many were skipped because a deletion covers them."""
    steps = _steps(connection.dialect, incoming.source)
    unknown_items, skipped = _read_check(statements.run(connection, steps.check, incoming.params))
    if unknown_items:
        items.create(connection, unknown_items)
    params = incoming.params | {"new_revision": users.new_revision()}
    for step in steps.writes(has_events):
        statements.run(connection, step, params)
    return skipped


def merge_if_plain(db: Database, incoming: Incoming, has_events: bool) -> bool:
    """Do as `merge` on PostgreSQL if every item is known and no row is skipped. Returns whether it stored the rows."""
    # Two round trips in place of five are worth 14% more single ratings a second.
    steps = _steps(db.engine.dialect, incoming.source)
    unknown_items, skipped = _read_check(db.fetch(steps.check, **incoming.params))
    if unknown_items or skipped:
        return False
    db.fetch(*steps.writes(has_events), **incoming.params, new_revision=users.new_revision())
    return True


def delete(connection: sa.Connection, user_id: str, item_id: str) -> None:
    """Withdraw the pair's rating and events, or raise NotFoundError."""
    users.touch(connection, user_id)
    removed = deletions.remove_ratings(connection, user_id, item_id)
    if removed == 0:
        raise NotFoundError(f"user {user_id!r} has not rated {item_id!r}", "item_id")


class _Steps(NamedTuple):
    """The statements of a merge, in the order in which they run."""

    check: sa.ClauseElement
    users: sa.ClauseElement
    ratings: sa.ClauseElement
    events: sa.ClauseElement

    def writes(self, has_events: bool) -> list[sa.ClauseElement]:
        if has_events:
            return [self.users, self.ratings, self.events]
        return [self.users, self.ratings]


@cache
def _steps(dialect: sa.Dialect, rows: sa.FromClause) -> _Steps:
    deleted = deletions.covers_row(dialect, rows.c.user_id, rows.c.item_id, rows.c.timestamp)
    return _Steps(
        check=_check(rows, deleted),
        users=_touch_users(dialect, rows, ~deleted),
        ratings=_merge_ratings(dialect, rows, ~deleted),
        events=_merge_events(dialect, rows, ~deleted),
    )


def _check(rows: sa.FromClause, deleted: sa.ColumnElement[bool]) -> sa.ClauseElement:
    """Return a query with a row (item id, 0) for each unknown item, and one row (null, number of skipped rows)."""
    named = sa.select(rows.c.item_id).where(~deleted).distinct().subquery()
    is_known = sa.exists().where(tables.items.c.item_id == named.c.item_id)
    unknown = sa.select(named.c.item_id, sa.literal(0)).where(~is_known)
    skipped = sa.select(sa.null(), sa.func.count()).select_from(rows).where(deleted)
    return sa.union_all(unknown, skipped)


def _read_check(result: Sequence[Any]) -> tuple[list[str], int]:
    """Return the ids of the unknown items and the number of skipped rows, from the result of `_check`."""
    unknown_items = [item_id for item_id, _ in result if item_id is not None]
    skipped = sum(count for _, count in result)
    return unknown_items, skipped


def _touch_users(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    """Return the statement that creates or locks the rows' users, gives them a new revision and counts their rows."""
    revision = sa.bindparam("new_revision", 0, type_=sa.BigInteger)
    touched = (
        sa.select(rows.c.user_id, sa.literal("{}"), revision, sa.func.count())
        .where(kept)
        .group_by(rows.c.user_id)
        .order_by(rows.c.user_id)
    )
    insert = upsert(dialect, tables.users).from_select(["user_id", "attributes", "revision", "changes"], touched)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=["user_id"], set_={"revision": new.revision, "changes": tables.users.c.changes + new.changes}
    )


def _merge_ratings(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    """Return the statement that stores the ratings and likes."""
    columns = ("explicit", "rating", "timestamp")
    explicit = sa.select(rows.c.user_id, rows.c.item_id, sa.true(), rows.c.rating, rows.c.timestamp)
    explicit = explicit.where(kept, rows.c.event == 0)
    insert = upsert(dialect, ratings).from_select(["user_id", "item_id", *columns], explicit)
    new = insert.excluded
    wins = newest_wins.replaces(new.timestamp, ratings.c.timestamp)
    differs = sa.or_(*(ratings.c[name].is_distinct_from(new[name]) for name in columns))
    return insert.on_conflict_do_update(
        index_elements=["user_id", "item_id"],
        set_={name: new[name] for name in columns},
        where=sa.and_(wins, differs),  # importing a file again rewrites no row
    )


def _merge_events(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    """Return the statement that adds the events to their pairs, which keep the time of the newest."""
    bits = sa.func.sum(rows.c.event)  # a pair has each event once, so the sum is a bitwise OR
    events = (
        sa.select(rows.c.user_id, rows.c.item_id, sa.false(), bits, sa.func.max(rows.c.timestamp))
        .where(kept, rows.c.event != 0)
        .group_by(rows.c.user_id, rows.c.item_id)
    )
    columns = ["user_id", "item_id", "explicit", "events", "event_timestamp"]
    insert = upsert(dialect, ratings).from_select(columns, events)
    new = insert.excluded
    wins = newest_wins.replaces(new.event_timestamp, ratings.c.event_timestamp)
    return insert.on_conflict_do_update(
        index_elements=["user_id", "item_id"],
        set_={
            "events": ratings.c.events.bitwise_or(new.events),
            "event_timestamp": sa.case((wins, new.event_timestamp), else_=ratings.c.event_timestamp),
        },
    )
