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

# An experiment outlives its job's row, which expires.
_STATUS_WITHOUT_JOB = sa.case((experiments.c.finished_at.is_(None), "unfinished"), else_="succeeded")
_LISTED = sa.select(
    experiments,
    sa.func.coalesce(jobs.c.status, _STATUS_WITHOUT_JOB).label("status"),
    sa.func.coalesce(jobs.c.progress, 1.0).label("progress"),
    jobs.c.stage,
    jobs.c.error,
).outerjoin(jobs, jobs.c.job_id == experiments.c.job_id)


def add(connection: sa.Connection, **values: object) -> int:
    """Store a new experiment, and return its id."""
    insert = experiments.insert().values(created_at=timestamps.now(), **values)
    return connection.execute(insert.returning(experiments.c.experiment_id)).scalar_one()


def update(connection: sa.Connection, experiment_id: int, **values: object) -> None:
    """Set columns of the experiment's row."""
    connection.execute(experiments.update().where(experiments.c.experiment_id == experiment_id).values(values))


def get(connection: sa.Connection, experiment_id: int) -> Row:
    """Return the experiment's row with its job's status and progress, or raise NotFoundError."""
    row = connection.execute(_LISTED.where(experiments.c.experiment_id == experiment_id)).first()
    if row is None:
        raise NotFoundError(f"no experiment {experiment_id}", "experiment_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of experiments, newest first, and the number of all experiments."""
    return paging.page(connection, _LISTED.order_by(experiments.c.experiment_id.desc()), n, offset)


def remove(connection: sa.Connection, experiment_id: int) -> None:
    """Delete the experiment with its results."""
    connection.execute(experiments.delete().where(experiments.c.experiment_id == experiment_id))


def add_schedule(connection: sa.Connection, **values: object) -> Row:
    """Store a new schedule, and return its row."""
    return connection.execute(schedules.insert().values(values).returning(schedules)).one()


def all_schedules(connection: sa.Connection) -> Sequence[Row]:
    """Return every schedule, oldest first."""
    return connection.execute(sa.select(schedules).order_by(schedules.c.schedule_id)).all()


def due_schedules(connection: sa.Connection, lock: bool = False) -> Sequence[Row]:
    """Return the schedules whose time has come. One waits for its last run to end, so that runs cannot pile up."""
    busy = sa.exists().where(
        experiments.c.schedule_id == schedules.c.schedule_id,
        experiments.c.job_id == jobs.c.job_id,
        jobs.c.status.in_(queue.OPEN),
    )
    due = sa.select(schedules).where(schedules.c.next_at <= timestamps.now(), ~busy)
    if lock:
        due = due.with_for_update(skip_locked=True, of=schedules)
    return connection.execute(due).all()


def get_schedule(connection: sa.Connection, schedule_id: int) -> Row:
    """Return the schedule's row, or raise NotFoundError."""
    row = connection.execute(sa.select(schedules).where(schedules.c.schedule_id == schedule_id)).first()
    if row is None:
        raise NotFoundError(f"no schedule {schedule_id}", "schedule_id")
    return row


def update_schedule(connection: sa.Connection, schedule_id: int, **values: object) -> None:
    """Set columns of the schedule's row."""
    connection.execute(schedules.update().where(schedules.c.schedule_id == schedule_id).values(values))


def open_run(connection: sa.Connection, schedule_id: int) -> Row | None:
    """Return the schedule's experiment that is queued or running, if it has one."""
    query = _LISTED.where(experiments.c.schedule_id == schedule_id, jobs.c.status.in_(queue.OPEN))
    return connection.execute(query).first()


def remove_schedule(connection: sa.Connection, schedule_id: int) -> None:
    """Delete the schedule, or raise NotFoundError."""
    result = connection.execute(schedules.delete().where(schedules.c.schedule_id == schedule_id))
    if result.rowcount == 0:
        raise NotFoundError(f"no schedule {schedule_id}", "schedule_id")
