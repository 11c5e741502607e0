"""Plan an experiment and queue it. Cancel or delete one, or train its winner."""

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

KIND = "experiment"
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


def cancel(store: Store, experiment_id: int) -> str:
    """Stop an experiment unless it has ended, and return its status. The finished variants keep their results."""
    with store.write() as connection:
        job_id = experiments.get(connection, experiment_id).job_id
        jobs.cancel(connection, job_id)
        return experiments.get(connection, experiment_id).status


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
    """Return the training request for this variant, or by default for the best that has finished."""
    if experiment["generated"]:
        raise InvalidError("this study ran on generated ratings, so it says nothing of yours", "experiment_id")
    variant = variant or reports.best_variant(experiment["metric"], experiment["results"])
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
