"""Tell a retry from a repeat, for the likes and events that are posted without a timestamp.

The server stamps such a row, so sending it again would give it another identity. It counts as a retry, and is not
stored, if it equals its pair's last row and comes within a minute of it.
"""

from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from storage.data.rows import KIND_TABLES, IncomingRow, Kind
from storage.db import incoming, statements
from storage.schema.history_tables import Origin, column_of
from storage.values import timestamps

# Impressions have last rows of their own, so that being shown an item again does not turn a retry into a repeat.
KINDS = (Kind.EVENT, Kind.IMPRESSION)
_WINDOW = 60 * timestamps.SECOND


class _Content(NamedTuple):
    """All that a retry has in common with its first attempt."""

    user_id: str
    item_id: str
    event: str
    quantity: int
    value: float | None
    basket_id: str | None
    list_id: str | None


def without_retries(connection: sa.Connection, rows: Sequence[IncomingRow], now: int) -> list[IncomingRow]:
    """Return the rows that are no retries. Their users must be locked. `now` is when the first was stamped."""
    retries = set()
    for kind in KINDS:
        stamped = [row for row in rows if row.kind == kind and row.origin == Origin.STAMPED]
        if stamped:
            retries.update(_retries(connection, kind, stamped, now))
    return [row for row in rows if row not in retries]


def _retries(connection: sa.Connection, kind: Kind, rows: Sequence[IncomingRow], now: int) -> list[IncomingRow]:
    recent = _recent(connection, kind, rows, now)
    if recent and kind == Kind.EVENT:
        recent += _recent(connection, Kind.RATING, rows, now)  # a rating may have come in between
    last_rows = _last_rows(recent)
    return [row for row in rows if _content(row) in last_rows]


def _content(row: IncomingRow) -> _Content:
    return _Content(row.user_id, row.item_id, row.event, row.count, row.value, row.basket_id, row.list_id)


def _last_rows(recent: Collection[tuple[int, _Content]]) -> set[_Content]:
    """Return each pair's last rows. There are several if they came in one batch."""
    last_times: dict[tuple[str, str], int] = {}
    for time, content in recent:
        pair = (content.user_id, content.item_id)
        last_times[pair] = max(time, last_times.get(pair, time))
    return {content for time, content in recent if time == last_times[content.user_id, content.item_id]}


def _recent(connection: sa.Connection, kind: Kind, rows: Sequence[IncomingRow], now: int) -> list[tuple[int, _Content]]:
    """Return the time and the content of the stored rows of this kind, for the rows' users and items."""
    dialect = connection.dialect
    params = {
        "user_ids": incoming.listed(dialect, {row.user_id for row in rows}),
        "item_ids": incoming.listed(dialect, {row.item_id for row in rows}),
        "stamped_at": now,
    }
    found = statements.run(connection, _recent_query(dialect, kind), params)
    return [(time, _Content(*content)) for time, *content in found]


@cache
def _recent_query(dialect: sa.Dialect, kind: Kind) -> sa.ClauseElement:
    table = KIND_TABLES[kind]
    stored = table.c
    content = [column_of(table, name) for name in ("event", "count", "value", "basket_id", "list_id")]
    return sa.select(stored.timestamp, stored.user_id, stored.item_id, *content).where(is_recent(dialect, kind))


def is_recent(dialect: sa.Dialect, kind: Kind) -> sa.ColumnElement[bool]:
    """Return the condition that a stored row is within a minute of `stamped_at`, and of `user_ids` and `item_ids`."""
    stored = KIND_TABLES[kind].c
    now = sa.cast(sa.bindparam("stamped_at", 0), sa.BigInteger)
    return sa.and_(
        incoming.is_listed(dialect, stored.user_id, "user_ids"),
        stored.timestamp.between(now - _WINDOW, now + _WINDOW),  # another machine's clock may be ahead
        # An expression, or the key would be searched for every user with every item.
        incoming.is_listed(dialect, stored.item_id + "", "item_ids"),
    )
