"""The state of the whole service, for monitoring."""

from typing import Any

from service.store import Store
from service.training import versions
from storage.data import items, ratings, users
from storage.db import paging
from storage.evaluation import served_lists
from storage.operations import jobs, state
from storage.values import timestamps
from storage.versions import model_versions


def summary(store: Store) -> dict[str, Any]:
    """Return the active version, whether the newest was refused, the last training job, and the last heartbeat."""
    with store.snapshot() as connection:
        current = state.read(connection)
        active = current.active_version
        kept = model_versions.everything(connection)
        return {
            "model": None if active is None else model_versions.get(connection, active),
            "refused": bool(kept) and versions.was_refused(kept[0], current),
            "last_training": jobs.last_finished(connection, "train"),
            "worker_heartbeat": jobs.last_beat(connection),
        }


def overview(store: Store) -> dict[str, Any]:
    """Return how much data there is, whether a model has served a list, and whether a job worker is at work."""
    with store.snapshot() as connection:
        last_heartbeat = jobs.last_beat(connection) or 0
        silent_seconds = (timestamps.now() - last_heartbeat) / timestamps.SECOND
        return {
            "ratings": ratings.count(connection),
            "users": paging.count(connection, users.LISTED),
            "items": paging.count(connection, items.LISTED),
            "items_have_attributes": bool(items.sample_attributes(connection, 1)),
            "has_served": served_lists.any_counted(connection),
            "worker_alive": silent_seconds < store.settings.job_timeout_seconds,
        }
