"""When the worker retrains by itself."""

from dataclasses import asdict
from typing import Any

from service.data import scale
from service.settings import Settings
from service.store import Store
from service.training import trainer
from service.training.versions import is_overdue
from storage.data import deletions, items, ratings, users
from storage.evaluation import ab_tests
from storage.operations import jobs, state
from storage.values import timestamps
from storage.versions import artifact_format, model_versions

_PAUSE_AFTER_FAILURE = 600 * timestamps.SECOND


def retrain_if_due(store: Store) -> str | None:
    """Queue a retrain if one is due, and say why."""
    if not store.settings.auto_retrain:
        return None
    with store.snapshot() as connection:
        shared = state.read(connection)
        reason = None if _should_wait(connection) else _reason(connection, shared, store.settings)
    if reason:
        request = trainer.plan(store) | {"replaces": shared.active_version, "reason": reason}
        with store.write() as connection:
            state.lock(connection)  # another worker may have come to the same conclusion
            if not jobs.any_open(connection, "train"):
                jobs.enqueue(connection, "train", request)
    return reason


def _should_wait(connection: Any) -> bool:
    last = jobs.last_finished(connection, "train")
    failed = last and "replaces" in last.request and last.status != "succeeded"
    return jobs.any_open(connection, "train") or bool(
        failed and last and timestamps.now() - last.finished_at < _PAUSE_AFTER_FAILURE
    )


def _reason(connection: Any, shared: Any, settings: Settings) -> str | None:
    kept = model_versions.everything(connection)
    if not kept:
        return "there is data but no model" if ratings.exist(connection) else None
    # Changes count from the newest version, active or not, or one that was held back would be trained over and over.
    newest, now = kept[0], timestamps.now()
    active = next((row for row in kept if row.version == shared.active_version), newest)
    if active.format < artifact_format.FORMAT:
        return "the artifact format has changed"
    rested = now - newest.created_at >= settings.retrain_pause_seconds * timestamps.SECOND
    if rested and is_overdue(connection, active, settings):
        return "the active version holds a deleted user"
    if shared.held or ab_tests.running(connection):
        return None
    if newest.snapshot["scale"] != asdict(scale.of(shared.scale)):
        return "the scale has changed"
    changes, size = _changes(connection, newest.snapshot), newest.snapshot["ratings"]
    if changes > size or (rested and changes > settings.retrain_share * size):
        return f"{changes:,} changes since the last training"
    if changes and now - newest.created_at > settings.retrain_hours * 3600 * timestamps.SECOND:
        return "the model has aged"
    return None


def _changes(connection: Any, snapshot: dict[str, Any]) -> int:
    return (
        abs(users.total_changes(connection) - snapshot["changes"])  # a deleted user takes their count along
        + items.count_changed(connection, snapshot["catalogue_revision"])
        + deletions.count_since(connection, snapshot["taken_at"])
    )
