"""Lists that were served, and each day's figures for each model version."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.data import aliases
from storage.db import paging
from storage.db.database import Row, upsert
from storage.evaluation import user_records
from storage.schema.evaluation_tables import live_days, served_lists
from storage.schema.tables import users
from storage.values import timestamps

NO_MODEL = 0  # the version of lists that were served before there was one
_MARGIN = 60 * timestamps.SECOND  # a deletion is dated before it commits, and perhaps by another machine's clock


class ServedList(NamedTuple):
    """The start of a list that a user was given, as (item id, predicted rating)."""

    user_id: str
    served_at: int
    version: int
    predictions: Sequence[tuple[str, float | None]]


def add(connection: sa.Connection, lists: Sequence[ServedList]) -> None:
    """Store the lists, except those of users who have been deleted since."""
    earliest = min(served.served_at for served in lists)
    deleted = user_records.deleted_users(connection, earliest - _MARGIN)
    # Whatever the clocks say, a user who is neither stored nor merged has been deleted.
    user_ids = {served.user_id for served in lists}
    stored = set(connection.scalars(sa.select(users.c.user_id).where(users.c.user_id.in_(user_ids))))
    known = (stored | aliases.targets(connection, user_ids - stored).keys()) - deleted
    rows = [_as_row(served) for served in lists if served.user_id in known]
    if rows:
        connection.execute(upsert(connection.dialect, served_lists).on_conflict_do_nothing(), rows)


def _as_row(served: ServedList) -> dict[str, Any]:
    day = served.served_at // timestamps.DAY
    user_hash = zlib.crc32(served.user_id.encode()) >> 1  # 31 bits fit a signed integer
    return {"day": day, "lot": user_hash, **served._asdict()}


def count(connection: sa.Connection, day: int, version: int, lists: int, fallbacks: int) -> None:
    """Add to the numbers of lists and of fallbacks that a version served on a day."""
    insert = upsert(connection.dialect, live_days)
    added = {name: live_days.c[name] + insert.excluded[name] for name in ("lists", "fallbacks")}
    row = {"day": day, "version": version, "lists": lists, "fallbacks": fallbacks, "settled": False}
    connection.execute(insert.on_conflict_do_update(index_elements=["day", "version"], set_=added), row)


def sample(connection: sa.Connection, day: int, most: int, start: int = 0, end: int = 2**62) -> list[ServedList]:
    """Return a day's lists that were served from `start` to `end`. Of more than `most`, all lists of some users."""
    query = (
        sa.select(served_lists.c.user_id, served_lists.c.served_at, served_lists.c.version, served_lists.c.predictions)
        .where(served_lists.c.day == day, served_lists.c.served_at.between(start, end))
        .order_by(*served_lists.primary_key)
        .limit(most)
    )
    return [ServedList(*row) for row in connection.execute(query)]


def page_of_user(connection: sa.Connection, user_id: str, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of the user's lists, newest first, and the number of all. Those of their aliases count too."""
    user_ids = [user_id, *aliases.of_user(connection, user_id)]
    theirs = sa.select(served_lists).where(served_lists.c.user_id.in_(user_ids))
    return paging.page(connection, theirs.order_by(served_lists.c.served_at.desc()), n, offset)


def any_counted(connection: sa.Connection) -> bool:
    """Return whether a model has ever served a list."""
    return connection.execute(sa.select(sa.exists().where(live_days.c.version != NO_MODEL))).scalar_one()


def unsettled_days(connection: sa.Connection) -> Collection[int]:
    """Return the days whose figures may still change."""
    return connection.scalars(sa.select(live_days.c.day).where(~live_days.c.settled).distinct()).all()


def save_day(connection: sa.Connection, day: int, reports: Mapping[int, Any], settled: bool) -> None:
    """Store a day's report for each version. A settled day is not computed again."""
    of_day = live_days.c.day == day
    # In the order of the key, as `count` is called, so that the two cannot deadlock.
    versions = sa.select(live_days.c.version).where(of_day).order_by(live_days.c.version)
    for version in connection.scalars(versions).all():
        update = live_days.update().where(of_day, live_days.c.version == version)
        connection.execute(update.values(report=reports.get(version), settled=settled))


def days(connection: sa.Connection, first: int) -> Sequence[Row]:
    """Return the figures of each day and version, from the day `first` on."""
    query = sa.select(live_days).where(live_days.c.day >= first)
    return connection.execute(query.order_by(*live_days.primary_key)).all()


def any_before(connection: sa.Connection, day: int) -> bool:
    """Return whether a list from before this day is stored."""
    return connection.execute(sa.select(sa.exists().where(served_lists.c.day < day))).scalar_one()


def drop_some_before(connection: sa.Connection, day: int, most: int) -> None:
    """Delete at most `most` of the lists from before this day."""
    old = sa.select(*served_lists.primary_key).where(served_lists.c.day < day).limit(most)
    connection.execute(served_lists.delete().where(sa.tuple_(*served_lists.primary_key).in_(old)))
