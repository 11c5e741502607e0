"""Back up and restore the whole store.

A backup is a SQLite store of its own, so what upgrades a store also upgrades an old backup.
"""

import contextlib
import dataclasses
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cascade_errors import InvalidError, MethodError, UnavailableError
from service.jobs.progress import Progress
from service.store import Store
from service.training import format_upgrade
from storage.db.database import Database
from storage.operations import copying, jobs
from storage.schema import upgrade


def create(store: Store, file: Path, progress: Progress) -> dict[str, int]:
    """Write a backup, and return each table's number of rows. The file appears whole, for its owner alone."""
    if file.resolve() == store.file.resolve():
        raise InvalidError("that file is the store itself")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name}.") as folder:
        with contextlib.closing(Database(Path(folder))) as copy:
            upgrade.migrate(copy)
            with copy.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE")  # one file, written once
            with store.snapshot() as source, copy.write() as target:
                counts = copying.overwrite(source, target, lambda share: progress(share, "copying"))
        copy.file.chmod(0o600)
        copy.file.replace(file)
    return counts


def restore(store: Store, file: Path, replace: bool, progress: Progress) -> dict[str, int]:
    """Make the store a copy of the backup, all or nothing, but for its keys. Returns each table's number of rows."""
    with store.connect() as connection:
        _check_replaceable(connection, replace)
    with _upgraded_copy(store, file, progress) as copy, copy.snapshot() as source, store.write() as target:
        copying.lock_all(target)
        _check_replaceable(target, replace)  # again, now that nobody else can write
        cancelled = jobs.cancelled(target)
        counts = copying.overwrite(source, target, lambda share: progress(share, "restoring"))
        jobs.cancel_again(target, cancelled)
        jobs.release_all(target)
        return counts


def _check_replaceable(connection: Any, replace: bool) -> None:
    if not (replace or copying.is_empty(connection)):
        raise InvalidError("the store is not empty; add --replace to discard what it holds")


@contextlib.contextmanager
def _upgraded_copy(store: Store, file: Path, progress: Progress) -> Iterator[Store]:
    """Open a copy of the backup as a store of this release, so that a running service never sees an older one."""
    with tempfile.TemporaryDirectory(dir=store.home) as folder:
        settings = dataclasses.replace(store.settings, home=Path(folder), database_url=None)
        with contextlib.closing(Store(settings)) as copy:
            shutil.copyfile(file, copy.file)
            if not _is_intact(copy):
                raise InvalidError(f"{file} is damaged, or is not a backup made by `cascade backup`")
            upgrade.prepare(copy)
            with contextlib.suppress(MethodError):  # a model that cannot be retrained must not cost the data
                format_upgrade.retrain_active(copy, progress)
            yield copy


def _is_intact(copy: Database) -> bool:
    try:
        with copy.connect() as connection:
            verdict = connection.exec_driver_sql("PRAGMA quick_check").scalar()
        return verdict == "ok" and upgrade.revision(copy) is not None
    except UnavailableError:
        return False
