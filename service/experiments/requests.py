"""Ask for an experiment, now or on a schedule, and act on one."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from cascade_errors import InvalidError
from evaluation.experiments import design
from evaluation.experiments.studies import STUDIES
from service.experiments import reports
from service.jobs import job_requests
from service.store import Store
from storage.evaluation import experiments, results
from storage.operations import jobs
from storage.values import timestamps

KIND = "experiment"
_HOUR = 3600 * timestamps.SECOND


def plan(name: str | None = None, study: str | None = None, **request: Any) -> dict[str, Any]:
    """A checked name and design. What is given overrides what the study sets."""
    if study is not None and study not in STUDIES:
        raise InvalidError(f"unknown study {study!r}; valid ones: {', '.join(STUDIES)}", "study")
    if name and not (len(name) <= 100 and name.isprintable()):
        raise InvalidError("must be one line of at most 100 characters", "name")
    given = {key: value for key, value in request.items() if value not in (None, [], ())}
    planned = design.plan(study=study, **(STUDIES[study].request if study else {}) | given)
    methods = list(dict.fromkeys(variant["method"] for variant in planned.variants))
    by_methods = ", ".join(methods[:4]) + f" and {len(methods) - 4} more" * (len(methods) > 4)
    return {"name": name or (f"The {study} study" if study else by_methods), "design": asdict(planned)}


def enqueue(connection: Any, planned: Mapping[str, Any]) -> dict[str, int]:
    experiment_id = experiments.add(connection, **planned)
    job_id = jobs.enqueue(connection, KIND, {"experiment_id": experiment_id})
    experiments.update(connection, experiment_id, job_id=job_id)
    return {"experiment_id": experiment_id, "job_id": job_id}


def start(store: Store, planned: Mapping[str, Any]) -> dict[str, int]:
    with store.write() as connection:
        return enqueue(connection, planned)


def cancel(store: Store, experiment_id: int) -> None:
    """The variants that have finished keep their results."""
    with store.write() as connection:
        jobs.cancel(connection, experiments.get(connection, experiment_id).job_id)


def delete(store: Store, experiment_id: int) -> None:
    cancel(store, experiment_id)
    with store.connect() as connection:
        batches = [row for row in results.with_users(connection) if row.experiment_id == experiment_id]
    for row in batches:  # one at a time, so that other writers get their turn
        with store.write() as connection:
            results.drop_users(connection, results.Key(*row[:3]))
    with store.write() as connection:
        experiments.remove(connection, experiment_id)


def training_plan(experiment: Mapping[str, Any], variant: int | None = None) -> dict[str, Any]:
    """The request that trains the winner, or this variant."""
    if experiment["generated"]:
        raise InvalidError("this study ran on generated ratings, so it says nothing of yours", "experiment_id")
    if (variant := variant or experiment["winner"]) is None:
        raise InvalidError(f"no method has a result for {experiment['metric']}, so there is no winner", "variant")
    chosen = reports.variant_of(experiment, variant)
    if chosen["error"]:
        raise InvalidError(f"{chosen['label']} failed, so it cannot be promoted: {chosen['error']}", "variant")
    return {"method": chosen["method"], "params": chosen["params"], "seed": experiment["seed"]}


def promote(store: Store, experiment_id: int, variant: int | None = None) -> int:
    """Queue a job that trains it on all the data and activates it."""
    return job_requests.retrain(store, **training_plan(reports.get(store, experiment_id), variant))


def schedule(
    store: Store, planned: Mapping[str, Any], start_at: int | None = None, every_hours: float | None = None
) -> dict[str, Any]:
    if start_at is None and every_hours is None:
        raise InvalidError("give start_at, every_hours or both", "every_hours")
    with store.write() as connection:
        next_at = timestamps.now() if start_at is None else start_at
        return experiments.add_schedule(connection, next_at=next_at, every_hours=every_hours, **planned)._asdict()


def schedules(store: Store) -> list[dict[str, Any]]:
    with store.connect() as connection:
        return [row._asdict() for row in experiments.all_schedules(connection)]


def unschedule(store: Store, schedule_id: int) -> None:
    with store.write() as connection:
        experiments.remove_schedule(connection, schedule_id)


def start_due(store: Store) -> None:
    """A schedule keeps its times of day. Runs that were missed are not made up."""
    with store.connect() as connection:
        if not experiments.due_schedules(connection):
            return
    with store.write() as connection:
        for row in experiments.due_schedules(connection, lock=True):
            enqueue(connection, {"name": row.name, "design": row.design, "schedule_id": row.schedule_id})
            if row.every_hours is None:
                experiments.remove_schedule(connection, row.schedule_id)
            else:
                period, now = round(row.every_hours * _HOUR), timestamps.now()
                experiments.postpone_schedule(connection, row.schedule_id, now + period - (now - row.next_at) % period)
