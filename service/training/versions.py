"""List, activate and expire model versions."""

from typing import Any

from cascade_errors import InvalidError
from service.settings import Settings
from service.store import Store
from service.training import artifact
from storage.data import deletions
from storage.evaluation import ab_tests
from storage.operations import state
from storage.values import timestamps
from storage.versions import artifacts, model_versions
from storage.versions.artifact_format import ArtifactError


def _describe(row: Any, shared: Any) -> dict[str, Any]:
    active = row.version == shared.active_version
    return {
        **{
            name: getattr(row, name)
            for name in ("version", "method", "params", "seed", "created_at", "size", "checksum")
        },
        "active": active,
        "held": active and shared.held,
        "note": row.note,
        "data": {name: row.snapshot[name] for name in ("ratings", "users", "items")},
        "report": row.report,
    }


def get(store: Store, version: int) -> dict[str, Any]:
    with store.snapshot() as connection:
        return _describe(model_versions.get(connection, version), state.read(connection))


def listed(store: Store) -> list[dict[str, Any]]:
    """Newest first."""
    with store.snapshot() as connection:
        shared = state.read(connection)
        return [_describe(row, shared) for row in model_versions.everything(connection)]


def check_servable(store: Store, version: int) -> None:
    with store.connect() as connection:
        row = model_versions.get(connection, version)
    try:
        artifact.load(store, row)
    except ArtifactError as error:
        raise InvalidError(error.message, "version") from None


def activate(store: Store, version: int) -> dict[str, Any]:
    """Any version but the newest is a rollback, and holds against automatic retrains."""
    check_servable(store, version)
    with store.write() as connection:
        state.lock(connection)
        model_versions.get(connection, version)  # it may have expired meanwhile
        state.update(
            connection, active_version=version, held=version < model_versions.everything(connection)[0].version
        )
        ab_tests.end(connection)
    return get(store, version)


def is_overdue(connection: Any, version: Any, settings: Settings) -> bool:
    """Whether a version must go even if it is in use: it is old, and may hold a deleted user.

    Age counts from the reading of its data. Only a user's last deletion is on record, so that date can move.
    """
    taken_at = version.snapshot["taken_at"]
    return timestamps.now() - taken_at > settings.keep_days * timestamps.DAY and deletions.any_user_since(
        connection, taken_at
    )


def expire(store: Store) -> None:
    """Drop versions that are not in use: all but the newest few, and any that are old. An overdue challenger too."""
    with store.snapshot() as connection:
        due = _expired(store, connection, state.read(connection))
    if due:
        with store.write() as connection:
            due = _expired(store, connection, state.lock(connection))
            if (test := ab_tests.running(connection)) and test.challenger in due:
                ab_tests.end(connection)
            model_versions.remove(connection, due)
    with store.connect() as connection:
        artifacts.prune_cache(store, {row.checksum for row in model_versions.everything(connection)})


def _expired(store: Store, connection: Any, shared: Any) -> list[int]:
    oldest = timestamps.now() - store.settings.keep_days * timestamps.DAY
    in_use, test = [shared.active_version], ab_tests.running(connection)
    if test and not is_overdue(connection, model_versions.get(connection, test.challenger), store.settings):
        in_use.append(test.challenger)
    unused = [row for row in model_versions.everything(connection) if row.version not in in_use]
    return [
        row.version
        for place, row in enumerate(unused)
        if place >= store.settings.keep_versions or row.snapshot["taken_at"] < oldest
    ]
