"""The job queue. A claim is a job's id and attempt, so a worker that was given up for dead can change nothing."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db import paging
from storage.db.database import Row, upsert
from storage.schema.tables import jobs, workers
from storage.values import timestamps

MAX_ATTEMPTS = 3
OPEN = ("queued", "running")


class Claim(NamedTuple):
    job_id: int
    attempt: int
    kind: str
    request: dict[str, Any]


def enqueue(connection: sa.Connection, kind: str, request: dict[str, Any]) -> int:
    """The new job's id, or that of an identical one that is waiting."""
    fingerprint = hashlib.sha256(orjson.dumps([kind, request], option=orjson.OPT_SORT_KEYS)).hexdigest()
    insert = upsert(connection.dialect, jobs).values(
        kind=kind,
        request=request,
        fingerprint=fingerprint,
        status="queued",
        progress=0,
        attempts=0,
        created_at=timestamps.now(),
    )
    insert = insert.on_conflict_do_update(
        index_elements=["fingerprint"], index_where=sa.text("status = 'queued'"), set_={"kind": kind}
    )
    return connection.execute(insert.returning(jobs.c.job_id)).scalar_one()


def _due(kind: str, silent_since: int) -> sa.ColumnElement[bool]:
    abandoned = sa.and_(jobs.c.status == "running", jobs.c.heartbeat_at < silent_since)
    return sa.and_(jobs.c.kind == kind, sa.or_(jobs.c.status == "queued", abandoned))


def any_due(connection: sa.Connection, kind: str, silent_since: int) -> bool:
    return connection.execute(sa.select(sa.exists().where(_due(kind, silent_since)))).scalar_one()


def claim(connection: sa.Connection, kind: str, silent_since: int) -> Claim | None:
    """Take the oldest job of this kind that waits or whose worker has gone silent."""
    now, due = timestamps.now(), _due(kind, silent_since)
    error = f"its process died {MAX_ATTEMPTS} times; the usual cause is too little memory"
    spent = jobs.update().where(due, jobs.c.attempts >= MAX_ATTEMPTS)
    connection.execute(spent.values(status="failed", error=error, finished_at=now))
    oldest = sa.select(jobs.c.job_id).where(due).order_by(jobs.c.job_id).limit(1).with_for_update(skip_locked=True)
    return None if (job_id := connection.scalar(oldest)) is None else take(connection, job_id)


def take(connection: sa.Connection, job_id: int) -> Claim:
    now, taken = timestamps.now(), jobs.update().where(jobs.c.job_id == job_id)
    taken = taken.values(status="running", attempts=jobs.c.attempts + 1, progress=0, started_at=now, heartbeat_at=now)
    return Claim(
        *connection.execute(taken.returning(jobs.c.job_id, jobs.c.attempts, jobs.c.kind, jobs.c.request)).one()
    )


def update(connection: sa.Connection, claim: Claim, **values: object) -> bool:
    """Change a running job. False if the claim has ended: the job is over, cancelled, or another worker's."""
    held = sa.and_(jobs.c.job_id == claim.job_id, jobs.c.attempts == claim.attempt, jobs.c.status == "running")
    return bool(connection.execute(jobs.update().where(held).values(values)).rowcount)


def cancel(connection: sa.Connection, job_id: int) -> None:
    unfinished = jobs.update().where(jobs.c.job_id == job_id, jobs.c.status.in_(OPEN))
    connection.execute(unfinished.values(status="cancelled", finished_at=timestamps.now()))


def get(connection: sa.Connection, job_id: int) -> Row:
    if (row := connection.execute(sa.select(jobs).where(jobs.c.job_id == job_id)).first()) is None:
        raise NotFoundError(f"no job {job_id}", "job_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    return paging.page(connection, sa.select(jobs).order_by(jobs.c.job_id.desc()), n, offset)


def any_open(connection: sa.Connection, kind: str) -> bool:
    return connection.execute(sa.select(sa.exists().where(jobs.c.kind == kind, jobs.c.status.in_(OPEN)))).scalar_one()


def last_finished(connection: sa.Connection, kind: str) -> Row | None:
    finished = sa.select(jobs).where(jobs.c.kind == kind, jobs.c.finished_at.is_not(None))
    return connection.execute(finished.order_by(jobs.c.finished_at.desc()).limit(1)).first()


def beat(connection: sa.Connection, worker: str) -> None:
    now = {"heartbeat_at": timestamps.now()}
    insert = upsert(connection.dialect, workers).values(name=worker, **now)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=now))


def last_beat(connection: sa.Connection) -> int | None:
    return connection.scalar(sa.select(sa.func.max(workers.c.heartbeat_at)))


def expire(connection: sa.Connection, before: int) -> None:
    connection.execute(jobs.delete().where(jobs.c.finished_at < before))
    connection.execute(workers.delete().where(workers.c.heartbeat_at < before))
