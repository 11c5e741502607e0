"""Ask for jobs, and follow them."""

from collections.abc import Mapping
from typing import Any

from service.store import Store
from service.training import trainer
from storage.operations import jobs


def retrain(
    store: Store, method: str | None = None, params: Mapping[str, Any] | None = None, seed: int | None = None
) -> int:
    request = trainer.plan(store, method, params, seed)
    with store.write() as connection:
        return jobs.enqueue(connection, "train", request)


def get(store: Store, job_id: int) -> dict[str, Any]:
    with store.connect() as connection:
        return jobs.get(connection, job_id)._asdict()


def page(store: Store, n: int, offset: int) -> dict[str, Any]:
    with store.snapshot() as connection:
        rows, total = jobs.page(connection, n, offset)
    return {"items": [row._asdict() for row in rows], "total": total}


def cancel(store: Store, job_id: int) -> dict[str, Any]:
    """A running job stops at its worker's next heartbeat. A finished one stays as it is."""
    with store.write() as connection:
        jobs.cancel(connection, job_id)
    return get(store, job_id)
