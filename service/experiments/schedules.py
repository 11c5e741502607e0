"""Experiments that start later, once or at intervals."""

from collections.abc import Mapping
from typing import Any

from cascade_errors import InvalidError
from service.experiments import requests
from service.store import Store
from storage.evaluation import experiments
from storage.operations import jobs, state
from storage.values import timestamps

_MINUTE = 60 * timestamps.SECOND
_HOUR = 60 * _MINUTE


def add(
    store: Store, planned: Mapping[str, Any], start_at: int | None = None, every_hours: float | None = None
) -> dict[str, Any]:
    """Store a schedule for a planned experiment, and return it. Without `every_hours` it runs once.

    If the same one is stored already, that is returned in its place, with `is_new` false.
    """
    wanted = {**planned, **_timing(start_at, every_hours)}
    with store.write() as connection:
        state.lock(connection)  # the same request may be arriving twice
        for row in experiments.all_schedules(connection):
            if _is_same(row, wanted, starts_now=start_at is None):
                return row._asdict() | {"is_new": False}
        return experiments.add_schedule(connection, **wanted)._asdict() | {"is_new": True}


def _timing(start_at: int | None, every_hours: float | None) -> dict[str, Any]:
    if start_at is None and every_hours is None:
        raise InvalidError("give start_at, every_hours or both", "every_hours")
    return {"next_at": timestamps.now() if start_at is None else start_at, "every_hours": every_hours}


def _is_same(row: Any, wanted: Mapping[str, Any], starts_now: bool) -> bool:
    if any(getattr(row, name) != wanted[name] for name in ("name", "design", "every_hours")):
        return False
    gap: int = wanted["next_at"] - row.next_at
    if starts_now:  # the stored one may have had its first run since, which moved it on by a period
        return gap % _period(row.every_hours) < _MINUTE
    return gap == 0


def replace(
    store: Store,
    schedule_id: int,
    planned: Mapping[str, Any],
    start_at: int | None = None,
    every_hours: float | None = None,
) -> dict[str, Any]:
    """Give a schedule another experiment and other times, and return it."""
    with store.write() as connection:
        experiments.update_schedule(connection, schedule_id, **planned, **_timing(start_at, every_hours))
        return experiments.get_schedule(connection, schedule_id)._asdict()


def get(store: Store, schedule_id: int) -> dict[str, Any]:
    """Return a schedule, or raise NotFoundError."""
    with store.connect() as connection:
        return experiments.get_schedule(connection, schedule_id)._asdict()


def listed(store: Store) -> list[dict[str, Any]]:
    """Return all schedules."""
    with store.connect() as connection:
        return [row._asdict() for row in experiments.all_schedules(connection)]


def remove(store: Store, schedule_id: int) -> dict[str, Any] | None:
    """End a schedule, and cancel its run if that is still queued. The experiments that it started stay.

    Returns the `experiment_id` and the new `status` of its run that was queued or running, if there was one.
    """
    with store.write() as connection:
        experiments.remove_schedule(connection, schedule_id)
        run = experiments.open_run(connection, schedule_id)
        if run is None:
            return None
        if run.status == "queued":
            jobs.cancel(connection, run.job_id)
        return {"experiment_id": run.experiment_id, "status": experiments.get(connection, run.experiment_id).status}


def start_due(store: Store) -> None:
    """Queue an experiment for each schedule that is due."""
    with store.connect() as connection:  # usually none is, and then no write lock is needed
        if not experiments.due_schedules(connection):
            return
    with store.write() as connection:
        for row in experiments.due_schedules(connection, lock=True):
            requests.enqueue(connection, {"name": row.name, "design": row.design, "schedule_id": row.schedule_id})
            if row.every_hours is None:
                experiments.remove_schedule(connection, row.schedule_id)
            else:
                next_at = _next_run(row.next_at, row.every_hours)
                experiments.update_schedule(connection, row.schedule_id, next_at=next_at)


def _next_run(due_at: int, every_hours: float) -> int:
    """Return a schedule's first time after now. So it keeps its times of day, and missed runs are not made up."""
    period = _period(every_hours)
    now = timestamps.now()
    since_last_due = (now - due_at) % period
    return now - since_last_due + period


def _period(every_hours: float) -> int:
    return round(every_hours * _HOUR)
