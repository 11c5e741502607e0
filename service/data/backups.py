"""A backup is a SQLite store of its own, so the migrations that upgrade a store also upgrade an old backup."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from cascade_errors import InvalidError, UnavailableError
from service.jobs.progress import Progress
from service.store import Store
from storage.db.database import Database
from storage.operations import copying
from storage.schema import upgrade


def create(store: Store, file: Path, progress: Progress) -> dict[str, int]:
    """The file appears whole or not at all, and only its owner can read it."""
    if file.resolve() == store.file.resolve():
        raise InvalidError("that file is the store itself")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name}.") as folder:
        with closing(Database(Path(folder))) as copy:
            upgrade.migrate(copy)
            with copy.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = DELETE")  # one file, written once
            with store.snapshot() as source, copy.write() as target:
                counts = copying.overwrite(source, target, lambda share: progress(share, "copying"))
        copy.file.chmod(0o600)
        copy.file.replace(file)
    return counts


def restore(store: Store, file: Path, replace: bool, progress: Progress) -> dict[str, int]:
    with tempfile.TemporaryDirectory(dir=store.home) as folder, closing(Database(Path(folder))) as copy:
        shutil.copyfile(file, copy.file)  # an upgrade must not change the backup
        _check(copy, file)
        upgrade.prepare(copy)
        with copy.snapshot() as source, store.write() as target:
            copying.lock_all(target)
            if not (replace or copying.is_empty(target)):
                raise InvalidError("the store is not empty; add --replace to discard what it holds")
            return copying.overwrite(source, target, lambda share: progress(share, "restoring"))


def _check(copy: Database, file: Path) -> None:
    try:
        with copy.connect() as connection:
            intact = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok" and upgrade.revision(copy)
    except UnavailableError:
        intact = False
    if not intact:
        raise InvalidError(f"{file} is damaged, or is not a backup made by `cascade backup`")
