"""When the worker retrains by itself."""

from dataclasses import asdict
from typing import Any

from service import scale, training
from service.settings import Settings
from service.store import Store
from service.versions import is_overdue
from storage import ab_tests, artifact_format, deletions, items, jobs, ratings, rules, state, users, versions

_PAUSE_AFTER_FAILURE = 600 * rules.SECOND


def retrain_if_due(store: Store) -> str | None:
    """Queue a retrain if one is due, and say why."""
    if not store.settings.auto_retrain:
        return None
    with store.snapshot() as connection:
        shared = state.read(connection)
        reason = None if _should_wait(connection) else _reason(connection, shared, store.settings)
    if reason:
        request = training.plan(store) | {"replaces": shared.active_version, "reason": reason}
        with store.write() as connection:
            state.lock(connection)  # another worker may have come to the same conclusion
            if not jobs.any_open(connection, "train"):
                jobs.enqueue(connection, "train", request)
    return reason


def _should_wait(connection: Any) -> bool:
    last = jobs.last_finished(connection, "train")
    failed = last and "replaces" in last.request and last.status != "succeeded"
    return jobs.any_open(connection, "train") or bool(
        failed and last and rules.now() - last.finished_at < _PAUSE_AFTER_FAILURE
    )


def _reason(connection: Any, shared: Any, settings: Settings) -> str | None:
    kept = versions.everything(connection)
    if not kept:
        return "there is data but no model" if ratings.exist(connection) else None
    # Changes count from the newest version, active or not, or one that was held back would be trained over and over.
    newest, now = kept[0], rules.now()
    active = next((row for row in kept if row.version == shared.active_version), newest)
    if active.format < artifact_format.FORMAT:
        return "the artifact format has changed"
    rested = now - newest.created_at >= settings.retrain_pause_seconds * rules.SECOND
    if rested and is_overdue(connection, active, settings):
        return "the active version holds a deleted user"
    if shared.held or ab_tests.running(connection):
        return None
    if newest.basis["scale"] != asdict(scale.of(shared.scale)):
        return "the scale has changed"
    changes, size = _changes(connection, newest.basis), newest.basis["ratings"]
    if changes > size or (rested and changes > settings.retrain_share * size):
        return f"{changes:,} changes since the last training"
    if changes and now - newest.created_at > settings.retrain_hours * 3600 * rules.SECOND:
        return "the model has aged"
    return None


def _changes(connection: Any, basis: dict[str, Any]) -> int:
    return (
        abs(users.total_changes(connection) - basis["changes"])  # a deleted user takes their count along
        + items.count_changed(connection, basis["catalogue_revision"])
        + deletions.count_since(connection, basis["taken_at"])
    )
