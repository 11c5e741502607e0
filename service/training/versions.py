"""List, activate and expire model versions."""

from typing import Any

from cascade_errors import InvalidError
from service.settings import Settings
from service.store import Store
from storage.data import deletions
from storage.evaluation import ab_tests
from storage.operations import state
from storage.values import timestamps
from storage.versions import artifacts, model_versions
from storage.versions.artifact_format import FORMAT, ArtifactError


def get(store: Store, version: int) -> dict[str, Any]:
    """Describe one version."""
    with store.snapshot() as connection:
        return _describe(model_versions.get(connection, version), state.read(connection))


def listed(store: Store) -> list[dict[str, Any]]:
    """Describe every kept version, newest first."""
    with store.snapshot() as connection:
        current = state.read(connection)
        return [_describe(row, current) for row in model_versions.everything(connection)]


def _describe(row: Any, current: Any) -> dict[str, Any]:
    active = row.version == current.active_version
    return {
        "version": row.version,
        "method": row.method,
        "params": row.params,
        "seed": row.seed,
        "created_at": row.created_at,
        "size": row.size,
        "checksum": row.checksum,
        "active": active,
        "held": active and current.held,
        "note": row.note,
        "data": {name: row.snapshot[name] for name in ("ratings", "users", "items")},
        "report": row.report,
    }


def active_row(store: Store) -> Any:
    """Return the active version's row of the versions table, or None before the first training."""
    with store.snapshot() as connection:
        active = state.read(connection).active_version
        return None if active is None else model_versions.get(connection, active)


def check_servable(store: Store, version: int) -> None:
    """Raise InvalidError unless the version's artifact loads."""
    from service.training import artifact  # slow to import, and listing versions does not need it

    with store.connect() as connection:
        row = model_versions.get(connection, version)
    try:
        artifact.load(store, row)
    except ArtifactError as error:
        raise InvalidError(error.message, "version") from None


def activate(store: Store, version: int) -> dict[str, Any]:
    """Serve this version from now on, and end any test of versions. A rollback holds against automatic retrains.

    No training that was asked for before this will activate its result. `ended_test` is the id of the test.
    """
    check_servable(store, version)
    with store.write() as connection:
        state.count_activation(connection)
        model_versions.get(connection, version)  # it may have expired meanwhile
        state.update(connection, active_version=version, held=is_rollback(connection, version))
        test = ab_tests.running_on_versions(connection)
        ab_tests.end(connection)
    return get(store, version) | {"ended_test": test.test_id if test else None}


def release(store: Store) -> dict[str, bool]:
    """End a rollback's hold, so that automatic retrains may replace the active version. Returns whether it held."""
    with store.write() as connection:
        was_held = state.lock(connection).held
        state.update(connection, held=False)
    return {"released": was_held}


def is_rollback(connection: Any, version: int) -> bool:
    """Whether a newer version than this one is kept."""
    newest = model_versions.everything(connection)[0]
    return bool(version < newest.version)


def was_refused(row: Any, current: Any) -> bool:
    """Whether the version's training did not activate it, and it is not active now. `current` is the state row."""
    return row.note is not None and row.version != current.active_version


def has_old_format(row: Any) -> bool:
    """Whether an earlier release wrote the version's artifact, so that this one cannot read it."""
    return bool(row.format < FORMAT)


def is_old(row: Any, settings: Settings) -> bool:
    """Whether the version's data was read more than CASCADE_KEEP_DAYS ago."""
    age = timestamps.now() - row.snapshot["taken_at"]
    return bool(age > settings.keep_days * timestamps.DAY)


def is_overdue(connection: Any, row: Any, settings: Settings) -> bool:
    """Whether a version must go even if it is in use: it is old, and may hold a deleted user.

    Its age counts, and not the deletion's: only a user's last deletion is on record, so that date can move.
    """
    last_deletion = row.snapshot.get("last_deletion", row.snapshot["taken_at"])  # the first release kept none
    return is_old(row, settings) and deletions.any_user_after(connection, last_deletion)


def expire(store: Store) -> None:
    """Drop the versions that are not in use, except the newest few that are not old. Drop an overdue challenger too."""
    with store.snapshot() as connection:
        any_due = bool(_expired(connection, store.settings))
    if any_due:
        with store.write() as connection:
            state.lock(connection)
            due = _expired(connection, store.settings)
            test = ab_tests.running_on_versions(connection)
            if test and test.challenger in due:
                ab_tests.end(connection)
            model_versions.remove(connection, due)
    with store.connect() as connection:
        checksums = {row.checksum for row in model_versions.everything(connection)}
    artifacts.prune_cache(store, checksums)


def _expired(connection: Any, settings: Settings) -> list[int]:
    in_use = [state.read(connection).active_version]
    test = ab_tests.running_on_versions(connection)
    if test and not is_overdue(connection, model_versions.get(connection, test.challenger), settings):
        in_use.append(test.challenger)
    unused = [row for row in model_versions.everything(connection) if row.version not in in_use]
    return [row.version for place, row in enumerate(unused) if place >= settings.keep_versions or is_old(row, settings)]
