"""Retrain the versions whose artifacts an earlier release wrote, in a format that this release cannot read.

An artifact is derived from the ratings, so it is not converted. Its method is trained again, with the same parameters
and seed, into a new version. The old version keeps its record.
"""

from typing import Any

from cascade_errors import MethodError
from service.jobs.progress import Progress
from service.store import Store
from service.training import versions
from storage.db.locks import file_lock
from storage.operations import state
from storage.versions import model_versions

REASON = "the artifact format has changed"


def is_due(store: Store) -> bool:
    """Whether the active version has an old format."""
    active = versions.active_row(store)
    return active is not None and versions.has_old_format(active)


def retrain_active(store: Store, progress: Progress) -> int | None:
    """Replace the active version if it has an old format. Returns the new version, or None if none was needed.

    Raises MethodError if its method cannot be trained on today's data.
    """
    from service.training import trainer  # slow to import, and every command asks `is_due`

    with file_lock(store.home / "retrain.lock"):  # commands that start together train once
        active = versions.active_row(store)
        if active is None or not versions.has_old_format(active):
            return None
        request = _same_training(active) | {"replaces": active.version, "reason": REASON}
        version = trainer.add_version(store, request, progress)
        if is_due(store):
            raise MethodError(versions.get(store, version)["note"])
        return version


def plan_activation(store: Store, version: int) -> dict[str, Any] | None:
    """Return the training request that stands in for activating this version, or None if it can simply be activated.

    The request counts as an activation from now on, so it overrules earlier trainings, whichever ends first.
    """
    with store.connect() as connection:
        row = model_versions.get(connection, version)
    if not versions.has_old_format(row):
        return None
    with store.write() as connection:
        activations = state.count_activation(connection)
        hold = versions.is_rollback(connection, version)
    return _same_training(row) | {"activations": activations, "hold": hold, "reason": REASON}


def _same_training(row: Any) -> dict[str, Any]:
    return {"method": row.method, "params": row.params, "seed": row.seed}
