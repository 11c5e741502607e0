"""Plan an experiment and queue it, now or on a schedule. Cancel or delete one, or train its winner."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from cascade_errors import InvalidError
from evaluation.experiments import design
from evaluation.experiments.studies import STUDIES
from service.experiments import reports, retention
from service.jobs import job_requests
from service.store import Store
from storage.evaluation import experiments, results
from storage.operations import jobs
from storage.values import timestamps

KIND = "experiment"
_HOUR = 3600 * timestamps.SECOND
_MAX_NAME_LENGTH = 100
_METHODS_IN_NAME = 4


def plan(name: str | None = None, study: str | None = None, **request: Any) -> dict[str, Any]:
    """Check a request, and return its `name` and `design`. What the request gives overrides what its study sets."""
    if study is not None and study not in STUDIES:
        raise InvalidError(f"unknown study {study!r}; valid ones: {', '.join(STUDIES)}", "study")
    if name and not (len(name) <= _MAX_NAME_LENGTH and name.isprintable()):
        raise InvalidError(f"must be one line of at most {_MAX_NAME_LENGTH} characters", "name")
    given = {key: value for key, value in request.items() if value not in (None, [], ())}
    from_study = STUDIES[study].request if study else {}
    planned = design.plan(study=study, **(from_study | given))
    return {"name": name or _default_name(planned), "design": asdict(planned)}


def _default_name(planned: design.Design) -> str:
    """Name an experiment after its study, or else after its first methods."""
    if planned.study:
        return f"The {planned.study} study"
    methods = list(dict.fromkeys(variant["method"] for variant in planned.variants))
    name = ", ".join(methods[:_METHODS_IN_NAME])
    if len(methods) > _METHODS_IN_NAME:
        name += f" and {len(methods) - _METHODS_IN_NAME} more"
    return name


def enqueue(connection: Any, planned: Mapping[str, Any]) -> dict[str, int]:
    """Store a planned experiment and queue its job, in the caller's transaction. Return the ids of both."""
    experiment_id = experiments.add(connection, **planned)
    job_id = jobs.enqueue(connection, KIND, {"experiment_id": experiment_id})
    experiments.update(connection, experiment_id, job_id=job_id)
    return {"experiment_id": experiment_id, "job_id": job_id}


def start(store: Store, planned: Mapping[str, Any]) -> dict[str, int]:
    """Queue a planned experiment for a job worker, and return its `experiment_id` and `job_id`."""
    with store.write() as connection:
        return enqueue(connection, planned)


def cancel(store: Store, experiment_id: int) -> None:
    """Stop an experiment's job. The variants that have finished keep their results."""
    with store.write() as connection:
        job_id = experiments.get(connection, experiment_id).job_id
        jobs.cancel(connection, job_id)


def delete(store: Store, experiment_id: int) -> None:
    """Cancel an experiment, and delete it with all its results."""
    cancel(store, experiment_id)
    with store.connect() as connection:
        batches = [row for row in results.with_users(connection) if row.experiment_id == experiment_id]
    for batch in batches:
        retention.drop_user_results(store, batch)
    with store.write() as connection:
        experiments.remove(connection, experiment_id)


def training_plan(experiment: Mapping[str, Any], variant: int | None = None) -> dict[str, Any]:
    """Return the training request for this variant, or by default for the winner."""
    if experiment["generated"]:
        raise InvalidError("this study ran on generated ratings, so it says nothing of yours", "experiment_id")
    variant = variant or experiment["winner"]
    if variant is None:
        raise InvalidError(f"no method has a result for {experiment['metric']}, so there is no winner", "variant")
    chosen = reports.variant_of(experiment, variant)
    if chosen["error"]:
        raise InvalidError(f"{chosen['label']} failed, so it cannot be promoted: {chosen['error']}", "variant")
    return {"method": chosen["method"], "params": chosen["params"], "seed": experiment["seed"]}


def promote(store: Store, experiment_id: int, variant: int | None = None) -> int:
    """Queue a job that trains this variant, or the winner, on all the data and activates it. Return the job's id."""
    experiment = reports.get(store, experiment_id)
    return job_requests.retrain(store, **training_plan(experiment, variant))


def schedule(
    store: Store, planned: Mapping[str, Any], start_at: int | None = None, every_hours: float | None = None
) -> dict[str, Any]:
    """Store a schedule for a planned experiment, and return it. Without `every_hours` it runs once."""
    if start_at is None and every_hours is None:
        raise InvalidError("give start_at, every_hours or both", "every_hours")
    next_at = timestamps.now() if start_at is None else start_at
    with store.write() as connection:
        row = experiments.add_schedule(connection, next_at=next_at, every_hours=every_hours, **planned)
    return row._asdict()


def schedules(store: Store) -> list[dict[str, Any]]:
    """Return all schedules."""
    with store.connect() as connection:
        return [row._asdict() for row in experiments.all_schedules(connection)]


def unschedule(store: Store, schedule_id: int) -> None:
    """End a schedule. The experiments that it started stay."""
    with store.write() as connection:
        experiments.remove_schedule(connection, schedule_id)


def start_due(store: Store) -> None:
    """Queue an experiment for each schedule that is due."""
    with store.connect() as connection:  # usually none is, and then no write lock is needed
        if not experiments.due_schedules(connection):
            return
    with store.write() as connection:
        for row in experiments.due_schedules(connection, lock=True):
            enqueue(connection, {"name": row.name, "design": row.design, "schedule_id": row.schedule_id})
            if row.every_hours is None:
                experiments.remove_schedule(connection, row.schedule_id)
            else:
                experiments.postpone_schedule(connection, row.schedule_id, _next_run(row.next_at, row.every_hours))


def _next_run(due_at: int, every_hours: float) -> int:
    """Return a schedule's first time after now. So it keeps its times of day, and missed runs are not made up."""
    period = round(every_hours * _HOUR)
    now = timestamps.now()
    since_last_due = (now - due_at) % period
    return now - since_last_due + period
