"""Decide when the job worker retrains by itself."""

from dataclasses import asdict
from typing import Any

from service.data import scale
from service.settings import Settings
from service.store import Store
from service.training import format_upgrade, trainer, versions
from storage.data import deletions, items, ratings, users
from storage.evaluation import ab_tests
from storage.operations import jobs, state
from storage.values import timestamps
from storage.versions import model_versions

_PAUSE_AFTER_FAILURE = 600 * timestamps.SECOND


def retrain_if_due(store: Store) -> str | None:
    """Queue a retrain if one is due, and return the reason."""
    if not store.settings.auto_retrain:
        return None
    with store.snapshot() as connection:
        if jobs.any_open(connection, "train") or _failed_just_now(connection):
            return None
        current = state.read(connection)
        reason = _reason(connection, current, store.settings)
    if reason is None:
        return None
    decision = {"replaces": current.active_version, "activations": current.activations, "reason": reason}
    request = trainer.plan(store) | decision
    with store.write() as connection:
        state.lock(connection)  # another worker may have come to the same conclusion
        if not jobs.any_open(connection, "train"):
            jobs.enqueue(connection, "train", request)
    return reason


def _failed_just_now(connection: Any) -> bool:
    """Whether the last training was an automatic one that failed, or was cancelled, a short while ago."""
    last = jobs.last_finished(connection, "train")
    if last is None or "replaces" not in last.request or last.status == "succeeded":
        return False
    return bool(timestamps.now() - last.finished_at < _PAUSE_AFTER_FAILURE)


def _reason(connection: Any, current: Any, settings: Settings) -> str | None:
    kept = model_versions.everything(connection)
    if not kept:
        return "there is data but no model" if any(ratings.contents(connection)) else None
    # Changes count from the newest version, active or not, or one that was refused would be trained over and over.
    newest = kept[0]
    active = next((row for row in kept if row.version == current.active_version), newest)
    age_seconds = (timestamps.now() - newest.created_at) / timestamps.SECOND
    pause_is_over = age_seconds >= settings.retrain_pause_seconds

    if versions.has_old_format(active):
        return format_upgrade.REASON
    if pause_is_over and versions.is_overdue(connection, active, settings):
        return "the active version holds a deleted user"
    if current.held or ab_tests.running_on_versions(connection):
        return None
    if newest.snapshot["scale"] != asdict(scale.of(current.scale)):
        return "the scale has changed"

    changes = _changes_since(connection, newest.snapshot)
    size = newest.snapshot.get("rows", newest.snapshot["ratings"])
    if changes > size or (pause_is_over and changes > settings.retrain_share * size):
        return f"{changes:,} changes since the last training"
    # A refusal is reconsidered even if nothing changes, or the active version could stay for good.
    is_behind = changes > 0 or versions.was_refused(newest, current)
    if is_behind and age_seconds > settings.retrain_hours * 3600:
        return "the model has aged"
    return None


def _changes_since(connection: Any, snapshot: dict[str, Any]) -> int:
    """Count the ratings, users, items and deletions that came after the snapshot."""
    of_users = abs(users.total_changes(connection) - snapshot["changes"])  # a deleted user takes their count along
    of_items = items.count_changed(connection, snapshot["catalogue_revision"])
    deleted = deletions.count_since(connection, snapshot["taken_at"])
    return of_users + of_items + deleted
