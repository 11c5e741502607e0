"""The impressions that bear on a user's lists: the newest ones from before this hour.

An impression takes effect from the next hour on, so that a list keeps its order while its pages are being shown.
"""

from collections.abc import Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from storage.data.rows import Kind
from storage.db.database import json_columns
from storage.schema.history_tables import impressions
from storage.schema.tables import users
from storage.values import timestamps

MAX_READ = 1000
_WINDOW = 14 * timestamps.DAY
_HOUR = timestamps.DAY // 24
_FROM = sa.bindparam("shown_from", 0, sa.BigInteger)
_BEFORE = sa.bindparam("shown_before", 0, sa.BigInteger)


class Impressions(NamedTuple):
    """A list for each column, in no order."""

    item_ids: Sequence[str] = ()
    times: Sequence[int] = ()
    counts: Sequence[int] = ()


def this_hour() -> int:
    """Return the time at which the current hour began."""
    return timestamps.now() // _HOUR * _HOUR


def params() -> dict[str, int]:
    """Return the parameters of this module's SQL, for the current hour."""
    hour = this_hour()
    return {_FROM.key: hour - _WINDOW, _BEFORE.key: hour}


def in_effect(dialect: sa.Dialect) -> sa.ScalarSelect[str]:
    """Return a column for a query of users, which `parse` reads."""
    stored = impressions.c
    theirs = sa.select(stored.item_id, stored.timestamp, stored["count"]).correlate(users)
    # As a range of the key. Given one for the time alone, PostgreSQL may search everyone's impressions by their time.
    key = sa.tuple_(stored.user_id, stored.timestamp)
    theirs = theirs.where(key >= sa.tuple_(users.c.user_id, _FROM), key < sa.tuple_(users.c.user_id, _BEFORE))
    newest = theirs.order_by(*(column.desc() for column in impressions.primary_key)).limit(MAX_READ)
    return json_columns(dialect, newest.subquery()).scalar_subquery()


def parse(columns: str) -> Impressions:
    """Return the impressions in a value of `in_effect`."""
    return Impressions(*(column or () for column in orjson.loads(columns)))


def changes_lists(rows: sa.FromClause) -> sa.ColumnElement[bool]:
    """Return the condition that an incoming row is a new impression that comes late, and so takes effect at once."""
    same = [impressions.c[name] == rows.c[name] for name in ("user_id", "timestamp", "item_id", "event", "count")]
    is_stored = sa.exists().where(*same).correlate(rows)
    is_in_effect = sa.and_(rows.c.timestamp >= _FROM, rows.c.timestamp < _BEFORE)
    return sa.and_(rows.c.kind == Kind.IMPRESSION.value, is_in_effect, ~is_stored)
