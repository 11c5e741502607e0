"""Read what models learn from: a user's ratings and newest events, for a request or for training."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
import sqlalchemy as sa

from storage.data import deletions, impressions, long_histories, newest_wins
from storage.data.impressions import Impressions
from storage.data.rows import IncomingRow, combine
from storage.db import bulk
from storage.db.database import Database, Query, json_columns
from storage.schema.history_tables import Origin, column_of, events, ratings
from storage.schema.tables import users

if TYPE_CHECKING:
    import polars as pl

BY_TIME = ""  # the basket of a row that was given a timestamp and no basket id


class StoredHistory(NamedTuple):
    """One user's rows, as a list for each column, in no order."""

    item_ids: Sequence[str] = ()
    events: Sequence[str] = ()  # the name of a type, "like" or "rating"
    ratings: Sequence[float | None] = ()
    times: Sequence[int | None] = ()
    counts: Sequence[int] = ()
    baskets: Sequence[str | None] = ()  # a basket id, BY_TIME, or None where nothing is known to have come with it
    attributes: str = "{}"  # the user's, as JSON
    progress: long_histories.Progress | None = None  # of a long history, whose older events are not among the rows
    impressions: Impressions = Impressions()


def of_user(db: Database, user_id: str) -> StoredHistory:
    """Return a user's history, which is empty for an unknown user."""
    found = db.fetch(_of_one_user(db.engine.dialect), user_id=user_id, **impressions.params())
    if not found:
        return StoredHistory()
    user_id, attributes, shown, columns = found[0]
    if columns is not None:
        return _parse(columns, attributes, shown)
    with db.connect() as connection:
        return _long_history(connection, user_id, attributes, shown)


def after(connection: sa.Connection, last_id: str, count: int) -> dict[str, StoredHistory]:
    """Return the histories of the next `count` users after this id, in the order of their ids."""
    query = _of_users(connection.dialect).where(users.c.user_id > last_id).order_by(users.c.user_id).limit(count)
    histories = {}
    for user_id, attributes, shown, columns in connection.execute(query, impressions.params()).all():
        if columns is None:
            histories[user_id] = _long_history(connection, user_id, attributes, shown)
        else:
            histories[user_id] = _parse(columns, attributes, shown)
    return histories


def of_rows(rows: Sequence[IncomingRow]) -> StoredHistory:
    """Return the history that `of_user` would, if these rows of one user were stored."""
    rows = combine(rows)
    return StoredHistory(
        item_ids=[row.item_id for row in rows],
        events=[row.event for row in rows],
        ratings=[row.rating for row in rows],
        times=[row.timestamp for row in rows],
        counts=[row.count for row in rows],
        baskets=[row.basket_id or (BY_TIME if row.origin == Origin.GIVEN else None) for row in rows],
    )


def frames(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Yield the rows of all histories: user_id, item_id, event, rating, time, count and basket.

    A frame leaves out `event` if it holds ratings, and `rating` if it holds events.
    """
    yield from bulk.read(connection, _for_training(_rating_rows(), ratings, without="event"))
    long_users = sa.select(users.c.user_id).where(long_histories.IS_LONG)
    of_short_histories = _event_rows(events).where(events.c.user_id.not_in(long_users))
    yield from bulk.read(connection, _for_training(of_short_histories, events, without="rating"))
    for user_id in long_histories.user_ids(connection):
        newest = long_histories.newest_events(user_id)
        yield from bulk.read(connection, _for_training(_event_rows(newest), newest, without="rating"))


def _for_training(query: Query, source: sa.FromClause, without: str) -> Query:
    columns = [column for column in query.selected_columns if column.name != without]
    return query.with_only_columns(source.c.user_id, *columns)


def _parse(columns: str, attributes: str, shown: str) -> StoredHistory:
    item_ids, names, values, times, counts, baskets = (column or () for column in orjson.loads(columns))
    return StoredHistory(item_ids, names, values, times, counts, baskets, attributes, None, impressions.parse(shown))


@cache
def _of_one_user(dialect: sa.Dialect) -> Query:
    return _of_users(dialect).where(users.c.user_id == sa.bindparam("user_id", "", sa.Text))


def _of_users(dialect: sa.Dialect) -> Query:
    """Return a query of each user's id, attributes, impressions and history. A long history is NULL."""
    their_ratings = _rating_rows().where(ratings.c.user_id == users.c.user_id).correlate(users)
    their_events = _event_rows(events).where(events.c.user_id == users.c.user_id).correlate(users)
    history = _as_json(dialect, their_ratings, their_events).scalar_subquery()
    shown = impressions.in_effect(dialect)
    return sa.select(users.c.user_id, users.c.attributes, shown, sa.case((~long_histories.IS_LONG, history)))


def _long_history(connection: sa.Connection, user_id: str, attributes: str, shown: str) -> StoredHistory:
    columns, *progress = connection.execute(_of_long_history(connection.dialect), {"user_id": user_id}).one()
    return _parse(columns, attributes, shown)._replace(progress=long_histories.Progress(user_id, *progress))


@cache
def _of_long_history(dialect: sa.Dialect) -> Query:
    """Return a query of one user's newest rows, their count of events, and the time of their last deletion."""
    user_id = sa.bindparam("user_id", type_=sa.Text)
    their_ratings = _rating_rows().where(ratings.c.user_id == user_id)
    their_events = _event_rows(long_histories.newest_events(user_id))
    history = _as_json(dialect, their_ratings, their_events).scalar_subquery()
    position = sa.select(users.c.events).where(users.c.user_id == user_id).scalar_subquery()
    return sa.select(history, sa.func.coalesce(position, 0), deletions.last_time(user_id))


def _as_json(dialect: sa.Dialect, *parts: Query) -> Query:
    """Return a query of one value: a JSON array that has an array for each column of these rows."""
    # SQLite's driver hands the interpreter to other threads at every row. A row for each rating makes the 99th
    # percentile of uncached lists 15% longer.
    return json_columns(dialect, sa.union_all(*parts).subquery())


def _rating_rows() -> Query:
    return sa.select(
        ratings.c.item_id,
        column_of(ratings, "event"),
        ratings.c.rating,
        ratings.c.timestamp.label("time"),
        column_of(ratings, "count"),
        _basket(ratings),
    )


def _event_rows(log: sa.FromClause) -> Query:
    return sa.select(
        log.c.item_id,
        log.c.event,
        sa.cast(sa.null(), sa.Double).label("rating"),
        newest_wins.dated(log.c.timestamp).label("time"),
        log.c["count"],
        _basket(log),
    )


def _basket(rows: sa.FromClause) -> sa.Label[Any]:
    by_time = sa.case((rows.c.origin == Origin.GIVEN.value, BY_TIME))
    return sa.func.coalesce(rows.c.basket_id, by_time, type_=sa.Text).label("basket")
