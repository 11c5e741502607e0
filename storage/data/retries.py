"""Tell a retry from a repeat, for the likes and events that are posted without a timestamp.

The server stamps such a row, so sending it again would give it another identity. It counts as a retry, and is not
stored, if it equals its pair's last row and comes within a minute of it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from storage.data.rows import IncomingRow, Kind
from storage.db import statements
from storage.db.incoming import Incoming
from storage.schema.history_tables import Origin, events, impressions, ratings
from storage.values import timestamps
from storage.values.events import RATING

_WINDOW = 60 * timestamps.SECOND


def without_retries(connection: sa.Connection, rows: Sequence[IncomingRow], posted: Incoming) -> list[IncomingRow]:
    """Return the rows that are no retries. `posted` holds the same rows, and their users must be locked."""
    doubtful = [row for row in rows if _may_be_retry(row)]
    if not doubtful:
        return list(rows)
    now = doubtful[0].timestamp or 0
    with_impressions = any(row.kind == Kind.IMPRESSION for row in doubtful)
    # The window reaches ahead too, as another machine's clock may have stamped the first attempt.
    params = posted.params | {"earliest": now - _WINDOW, "latest": now + _WINDOW}
    recent = statements.run(connection, _recent_rows(posted.source, with_impressions), params)
    last_rows = _last_rows(recent)
    return [row for row in rows if not (_may_be_retry(row) and _content(row) in last_rows)]


def _may_be_retry(row: IncomingRow) -> bool:
    return row.origin == Origin.STAMPED and row.kind != Kind.RATING


def _content(row: IncomingRow) -> tuple[Any, ...]:
    return row.user_id, row.item_id, row.event, row.count, row.value, row.basket_id, row.list_id


def _last_rows(recent: Sequence[Any]) -> set[tuple[Any, ...]]:
    """Return the content of each pair's last rows. There are several if they came in one batch.

    Impressions have last rows of their own, so that being shown an item again does not turn a retry into a repeat.
    """
    last_times: dict[tuple[Any, ...], int] = {}
    last_rows = set()
    for time, is_impression, *content in sorted(recent, key=lambda row: row[0], reverse=True):
        user_id, item_id, *_ = content
        if last_times.setdefault((user_id, item_id, is_impression), time) == time:
            last_rows.add(tuple(content))
    return last_rows


@lru_cache(8)
def _recent_rows(rows: sa.FromClause, with_impressions: bool) -> sa.ClauseElement:
    """Return a query of the recent rows of the posted pairs: time, whether it is an impression, then `_content`."""
    earliest = sa.bindparam("earliest", 0, sa.BigInteger)
    latest = sa.bindparam("latest", 0, sa.BigInteger)
    queries = []
    for table in (ratings, events, impressions) if with_impressions else (ratings, events):
        event = sa.literal(RATING) if table is ratings else table.c.event
        details = [table.c[name] for name in ("count", "value", "basket_id", "list_id")]
        query = sa.select(table.c.timestamp, sa.literal(table is impressions), table.c.user_id, table.c.item_id, event)
        query = query.add_columns(*details).where(table.c.timestamp.between(earliest, latest))
        is_posted: sa.ColumnElement[bool]
        if table is ratings:
            is_posted = sa.tuple_(table.c.user_id, table.c.item_id).in_(sa.select(rows.c.user_id, rows.c.item_id))
        else:
            # Asked for by pair, the log would be searched once for each posted row, and not once for each user.
            is_posted = table.c.user_id.in_(sa.select(rows.c.user_id)) & table.c.item_id.in_(sa.select(rows.c.item_id))
        queries.append(query.where(is_posted))
    return sa.union_all(*queries)
