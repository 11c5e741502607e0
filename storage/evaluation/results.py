"""An experiment's results: a report for the data set and for each batch, and rows for each user."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.db import paging
from storage.db.database import Row, upsert
from storage.evaluation import user_records
from storage.schema.evaluation_tables import experiments, results, user_results
from storage.schema.tables import jobs

WHOLE = 0  # the batch that stands for the data set


class Key(NamedTuple):
    experiment_id: int
    variant: int
    batch: int

    def within(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(*(table.c[name] == value for name, value in self._asdict().items()))


def save(connection: sa.Connection, key: Key, report: Mapping[str, Any], kept_rows: int = 0) -> None:
    facts = {"report": report, "kept_rows": kept_rows}
    insert = upsert(connection.dialect, results).values(**key._asdict(), **facts)
    connection.execute(insert.on_conflict_do_update(index_elements=Key._fields, set_=facts))


def reports(connection: sa.Connection, experiment_ids: Collection[int], whole_only: bool = False) -> Sequence[Row]:
    query = sa.select(results).where(results.c.experiment_id.in_(experiment_ids)).order_by(*results.primary_key)
    return connection.execute(query.where(results.c.batch == WHOLE) if whole_only else query).all()


def clear(connection: sa.Connection, experiment_id: int) -> None:
    for table in user_results, results:
        connection.execute(table.delete().where(table.c.experiment_id == experiment_id))


def add_users(connection: sa.Connection, key: Key, rows: Sequence[Mapping[str, Any]], read_at: int) -> None:
    barred = user_records.barred(connection, read_at)
    if kept := [{**key._asdict(), **row} for row in rows if row["user_id"] not in barred]:
        connection.execute(upsert(connection.dialect, user_results).on_conflict_do_nothing(), kept)


def users_page(connection: sa.Connection, key: Key, n: int, offset: int) -> tuple[Sequence[Row], int]:
    theirs = sa.select(user_results).where(key.within(user_results))
    return paging.page(connection, theirs.order_by(user_results.c.user_id), n, offset)


def all_users(connection: sa.Connection, experiment_id: int, size: int = 1000) -> Iterator[Sequence[Row]]:
    """In pieces, so that memory stays bounded."""
    key = list(user_results.primary_key)
    rest = query = sa.select(user_results).where(key[0] == experiment_id).order_by(*key).limit(size)
    while rows := connection.execute(rest).all():
        yield rows
        rest = query.where(sa.tuple_(*key[1:]) > tuple(rows[-1][1 : len(key)]))


def with_users(connection: sa.Connection) -> Sequence[Row]:
    """The batches that still have their users' rows: the key first, and the newest experiment first."""
    running = sa.exists().where(jobs.c.job_id == experiments.c.job_id, jobs.c.status == "running").label("running")
    query = sa.select(*results.primary_key, results.c.kept_rows, experiments.c.created_at, running).join(experiments)
    order = results.c.experiment_id.desc(), results.c.variant, results.c.batch
    return connection.execute(query.where(results.c.kept_rows > 0).order_by(*order)).all()


def drop_users(connection: sa.Connection, key: Key) -> None:
    connection.execute(user_results.delete().where(key.within(user_results)))
    connection.execute(results.update().where(key.within(results)).values(kept_rows=0))
