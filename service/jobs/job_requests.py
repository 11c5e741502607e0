"""Ask for jobs, and follow them."""

from collections.abc import Mapping
from typing import Any

from service.store import Store
from service.training import format_upgrade, trainer, versions
from storage.operations import jobs


def retrain(
    store: Store, method: str | None = None, params: Mapping[str, Any] | None = None, seed: int | None = None
) -> int:
    """Queue a training job, and return its id. An identical job that is waiting is returned in its place."""
    return _queue_training(store, trainer.plan(store, method, params, seed))


def activate(store: Store, version: int) -> dict[str, Any]:
    """Activate a version, and describe it. One from an earlier release is queued to train again, as `job_id`."""
    request = format_upgrade.plan_activation(store, version)
    if request is None:
        return versions.activate(store, version)
    job_id = _queue_training(store, request)
    return versions.get(store, version) | {"job_id": job_id}


def _queue_training(store: Store, request: dict[str, Any]) -> int:
    with store.write() as connection:
        return jobs.enqueue(connection, "train", request)


def get(store: Store, job_id: int) -> dict[str, Any]:
    """Describe one job."""
    with store.connect() as connection:
        return _describe(jobs.get(connection, job_id))


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    """Describe one page of the jobs, newest first."""
    with store.snapshot() as connection:
        rows, total = jobs.page(connection, n, offset)
    return {"items": [_describe(row) for row in rows], "total": total}


def _describe(job: Any) -> dict[str, Any]:
    """Return the job's row, less the count of activations that its request carries for the trainer."""
    request = {name: value for name, value in job.request.items() if name != "activations"}
    return {**job._asdict(), "request": request}


def cancel(store: Store, job_id: int) -> dict[str, Any]:
    """Cancel a job, and describe it. A running one stores nothing more; a finished one stays as it is."""
    with store.write() as connection:
        jobs.cancel(connection, job_id)
    return get(store, job_id)
