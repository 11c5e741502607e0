"""What users did with one item. Rows are keyed by user, to keep writes fast, so these queries read whole tables."""

from collections.abc import Sequence

import sqlalchemy as sa

from storage.data.events import as_posted
from storage.db.database import Row
from storage.schema.history_tables import events, impressions, ratings


def _rows(item_id: str) -> sa.Subquery:
    of_item = [as_posted(table).where(table.c.item_id == item_id) for table in (ratings, events, impressions)]
    return sa.union_all(*of_item).subquery()


def totals(connection: sa.Connection, item_id: str) -> Sequence[Row]:
    """Return the `count`, `users`, `value`, mean `rating` and newest `timestamp` of each kind of row, most first.

    The kind is named as in a posted row: by `event`, or by having a `rating`, or by neither for a like.
    """
    rows = _rows(item_id).c
    count = sa.cast(sa.func.sum(rows["count"]), sa.BigInteger).label("count")
    query = sa.select(
        rows.event,
        count,
        sa.func.count(rows.user_id.distinct()).label("users"),
        sa.func.sum(rows.value).label("value"),
        sa.func.avg(rows.rating).label("rating"),
        sa.func.max(rows.timestamp).label("timestamp"),
    ).group_by(rows.event, rows.rating.is_(None))
    return connection.execute(query.order_by(count.desc(), rows.event)).all()


def newest(connection: sa.Connection, item_id: str, n: int) -> Sequence[Row]:
    """Return the item's newest rows, as they were posted."""
    rows = _rows(item_id)
    query = sa.select(rows).order_by(rows.c.timestamp.desc().nulls_last(), rows.c.user_id)
    return connection.execute(query.limit(n)).all()
