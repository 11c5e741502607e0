"""The SQL by which an incoming row meets the stored row of the same identity.

`new` and `old` are the columns of the two. The same conditions count a user's changes and guard the update, so a
row that is sent again changes nothing.
"""

from typing import Any

import sqlalchemy as sa

from storage.data import newest_wins
from storage.data.rows import Kind
from storage.db.database import upsert
from storage.schema.history_tables import IS_MIGRATED, Origin, events, ratings
from storage.values.events import LIKE, MAX_COUNT

Condition = sa.ColumnElement[bool]

_DETAILS = ("value", "basket_id", "list_id", "origin")
# A row that is sent again without these keeps the stored ones, so a nightly sync need not know them.
_OPTIONAL = ("value", "basket_id", "list_id")


def log_time(rows: sa.FromClause) -> sa.ColumnElement[int]:
    """Return the rows' timestamp as the key of an event log holds it."""
    return sa.func.coalesce(rows.c.timestamp, newest_wins.UNDATED)


def same_rating(rows: sa.FromClause) -> Condition:
    """Return the condition that joins incoming ratings with the stored ones."""
    return sa.and_(ratings.c.user_id == rows.c.user_id, ratings.c.item_id == rows.c.item_id)


def same_event(rows: sa.FromClause) -> Condition:
    """Return the condition that joins incoming events with the stored ones."""
    return sa.and_(
        events.c.user_id == rows.c.user_id,
        events.c.timestamp == log_time(rows),
        events.c.item_id == rows.c.item_id,
        events.c.event == rows.c.event,
    )


def tied_rating(rows: sa.FromClause) -> Condition:
    """Return the condition that joins incoming likes with the stored ratings of the very same time."""
    return sa.and_(same_rating(rows), rows.c.event == LIKE, log_time(ratings) == log_time(rows))


def changes_rating(new: Any, old: Any) -> Condition:
    """Return the condition that a rating replaces the stored one, and differs from it."""
    differs = sa.or_(new.rating != old.rating, new.timestamp.is_distinct_from(old.timestamp), _details_differ(new, old))
    return sa.and_(newest_wins.replaces(new.timestamp, old.timestamp), differs)


def changes_event(new: Any, old: Any, lower_undated: bool) -> Condition:
    """Return the condition that an event changes the stored one.

    An undated count stands for all times, so a lower one is more likely a part of the data than a correction.
    """
    differs = sa.or_(new["count"] != old["count"], _details_differ(new, old))
    if lower_undated:
        return differs
    may_replace = sa.or_(old.timestamp != newest_wins.UNDATED, new["count"] >= old["count"])
    return sa.and_(may_replace, differs)


def _details_differ(new: Any, old: Any) -> Condition:
    given_and_other = [sa.and_(new[name].is_not(None), new[name].is_distinct_from(old[name])) for name in _OPTIONAL]
    return sa.or_(*given_and_other)


def store_ratings(dialect: sa.Dialect, rows: sa.FromClause, kept: Condition) -> sa.ClauseElement:
    """Return the statement that stores the ratings among the rows."""
    insert = insert_ratings(dialect, rows, kept)
    new = insert.excluded
    old = ratings.c
    is_newer = new.timestamp.is_distinct_from(old.timestamp)
    updated: dict[str, Any] = {name: new[name] for name in ("rating", "timestamp", "origin")}
    for name in _OPTIONAL:
        updated[name] = sa.case((is_newer, new[name]), else_=sa.func.coalesce(new[name], old[name]))
    return insert.on_conflict_do_update(
        index_elements=ratings.primary_key, set_=updated, where=changes_rating(new, old)
    )


def insert_ratings(dialect: sa.Dialect, rows: sa.FromClause, kept: Condition) -> Any:
    """Return the statement that inserts the ratings among the rows."""
    names = ["user_id", "item_id", "rating", "timestamp", *_DETAILS]
    wanted = sa.select(*(rows.c[name] for name in names)).where(rows.c.kind == Kind.RATING.value, kept)
    return upsert(dialect, ratings).from_select(names, wanted)


def store_events(
    dialect: sa.Dialect, log: sa.Table, rows: sa.FromClause, wanted: Condition, lower_undated: bool
) -> sa.ClauseElement:
    """Return the statement that stores the wanted rows in an event log, in place of equal ones."""
    insert = insert_events(dialect, log, rows, wanted)
    new = insert.excluded
    updated = {name: sa.func.coalesce(new[name], log.c[name]) for name in ("count", *_OPTIONAL)}
    changes = changes_event(new, log.c, lower_undated)
    return insert.on_conflict_do_update(index_elements=log.primary_key, set_=updated, where=changes)


def add_events(dialect: sa.Dialect, log: sa.Table, rows: sa.FromClause, wanted: Condition) -> sa.ClauseElement:
    """Return the statement that adds the wanted rows to equal ones, as if both had come in one file."""
    insert = insert_events(dialect, log, rows, wanted)
    new = insert.excluded
    old = log.c
    count = old["count"] + new["count"]
    updated = {
        "count": sa.case((count > MAX_COUNT, MAX_COUNT), else_=count),
        "value": sa.func.coalesce(old.value + new.value, old.value, new.value),
        "basket_id": sa.func.coalesce(old.basket_id, new.basket_id),
        "list_id": sa.func.coalesce(old.list_id, new.list_id),
    }
    return insert.on_conflict_do_update(index_elements=log.primary_key, set_=updated)


def insert_events(dialect: sa.Dialect, log: sa.Table, rows: sa.FromClause, wanted: Condition) -> Any:
    """Return the statement that inserts the wanted rows in an event log."""
    names = ["user_id", "item_id", "event", "count", *_DETAILS]
    selected = sa.select(log_time(rows), *(rows.c[name] for name in names)).where(wanted)
    return upsert(dialect, log).from_select(["timestamp", *names], selected)


def is_logged(rows: sa.FromClause) -> Condition:
    """Return the condition that an incoming row stands among the events already."""
    return sa.exists().where(same_event(rows)).correlate(rows)


def drop_tied_ratings(rows: sa.FromClause, wanted: Condition) -> sa.ClauseElement:
    """Return the statement that deletes the ratings which the wanted likes tie with, as the last received wins."""
    tied = sa.select(*ratings.primary_key).select_from(rows.join(ratings, tied_rating(rows)))
    return ratings.delete().where(sa.tuple_(*ratings.primary_key).in_(tied.where(wanted).correlate(None)))


def drop_migrated(rows: sa.FromClause, wanted: Condition) -> sa.ClauseElement:
    """Return the statement that deletes the migrated events which the wanted rows send again.

    A migrated event has the time of its pair's newest event, and not its own. So any row of its type may be the same
    event, unless it is dated later.
    """
    old = events.c
    same_type = sa.and_(old.user_id == rows.c.user_id, old.item_id == rows.c.item_id, old.event == rows.c.event)
    may_be_undated = sa.and_(old.timestamp == newest_wins.UNDATED, rows.c.origin == Origin.GIVEN.value)
    not_later = sa.or_(log_time(rows) <= old.timestamp, may_be_undated)
    resent = sa.select(*events.primary_key).select_from(rows.join(events, same_type))
    resent = resent.where(IS_MIGRATED, not_later, wanted).correlate(None)
    return events.delete().where(sa.tuple_(*events.primary_key).in_(resent))
