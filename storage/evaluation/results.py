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
    """Names one batch of one variant of an experiment."""

    experiment_id: int
    variant: int
    batch: int

    def within(self, table: sa.Table) -> sa.ColumnElement[bool]:
        """Return the condition that selects this batch's rows of the table."""
        return sa.and_(
            table.c.experiment_id == self.experiment_id, table.c.variant == self.variant, table.c.batch == self.batch
        )


def save(connection: sa.Connection, key: Key, report: Mapping[str, Any], kept_rows: int = 0) -> None:
    """Store the batch's report, in place of an earlier one."""
    values = {"report": report, "kept_rows": kept_rows}
    insert = upsert(connection.dialect, results).values(**key._asdict(), **values)
    connection.execute(insert.on_conflict_do_update(index_elements=Key._fields, set_=values))


def reports(connection: sa.Connection, experiment_ids: Collection[int], whole_only: bool = False) -> Sequence[Row]:
    """Return these experiments' reports in the order of their keys: for every batch, or only for the whole data set."""
    query = sa.select(results).where(results.c.experiment_id.in_(experiment_ids))
    if whole_only:
        query = query.where(results.c.batch == WHOLE)
    return connection.execute(query.order_by(*results.primary_key)).all()


def clear(connection: sa.Connection, experiment_id: int) -> None:
    """Delete all of the experiment's results."""
    for table in (user_results, results):
        connection.execute(table.delete().where(table.c.experiment_id == experiment_id))


def add_users(connection: sa.Connection, key: Key, rows: Sequence[Mapping[str, Any]], last_deletion: int) -> None:
    """Store the batch's per-user rows, except for users who were deleted after the last deletion that it saw."""
    deleted = user_records.deleted_users(connection, last_deletion)
    kept = [{**key._asdict(), **row} for row in rows if row["user_id"] not in deleted]
    if kept:
        connection.execute(upsert(connection.dialect, user_results).on_conflict_do_nothing(), kept)


def users_page(connection: sa.Connection, key: Key, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of the batch's per-user rows, and the number of all of them."""
    theirs = sa.select(user_results).where(key.within(user_results))
    return paging.page(connection, theirs.order_by(user_results.c.user_id), n, offset)


def all_users(connection: sa.Connection, experiment_id: int, size: int = 1000) -> Iterator[Sequence[Row]]:
    """Yield all of the experiment's per-user rows, `size` at a time, so that memory stays bounded."""
    position = sa.tuple_(user_results.c.variant, user_results.c.batch, user_results.c.user_id)
    query = sa.select(user_results).where(user_results.c.experiment_id == experiment_id)
    query = query.order_by(*user_results.primary_key).limit(size)
    rows = connection.execute(query).all()
    while rows:
        yield rows
        last = rows[-1]
        following = query.where(position > (last.variant, last.batch, last.user_id))
        rows = connection.execute(following).all()


def with_users(connection: sa.Connection) -> Sequence[Row]:
    """Return the batches that still have their per-user rows, the newest experiment first.

    A row has the three columns of a `Key`, then `kept_rows`, and its experiment's `created_at` and `running`.
    """
    running = sa.exists().where(jobs.c.job_id == experiments.c.job_id, jobs.c.status == "running")
    query = (
        sa.select(*results.primary_key, results.c.kept_rows, experiments.c.created_at, running.label("running"))
        .join(experiments)
        .where(results.c.kept_rows > 0)
        .order_by(results.c.experiment_id.desc(), results.c.variant, results.c.batch)
    )
    return connection.execute(query).all()


def drop_users(connection: sa.Connection, key: Key) -> None:
    """Delete the batch's per-user rows. Its report stays."""
    connection.execute(user_results.delete().where(key.within(user_results)))
    connection.execute(results.update().where(key.within(results)).values(kept_rows=0))
