"""Lists that were served, and each day's figures for each model version."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.db.database import Row, upsert
from storage.evaluation import user_records
from storage.schema.evaluation_tables import live_days, served_lists
from storage.values import timestamps

NO_MODEL = 0  # the version of lists that were served before there was one


class ServedList(NamedTuple):
    user_id: str
    served_at: int
    version: int
    predictions: Sequence[tuple[str, float | None]]


def add(connection: sa.Connection, lists: Sequence[ServedList]) -> None:
    barred = user_records.barred(connection, min(listed.served_at for listed in lists))
    rows = [
        {"day": listed.served_at // timestamps.DAY, "lot": zlib.crc32(listed.user_id.encode()) >> 1, **listed._asdict()}
        for listed in lists
        if listed.user_id not in barred
    ]
    if rows:
        connection.execute(upsert(connection.dialect, served_lists).on_conflict_do_nothing(), rows)


def count(connection: sa.Connection, day: int, version: int, lists: int, fallbacks: int) -> None:
    insert = upsert(connection.dialect, live_days)
    added = {name: live_days.c[name] + insert.excluded[name] for name in ("lists", "fallbacks")}
    row = {"day": day, "version": version, "lists": lists, "fallbacks": fallbacks, "settled": False}
    connection.execute(insert.on_conflict_do_update(index_elements=["day", "version"], set_=added), row)


def sample(connection: sa.Connection, day: int, most: int, start: int = 0, end: int = 2**62) -> list[ServedList]:
    """A day's lists. Where there are too many, all lists of some users."""
    query = sa.select(*(served_lists.c[name] for name in ServedList._fields))
    query = query.where(served_lists.c.day == day, served_lists.c.served_at.between(start, end))
    return list(map(ServedList._make, connection.execute(query.order_by(*served_lists.primary_key).limit(most))))


def unsettled_days(connection: sa.Connection) -> Collection[int]:
    return connection.scalars(sa.select(live_days.c.day).where(~live_days.c.settled).distinct()).all()


def save_day(connection: sa.Connection, day: int, reports: Mapping[int, Any], settled: bool) -> None:
    of_day = live_days.c.day == day
    # In the order of the key, as `count` is called, so that the two cannot deadlock.
    for version in connection.scalars(sa.select(live_days.c.version).where(of_day).order_by("version")).all():
        row = live_days.update().where(of_day, live_days.c.version == version)
        connection.execute(row.values(report=reports.get(version), settled=settled))


def days(connection: sa.Connection, first: int) -> Sequence[Row]:
    query = sa.select(live_days).where(live_days.c.day >= first)
    return connection.execute(query.order_by(*live_days.primary_key)).all()


def any_before(connection: sa.Connection, day: int) -> bool:
    return connection.execute(sa.select(sa.exists().where(served_lists.c.day < day))).scalar_one()


def drop_some_before(connection: sa.Connection, day: int, most: int) -> None:
    old = sa.select(*served_lists.primary_key).where(served_lists.c.day < day).limit(most)
    connection.execute(served_lists.delete().where(sa.tuple_(*served_lists.primary_key).in_(old)))
