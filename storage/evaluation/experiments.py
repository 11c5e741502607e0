"""Experiments, and the schedules that start them."""

from collections.abc import Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db import paging
from storage.db.database import Row
from storage.operations import jobs as queue
from storage.schema.evaluation_tables import experiments, schedules
from storage.schema.tables import jobs
from storage.values import timestamps

_WITHOUT_JOB = sa.case((experiments.c.finished_at.is_(None), "unfinished"), else_="succeeded")
_LISTED = sa.select(
    experiments,
    sa.func.coalesce(jobs.c.status, _WITHOUT_JOB).label("status"),
    sa.func.coalesce(jobs.c.progress, 1.0).label("progress"),
    jobs.c.stage,
    jobs.c.error,
).outerjoin(jobs, jobs.c.job_id == experiments.c.job_id)


def add(connection: sa.Connection, **facts: object) -> int:
    insert = experiments.insert().values(created_at=timestamps.now(), **facts)
    return connection.execute(insert.returning(experiments.c.experiment_id)).scalar_one()


def update(connection: sa.Connection, experiment_id: int, **values: object) -> None:
    connection.execute(experiments.update().where(experiments.c.experiment_id == experiment_id).values(values))


def get(connection: sa.Connection, experiment_id: int) -> Row:
    if (row := connection.execute(_LISTED.where(experiments.c.experiment_id == experiment_id)).first()) is None:
        raise NotFoundError(f"no experiment {experiment_id}", "experiment_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    return paging.page(connection, _LISTED.order_by(experiments.c.experiment_id.desc()), n, offset)


def remove(connection: sa.Connection, experiment_id: int) -> None:
    connection.execute(experiments.delete().where(experiments.c.experiment_id == experiment_id))


def add_schedule(connection: sa.Connection, **facts: object) -> Row:
    return connection.execute(schedules.insert().values(facts).returning(schedules)).one()


def all_schedules(connection: sa.Connection) -> Sequence[Row]:
    return connection.execute(sa.select(schedules).order_by(schedules.c.schedule_id)).all()


def due_schedules(connection: sa.Connection, lock: bool = False) -> Sequence[Row]:
    """A schedule waits for its last run, so that runs cannot pile up."""
    busy = sa.exists().where(
        experiments.c.schedule_id == schedules.c.schedule_id,
        experiments.c.job_id == jobs.c.job_id,
        jobs.c.status.in_(queue.OPEN),
    )
    due = sa.select(schedules).where(schedules.c.next_at <= timestamps.now(), ~busy)
    return connection.execute(due.with_for_update(skip_locked=True, of=schedules) if lock else due).all()


def postpone_schedule(connection: sa.Connection, schedule_id: int, next_at: int) -> None:
    connection.execute(schedules.update().where(schedules.c.schedule_id == schedule_id).values(next_at=next_at))


def remove_schedule(connection: sa.Connection, schedule_id: int) -> None:
    if not connection.execute(schedules.delete().where(schedules.c.schedule_id == schedule_id)).rowcount:
        raise NotFoundError(f"no schedule {schedule_id}", "schedule_id")
