"""Artifacts live in the database, in chunks. Each machine keeps a copy that its workers map and share."""

import hashlib
import mmap
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import sqlalchemy as sa

from storage.db.database import Database
from storage.db.locks import file_lock
from storage.schema.tables import artifact_chunks
from storage.versions import artifact_format
from storage.versions.artifact_format import ArtifactError

_CHUNK = 4 * 2**20


class Packed(NamedTuple):
    file: IO[bytes]
    checksum: str
    size: int


@contextmanager
def packed(db: Database, content: Any) -> Iterator[Packed]:
    """Serialise ahead of the transaction that stores it, to a file that no crash can leave behind."""
    with tempfile.TemporaryFile(dir=db.home) as file:
        artifact_format.dump(content, file)
        size = file.tell()
        yield Packed(file, _checksum(file), size)


def store(connection: sa.Connection, version: int, artifact: Packed) -> None:
    artifact.file.seek(0)
    for position, data in enumerate(iter(lambda: artifact.file.read(_CHUNK), b"")):
        connection.execute(artifact_chunks.insert(), {"version": version, "position": position, "data": data})


def load(db: Database, version: int, checksum: str) -> Any:
    """From this machine's cache; a missing or damaged copy is fetched again."""
    path = _cache(db) / f"{checksum}.artifact"
    with file_lock(_cache(db) / "lock"):
        if not _is_intact(path, checksum):
            _fetch(db, version, path)
            if not _is_intact(path, checksum):
                path.unlink()
                raise ArtifactError(f"the artifact of version {version} is damaged: its checksum is wrong")
        with path.open("rb") as file:
            # Copy-on-write: workers share the pages, and Numba sees the same writable arrays as in training.
            return artifact_format.load(memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)))


def prune_cache(db: Database, checksums: Collection[str]) -> None:
    """Remove every other copy. A process that has one mapped keeps it until it lets go."""
    with file_lock(_cache(db) / "lock"):
        for path in _cache(db).glob("*.*"):
            if path.stem not in checksums:
                path.unlink()


def _cache(db: Database) -> Path:
    folder = db.home / "cache"
    folder.mkdir(exist_ok=True)
    return folder


def _fetch(db: Database, version: int, path: Path) -> None:
    partial, chunks = path.with_suffix(".partial"), artifact_chunks.c
    chunk = sa.select(chunks.data).where(chunks.version == version, chunks.position == sa.bindparam("place"))
    with partial.open("wb") as file, db.snapshot() as connection:
        place = 0
        while data := connection.scalar(chunk, {"place": place}):
            file.write(data)
            place += 1
    partial.replace(path)


def _is_intact(path: Path, checksum: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return _checksum(file) == checksum


def _checksum(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
