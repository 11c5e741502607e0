"""Read ratings: one user's history, a page of it, or all of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
import sqlalchemy as sa

from storage.data.rating_writes import Rating
from storage.db import bulk, incoming, paging
from storage.db.database import Database, Row
from storage.schema.tables import Id, ratings, users

if TYPE_CHECKING:
    import polars as pl

_TIME = sa.case((ratings.c.explicit, ratings.c.timestamp), else_=ratings.c.event_timestamp).label("time")
# An explicit rating overrides the pair's events.
_EVENTS = sa.case((ratings.c.explicit, 0), else_=ratings.c.events).label("events")
_SIGNAL = (ratings.c.item_id, ratings.c.rating, _TIME, _EVENTS)
_WANTED = incoming.shape("user_ids", id=Id)


@cache
def _history(is_postgres: bool) -> sa.SelectBase:
    """One row, with an array for each column: SQLite's driver hands the interpreter to other threads at every row."""
    gather = sa.func.json_agg if is_postgres else sa.func.json_group_array
    user_id = sa.bindparam("user_id", "", sa.Text)
    attributes = sa.select(users.c.attributes).where(users.c.user_id == user_id).scalar_subquery()
    return sa.select(attributes, *(sa.cast(gather(column), sa.Text) for column in _SIGNAL)).where(
        ratings.c.user_id == user_id
    )


def history(db: Database, user_id: str) -> tuple[list[list[Any]], str]:
    """The user's item ids, ratings, times and events, a list of each, and their attributes as JSON."""
    attributes, *columns = db.fetch(_history(db.is_postgres), user_id=user_id)[0]
    return [orjson.loads(column or "[]") for column in columns], attributes or "{}"


def histories(connection: sa.Connection, first: str, last: str) -> list[Any]:
    """(user id, item id, rating, time, events) for a range of users."""
    theirs = sa.select(ratings.c.user_id, *_SIGNAL).where(ratings.c.user_id.between(first, last))
    return connection.execute(theirs).cursor.fetchall()  # type: ignore[return-value]


def as_history(rows: Sequence[Rating]) -> list[Sequence[Any]]:
    """What `history` would give if these rows of one user were stored."""
    pairs: dict[str, tuple[str, float | None, int, int]] = {}
    for row in sorted(rows, key=lambda row: (not row.event, row.timestamp)):
        earlier = pairs[row.item_id][3] if row.event and row.item_id in pairs else 0
        pairs[row.item_id] = row.item_id, row.rating, row.timestamp, row.event | earlier
    return list(zip(*pairs.values(), strict=True))


def page(connection: sa.Connection, user_id: str, n: int | None, offset: int) -> tuple[Sequence[Row], int]:
    """Newest first."""
    theirs = sa.select(ratings).where(ratings.c.user_id == user_id)
    return paging.page(connection, theirs.order_by(_TIME.desc().nulls_last(), ratings.c.item_id), n, offset)


def signals(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Every pair as training sees it: user_id, then the columns of `history`."""
    return bulk.read(connection, sa.select(ratings.c.user_id, *_SIGNAL))


def frames(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Every pair as it is stored."""
    return bulk.read(connection, sa.select(ratings).order_by(*ratings.primary_key))


def count(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(ratings)).scalar_one()


def exist(connection: sa.Connection) -> bool:
    return connection.execute(sa.select(ratings.c.user_id).limit(1)).first() is not None


def extremes(connection: sa.Connection) -> tuple[float, float] | None:
    """The lowest and the highest stored rating."""
    low, high = connection.execute(sa.select(sa.func.min(ratings.c.rating), sa.func.max(ratings.c.rating))).one()
    return None if low is None else (low, high)


def totals_by_item(connection: sa.Connection, like: float) -> Sequence[Row]:
    """(item id, likes, ratings, sum of the ratings)."""
    rating = ratings.c.rating
    likes = sa.func.count().filter(sa.or_(rating.is_(None), rating >= like))
    totals = sa.select(ratings.c.item_id, likes, sa.func.count(rating), sa.func.coalesce(sa.func.sum(rating), 0.0))
    return connection.execute(totals.group_by(ratings.c.item_id)).all()


def since(connection: sa.Connection, user_ids: Iterable[str], moment: int) -> list[Any]:
    """These users' rows from this moment on, as (user id, item id, rating, time)."""
    theirs = incoming.batch(connection.dialect, _WANTED, [[user_id] for user_id in user_ids])
    recent = sa.select(ratings.c.user_id, ratings.c.item_id, ratings.c.rating, _TIME)
    recent = recent.where(ratings.c.user_id.in_(sa.select(theirs.source.c.id)), moment <= _TIME)
    return connection.execute(recent, theirs.params).cursor.fetchall()  # type: ignore[return-value]
