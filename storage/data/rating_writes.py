"""Merge ratings and events into the one row that stands for each pair."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import deletions, items, users
from storage.db.database import Database, upsert
from storage.db.incoming import Incoming, shape
from storage.db.statements import run
from storage.schema import tables
from storage.schema.tables import Id, ratings
from storage.values import timestamps
from storage.values.events import EVENTS

if TYPE_CHECKING:
    import polars as pl

INCOMING = shape("ratings", user_id=Id, item_id=Id, event=sa.SmallInteger, rating=sa.Double, timestamp=sa.BigInteger)
_UNDATED = timestamps.EARLIEST - 1  # older than any dated row


class Rating(NamedTuple):
    user_id: str
    item_id: str
    event: int  # a bit of EVENTS, or 0 for a rating or a like
    rating: float | None
    timestamp: int


def newest(rows: Iterable[Rating]) -> list[Rating]:
    """One row for each pair and event, as `merge` needs: the newest, then the last received."""
    return list({row[:3]: row for row in sorted(rows, key=lambda row: row.timestamp)}.values())


def newest_of_frame(rows: "pl.DataFrame") -> "pl.DataFrame":
    """The same for a file, in the order of the table's key, which is the fastest to insert."""
    import polars as pl

    # As enums the ids sort, and take room, as numbers.
    rows = rows.with_columns(pl.col(name).cast(pl.Enum(rows[name].unique().sort())) for name in ("user_id", "item_id"))
    user, item, event = (pl.col(name).to_physical().cast(pl.Int64) for name in ("user_id", "item_id", "event"))
    rows = rows.with_columns(key=(user * 2**28 + item) * 2 ** len(EVENTS) + event).sort("key", "timestamp", "line")
    return rows.filter(pl.col("key").ne_missing(pl.col("key").shift(-1))).select(INCOMING.c.keys())


def merge(connection: sa.Connection, incoming: Incoming, has_events: bool) -> int:
    """Store the rows, creating their users and items. Returns how many were skipped for a deletion."""
    steps = _steps(connection.dialect, incoming.source)
    survey = run(connection, steps.survey, incoming.params).fetchall()
    if unknown := [item_id for item_id, _ in survey if item_id is not None]:
        items.create(connection, unknown)
    params = incoming.params | {"new_revision": users.new_revision()}
    for step in steps.writes(has_events):
        run(connection, step, params)
    return sum(skipped for _, skipped in survey)


def merge_if_plain(db: Database, incoming: Incoming, has_events: bool) -> bool:
    """The same on PostgreSQL in two round trips, not five. Does nothing if an item is unknown or a row is skipped."""
    steps = _steps(db.engine.dialect, incoming.source)
    if db.fetch(steps.survey, **incoming.params) != [(None, 0)]:
        return False
    db.fetch(*steps.writes(has_events), **incoming.params, new_revision=users.new_revision())
    return True


def delete(connection: sa.Connection, user_id: str, item_id: str) -> None:
    users.touch(connection, user_id)
    if not deletions.remove_ratings(connection, user_id, item_id):
        raise NotFoundError(f"user {user_id!r} has not rated {item_id!r}", "item_id")


class _Steps(NamedTuple):
    survey: sa.ClauseElement  # a row for each unknown item, and one with the count of skipped rows
    users: sa.ClauseElement
    ratings: sa.ClauseElement
    events: sa.ClauseElement

    def writes(self, has_events: bool) -> list[sa.ClauseElement]:
        return [self.users, self.ratings, self.events] if has_events else [self.users, self.ratings]


@cache
def _steps(dialect: sa.Dialect, rows: sa.FromClause) -> _Steps:
    deleted = deletions.cover(dialect, rows.c.user_id, rows.c.item_id, rows.c.timestamp)
    named = sa.select(rows.c.item_id).where(~deleted).distinct().subquery()
    unknown = sa.select(named.c.item_id, sa.literal(0)).where(
        ~sa.exists().where(tables.items.c.item_id == named.c.item_id)
    )
    skipped = sa.select(sa.null(), sa.func.count()).select_from(rows).where(deleted)
    return _Steps(
        sa.union_all(unknown, skipped),
        _touch_users(dialect, rows, ~deleted),
        _merge_ratings(dialect, rows, ~deleted),
        _merge_events(dialect, rows, ~deleted),
    )


def _touch_users(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    revision = sa.bindparam("new_revision", 0, type_=sa.BigInteger)
    touched = sa.select(rows.c.user_id, sa.literal("{}"), revision, sa.func.count()).where(kept)
    touched = touched.group_by(rows.c.user_id).order_by(rows.c.user_id)
    insert = upsert(dialect, tables.users).from_select(list(tables.users.c), touched)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=["user_id"], set_={"revision": new.revision, "changes": tables.users.c.changes + new.changes}
    )


def _merge_ratings(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    explicit = sa.select(rows.c.user_id, rows.c.item_id, sa.true(), rows.c.rating, rows.c.timestamp)
    facts = ("explicit", "rating", "timestamp")
    insert = upsert(dialect, ratings).from_select(
        ["user_id", "item_id", *facts], explicit.where(kept, rows.c.event == 0)
    )
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=["user_id", "item_id"],
        set_={name: new[name] for name in facts},
        where=sa.and_(
            _time(new.timestamp) >= _time(ratings.c.timestamp),
            sa.or_(*(ratings.c[name].is_distinct_from(new[name]) for name in facts)),  # a sync rewrites nothing
        ),
    )


def _merge_events(dialect: sa.Dialect, rows: sa.FromClause, kept: sa.ColumnElement[bool]) -> sa.ClauseElement:
    events = sa.select(
        rows.c.user_id, rows.c.item_id, sa.false(), sa.func.sum(rows.c.event), sa.func.max(rows.c.timestamp)
    )
    events = events.where(kept, rows.c.event != 0).group_by(rows.c.user_id, rows.c.item_id)
    insert = upsert(dialect, ratings).from_select(
        ["user_id", "item_id", "explicit", "events", "event_timestamp"], events
    )
    new, old = insert.excluded.event_timestamp, ratings.c.event_timestamp
    return insert.on_conflict_do_update(
        index_elements=["user_id", "item_id"],
        set_={
            "events": ratings.c.events.bitwise_or(insert.excluded.events),
            "event_timestamp": sa.case((_time(new) > _time(old), new), else_=old),
        },
    )


def _time(column: Any) -> sa.ColumnElement[int]:
    return sa.func.coalesce(column, _UNDATED)
