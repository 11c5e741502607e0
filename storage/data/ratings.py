"""Read ratings: one user's history, a page of it, or all of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
import sqlalchemy as sa

from storage.data import rating_writes
from storage.data.rating_writes import Rating
from storage.db import bulk, incoming, paging
from storage.db.database import Database, Row
from storage.schema.tables import Id, ratings, users

if TYPE_CHECKING:
    import polars as pl

# What models learn from a pair. A rating or like overrides the pair's events.
_TIME = sa.case((ratings.c.explicit, ratings.c.timestamp), else_=ratings.c.event_timestamp).label("time")
_EVENTS = sa.case((ratings.c.explicit, 0), else_=ratings.c.events).label("events")
_HISTORY_COLUMNS = (ratings.c.item_id, ratings.c.rating, _TIME, _EVENTS)

_USER_IDS = incoming.declare("user_ids", id=Id)


@cache
def _history_query(is_postgres: bool) -> sa.SelectBase:
    """Return a query for one row: a user's attributes, then a JSON array for each of the history's columns."""
    # SQLite's driver hands the interpreter to other threads at every row. A row for each rating makes the 99th
    # percentile of uncached lists 15% longer.
    gather = sa.func.json_agg if is_postgres else sa.func.json_group_array
    arrays = [sa.cast(gather(column), sa.Text) for column in _HISTORY_COLUMNS]
    user_id = sa.bindparam("user_id", "", sa.Text)
    attributes = sa.select(users.c.attributes).where(users.c.user_id == user_id).scalar_subquery()
    return sa.select(attributes, *arrays).where(ratings.c.user_id == user_id)


def history(db: Database, user_id: str) -> tuple[list[list[Any]], str]:
    """Return the user's item ids, ratings, times and events, a list of each, and their attributes as JSON."""
    (row,) = db.fetch(_history_query(db.is_postgres), user_id=user_id)
    attributes, *arrays = row
    columns = [orjson.loads(array or "[]") for array in arrays]
    return columns, attributes or "{}"


def histories(connection: sa.Connection, first: str, last: str) -> Sequence[Row]:
    """Return (user_id, item_id, rating, time, events) for the users whose ids are from `first` to `last`."""
    query = sa.select(ratings.c.user_id, *_HISTORY_COLUMNS).where(ratings.c.user_id.between(first, last))
    return connection.execute(query).all()


def as_history(rows: Sequence[Rating]) -> list[Sequence[Any]]:
    """Return the columns that `history` would give if these rows of one user were stored."""
    rows = sorted(rating_writes.newest(rows), key=lambda row: row.timestamp)
    pairs: dict[str, Rating] = {}
    for row in rows:
        if row.event:
            earlier_events = pairs[row.item_id].event if row.item_id in pairs else 0
            pairs[row.item_id] = row._replace(event=row.event | earlier_events)
    for row in rows:
        if not row.event:
            pairs[row.item_id] = row  # overrides the pair's events
    return [
        [pair.item_id for pair in pairs.values()],
        [pair.rating for pair in pairs.values()],
        [pair.timestamp for pair in pairs.values()],
        [pair.event for pair in pairs.values()],
    ]


def page(connection: sa.Connection, user_id: str, n: int | None, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of the user's rows, newest first, and the number of all of them."""
    theirs = sa.select(ratings).where(ratings.c.user_id == user_id)
    return paging.page(connection, theirs.order_by(_TIME.desc().nulls_last(), ratings.c.item_id), n, offset)


def signals(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Yield every pair as training sees it: user_id, then the columns of `history`."""
    return bulk.read(connection, sa.select(ratings.c.user_id, *_HISTORY_COLUMNS))


def frames(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Yield every pair as it is stored, in the order of users and items."""
    return bulk.read(connection, sa.select(ratings).order_by(*ratings.primary_key))


def count(connection: sa.Connection) -> int:
    """Return the number of stored pairs."""
    return connection.execute(sa.select(sa.func.count()).select_from(ratings)).scalar_one()


def exist(connection: sa.Connection) -> bool:
    """Return whether any pair is stored."""
    return connection.execute(sa.select(ratings.c.user_id).limit(1)).first() is not None


def extremes(connection: sa.Connection) -> tuple[float, float] | None:
    """Return the lowest and the highest stored rating, or None if there are only likes and events."""
    query = sa.select(sa.func.min(ratings.c.rating), sa.func.max(ratings.c.rating))
    low, high = connection.execute(query).one()
    return None if low is None else (low, high)


def totals_by_item(connection: sa.Connection, like: float) -> Sequence[Row]:
    """Return (item_id, likes, ratings, rating_sum) for each item. A pair without a rating counts as a like."""
    rating = ratings.c.rating
    is_like = sa.or_(rating.is_(None), rating >= like)
    query = sa.select(
        ratings.c.item_id,
        sa.func.count().filter(is_like).label("likes"),
        sa.func.count(rating).label("ratings"),
        sa.func.coalesce(sa.func.sum(rating), 0.0).label("rating_sum"),
    )
    return connection.execute(query.group_by(ratings.c.item_id)).all()


def since(connection: sa.Connection, user_ids: Iterable[str], moment: int) -> Sequence[Row]:
    """Return (user_id, item_id, rating, time) for these users' rows from this moment on."""
    wanted = incoming.batch(connection.dialect, _USER_IDS, [[user_id] for user_id in user_ids])
    is_wanted = ratings.c.user_id.in_(sa.select(wanted.source.c.id))
    query = sa.select(ratings.c.user_id, ratings.c.item_id, ratings.c.rating, _TIME).where(is_wanted, moment <= _TIME)
    return connection.execute(query, wanted.params).all()
