"""How many lists each placement served, and the rows that carry their ids."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from storage.db.database import Row, upsert
from storage.schema.evaluation_tables import placement_counts
from storage.schema.history_tables import events, impressions, ratings, replaced_ratings
from storage.values.events import RATING


class Cell(NamedTuple):
    """The lists that are counted together."""

    placement: str  # empty for the lists of an A/B test that name none
    day: int
    test_id: int  # 0 outside a test
    arm: int
    bucket: int  # of users


def add_counts(connection: sa.Connection, counts: Mapping[Cell, int]) -> None:
    """Add to the numbers of lists. All writers take the cells in one order, so that they cannot deadlock."""
    insert = upsert(connection.dialect, placement_counts)
    added = {"lists": placement_counts.c.lists + insert.excluded.lists}
    rows = [{**cell._asdict(), "lists": counts[cell]} for cell in sorted(counts)]
    connection.execute(insert.on_conflict_do_update(index_elements=placement_counts.primary_key, set_=added), rows)


def counts_of_placement(connection: sa.Connection, placement: str, first_day: int) -> dict[Cell, int]:
    """Return a placement's numbers of lists, from this day on."""
    return _counts(connection, placement_counts.c.placement == placement, first_day)


def counts_of_test(connection: sa.Connection, test_id: int, first_day: int) -> dict[Cell, int]:
    """Return the numbers of lists of an A/B test that began on this day."""
    return _counts(connection, placement_counts.c.test_id == test_id, first_day)


def _counts(connection: sa.Connection, wanted: sa.ColumnElement[bool], first_day: int) -> dict[Cell, int]:
    query = sa.select(placement_counts).where(wanted, placement_counts.c.day >= first_day)
    return {Cell(*cell): lists for *cell, lists in connection.execute(query)}


def forget_counts(connection: sa.Connection, first_kept_day: int) -> None:
    """Delete the counts from before this day."""
    connection.execute(placement_counts.delete().where(placement_counts.c.day < first_kept_day))


def rows_between(connection: sa.Connection, low: str, high: str) -> Iterable[Row]:
    """Return (list_id, user_id, event, count, value), summed up, for the list ids from `low` to before `high`."""
    return connection.execute(_rows_between(), {"low": low, "high": high})


@cache
def _rows_between() -> sa.CompoundSelect[*tuple[object, ...]]:
    def within(table: sa.Table, *columns: str) -> sa.Select[*tuple[object, ...]]:
        list_id = table.c.list_id
        rows = sa.select(list_id, table.c.user_id, *(table.c[name] for name in columns))
        return rows.where(list_id >= sa.bindparam("low"), list_id < sa.bindparam("high"))

    # A rating that is posted twice is stamped twice, and is one rating all the same.
    rated = sa.union(*(within(table, "item_id", "value") for table in (ratings, replaced_ratings))).subquery().c
    by_list = [rated.list_id, rated.user_id]
    sums = [sa.select(*by_list, sa.literal(RATING), sa.func.count(), sa.func.sum(rated.value)).group_by(*by_list)]
    for log in (events, impressions):
        count = sa.cast(sa.func.sum(log.c["count"]), sa.BigInteger)
        summed = within(log, "event").add_columns(count, sa.func.sum(log.c.value))
        sums.append(summed.group_by(log.c.list_id, log.c.user_id, log.c.event))
    return sa.union_all(*sums)
