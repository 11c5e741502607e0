"""The job queue, and the heartbeats of the workers that take jobs from it."""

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
OPEN = ("queued", "running")  # the statuses of a job that has not finished


class Claim(NamedTuple):
    """A worker's hold on a job. It names the attempt, so a worker that was given up for dead can change nothing.

    It also names the attempt's start, because a restore can bring back the same id and number for another attempt.
    """

    job_id: int
    attempt: int
    started_at: int
    kind: str
    request: dict[str, Any]


def enqueue(connection: sa.Connection, kind: str, request: dict[str, Any]) -> int:
    """Queue a job and return its id, or the id of an identical one that is already waiting."""
    content = orjson.dumps([kind, request], option=orjson.OPT_SORT_KEYS)
    insert = upsert(connection.dialect, jobs).values(
        kind=kind,
        request=request,
        fingerprint=hashlib.sha256(content).hexdigest(),
        status="queued",
        progress=0,
        attempts=0,
        created_at=timestamps.now(),
    )
    # The update changes nothing. DO NOTHING would not return the waiting job's id.
    insert = insert.on_conflict_do_update(
        index_elements=["fingerprint"], index_where=sa.text("status = 'queued'"), set_={"kind": kind}
    )
    return connection.execute(insert.returning(jobs.c.job_id)).scalar_one()


def _is_due(kind: str, silent_since: int) -> sa.ColumnElement[bool]:
    queued = jobs.c.status == "queued"
    abandoned = sa.and_(jobs.c.status == "running", jobs.c.heartbeat_at < silent_since)
    return sa.and_(jobs.c.kind == kind, sa.or_(queued, abandoned))


def any_due(connection: sa.Connection, kind: str, silent_since: int) -> bool:
    """Return whether a job of this kind is queued, or is running without a heartbeat since `silent_since`."""
    found = sa.exists().where(_is_due(kind, silent_since))
    return connection.execute(sa.select(found)).scalar_one()


def claim(connection: sa.Connection, kind: str, silent_since: int) -> Claim | None:
    """Take the oldest due job of this kind, if there is one. A job that has used up its attempts fails instead."""
    due = _is_due(kind, silent_since)

    exhausted = jobs.update().where(due, jobs.c.attempts >= MAX_ATTEMPTS)
    error = f"its process died {MAX_ATTEMPTS} times; the usual cause is too little memory"
    connection.execute(exhausted.values(status="failed", error=error, finished_at=timestamps.now()))

    oldest = sa.select(jobs.c.job_id).where(due).order_by(jobs.c.job_id).limit(1)
    job_id = connection.scalar(oldest.with_for_update(skip_locked=True))
    if job_id is None:
        return None
    return take(connection, job_id)


def take(connection: sa.Connection, job_id: int) -> Claim:
    """Start the job's next attempt, and return the claim on it."""
    now = timestamps.now()
    start = (
        jobs.update()
        .where(jobs.c.job_id == job_id)
        .values(status="running", attempts=jobs.c.attempts + 1, progress=0, started_at=now, heartbeat_at=now)
        .returning(jobs.c.attempts, jobs.c.kind, jobs.c.request)
    )
    job = connection.execute(start).one()
    return Claim(job_id, job.attempts, now, job.kind, job.request)


def update(connection: sa.Connection, claim: Claim, **values: object) -> bool:
    """Change a running job. Returns False if the claim has ended: the job is over, cancelled, or another worker's."""
    held = jobs.update().where(_is_attempt(claim), jobs.c.status == "running")
    result = connection.execute(held.values(values))
    return result.rowcount > 0


def has_succeeded(connection: sa.Connection, claim: Claim) -> bool:
    """Return whether the job succeeded under this claim."""
    found = sa.exists().where(_is_attempt(claim), jobs.c.status == "succeeded")
    return connection.execute(sa.select(found)).scalar_one()


def _is_attempt(claim: Claim) -> sa.ColumnElement[bool]:
    same_job = jobs.c.job_id == claim.job_id
    return sa.and_(same_job, jobs.c.attempts == claim.attempt, jobs.c.started_at == claim.started_at)


def release_all(connection: sa.Connection) -> None:
    """End every claim. Any worker may take the jobs up again at once, and the attempts do not count."""
    running = jobs.update().where(jobs.c.status == "running")
    connection.execute(running.values(started_at=None, heartbeat_at=0, attempts=jobs.c.attempts - 1))


def cancel(connection: sa.Connection, job_id: int) -> None:
    """Cancel the job, unless it has finished."""
    unfinished = jobs.update().where(jobs.c.job_id == job_id, jobs.c.status.in_(OPEN))
    connection.execute(unfinished.values(status="cancelled", finished_at=timestamps.now()))


def cancelled(connection: sa.Connection) -> set[tuple[int, int]]:
    """Return the id and the creation time of each cancelled job. The two together name a job in any store."""
    query = sa.select(jobs.c.job_id, jobs.c.created_at).where(jobs.c.status == "cancelled")
    return {(job.job_id, job.created_at) for job in connection.execute(query)}


def cancel_again(connection: sa.Connection, were_cancelled: set[tuple[int, int]]) -> None:
    """Cancel those of the jobs that `cancelled` returned which a restore has opened again."""
    query = sa.select(jobs.c.job_id, jobs.c.created_at).where(jobs.c.status.in_(OPEN))
    for job in connection.execute(query).all():
        if (job.job_id, job.created_at) in were_cancelled:
            cancel(connection, job.job_id)


def get(connection: sa.Connection, job_id: int) -> Row:
    """Return the job's row, or raise NotFoundError."""
    row = connection.execute(sa.select(jobs).where(jobs.c.job_id == job_id)).first()
    if row is None:
        raise NotFoundError(f"no job {job_id}", "job_id")
    return row


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of jobs, newest first, and the number of all jobs."""
    return paging.page(connection, sa.select(jobs).order_by(jobs.c.job_id.desc()), n, offset)


def any_open(connection: sa.Connection, kind: str) -> bool:
    """Return whether a job of this kind is queued or running."""
    found = sa.exists().where(jobs.c.kind == kind, jobs.c.status.in_(OPEN))
    return connection.execute(sa.select(found)).scalar_one()


def last_finished(connection: sa.Connection, kind: str) -> Row | None:
    """Return the job of this kind that ended last, whatever its outcome."""
    finished = sa.select(jobs).where(jobs.c.kind == kind, jobs.c.finished_at.is_not(None))
    return connection.execute(finished.order_by(jobs.c.finished_at.desc()).limit(1)).first()


def beat(connection: sa.Connection, worker: str) -> None:
    """Record that this worker is alive."""
    now = timestamps.now()
    insert = upsert(connection.dialect, workers).values(name=worker, heartbeat_at=now)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"heartbeat_at": now}))


def last_beat(connection: sa.Connection) -> int | None:
    """Return the time of the latest heartbeat of any worker."""
    return connection.scalar(sa.select(sa.func.max(workers.c.heartbeat_at)))


def expire(connection: sa.Connection, before: int) -> None:
    """Delete the jobs that finished, and the workers that fell silent, before this time."""
    connection.execute(jobs.delete().where(jobs.c.finished_at < before))
    connection.execute(workers.delete().where(workers.c.heartbeat_at < before))
