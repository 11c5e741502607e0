"""Read rows as they were posted, and let impressions and replaced ratings expire."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

import sqlalchemy as sa

from storage.data import newest_wins
from storage.db import bulk, incoming, paging
from storage.db.database import Query, Row
from storage.schema.history_tables import column_of, events, impressions, ratings, replaced_ratings
from storage.values.events import LIKE

if TYPE_CHECKING:
    import polars as pl

_EXPIRING = (impressions, replaced_ratings)


def as_posted(table: sa.Table) -> Query:
    """Return a query of the table's rows with the fields of a posted row. A like has neither `rating` nor `event`."""
    event = sa.cast(sa.null(), sa.Text) if "rating" in table.c else sa.func.nullif(table.c.event, LIKE, type_=sa.Text)
    return sa.select(
        table.c.user_id,
        table.c.item_id,
        column_of(table, "rating"),
        newest_wins.dated(table.c.timestamp).label("timestamp"),
        event.label("event"),
        *(column_of(table, name) for name in ("count", "value", "basket_id", "list_id")),
    )


def page(connection: sa.Connection, user_id: str, n: int | None, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of the user's likes, events and impressions, newest first, and the number of all of them."""
    theirs = []
    total = 0
    for log in (events, impressions):
        of_user = as_posted(log).where(log.c.user_id == user_id)
        total += paging.count(connection, of_user)
        newest = of_user.order_by(*(column.desc() for column in log.primary_key))
        theirs.append(sa.select(newest.limit(None if n is None else n + offset).subquery()))
    rows = sa.union_all(*theirs).subquery()
    order = rows.c.timestamp.desc().nulls_last(), rows.c.item_id.desc(), sa.func.coalesce(rows.c.event, LIKE).desc()
    return connection.execute(sa.select(rows).order_by(*order).limit(n).offset(offset)).all(), total


def rating_details(connection: sa.Connection, user_id: str) -> Sequence[Row]:
    """Return the user's stored ratings as they were posted, also the overridden and the replaced ones."""
    theirs = [as_posted(table).where(table.c.user_id == user_id) for table in (ratings, replaced_ratings)]
    return connection.execute(sa.union_all(*theirs).order_by("item_id", "timestamp")).all()


def count_all(connection: sa.Connection) -> int:
    """Return the number of rows that `frames` yields."""
    return sum(paging.count(connection, sa.select(table)) for table in (ratings, events, impressions))


def frames(connection: sa.Connection) -> Iterator["pl.DataFrame"]:
    """Yield every row as it was posted: the ratings, then the likes and events, then the impressions."""
    for table in (ratings, events, impressions):
        yield from bulk.read(connection, as_posted(table).order_by(*table.primary_key))


def between(
    connection: sa.Connection, user_ids: Collection[str], item_ids: Collection[str], start: int, end: int
) -> Sequence[Row]:
    """Return these users' rows for these items within these times: ratings, also replaced ones, likes and events."""
    dialect = connection.dialect
    queries = [
        as_posted(table).where(
            incoming.is_listed(dialect, table.c.user_id, "user_ids"),
            table.c.timestamp.between(start, end),
            # An expression, or the key would be searched for every user with every item.
            incoming.is_listed(dialect, table.c.item_id + "", "item_ids"),
        )
        for table in (ratings, replaced_ratings, events)
    ]
    params = {"user_ids": incoming.listed(dialect, user_ids), "item_ids": incoming.listed(dialect, item_ids)}
    return [row for query in queries for row in connection.execute(query, params)]


def any_expired(connection: sa.Connection, moment: int) -> bool:
    """Return whether an impression or a replaced rating is older than this moment. An undated one is."""
    return any(connection.scalar(sa.select(sa.exists().where(table.c.timestamp < moment))) for table in _EXPIRING)


def drop_some_expired(connection: sa.Connection, moment: int, most: int) -> None:
    """Delete up to `most` of the impressions, and of the replaced ratings, that are older than this moment."""
    for table in _EXPIRING:
        old = sa.select(*table.primary_key).where(table.c.timestamp < moment).limit(most)
        connection.execute(table.delete().where(sa.tuple_(*table.primary_key).in_(old)))
