"""Artifacts live in the database, in chunks. Each machine keeps a copy that its workers map and share."""

import hashlib
import mmap
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import sqlalchemy as sa

from storage.db import private_files
from storage.db.database import Database
from storage.db.locks import file_lock
from storage.schema.tables import artifact_chunks
from storage.versions import artifact_format
from storage.versions.artifact_format import ArtifactError

_CHUNK_BYTES = 4 * 2**20


class Packed(NamedTuple):
    """A serialised artifact that is ready to be stored."""

    file: IO[bytes]
    checksum: str
    size: int


@contextmanager
def packed(db: Database, content: Any) -> Iterator[Packed]:
    """Serialise an artifact ahead of the transaction that stores it, to a file that no crash can leave behind."""
    with tempfile.TemporaryFile(dir=db.home) as file:
        artifact_format.dump(content, file)
        size = file.tell()
        yield Packed(file, _checksum(file), size)


def store(connection: sa.Connection, version: int, artifact: Packed) -> None:
    """Write the artifact to the database as this version's."""
    artifact.file.seek(0)
    position = 0
    while data := artifact.file.read(_CHUNK_BYTES):
        connection.execute(artifact_chunks.insert(), {"version": version, "position": position, "data": data})
        position += 1


def load(db: Database, version: int, checksum: str) -> Any:
    """Return the artifact's content, mapped from this machine's copy. A missing or damaged copy is fetched again."""
    folder = _cache_folder(db)
    path = folder / f"{checksum}.artifact"
    with file_lock(folder / "lock"):
        if not _is_intact(path, checksum):
            _download(db, version, path)
            if not _is_intact(path, checksum):
                path.unlink()
                raise ArtifactError(f"the artifact of version {version} is damaged: its checksum is wrong")
        with path.open("rb") as file:
            # Copy-on-write: workers share the pages, and Numba sees the same writable arrays as in training.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        return artifact_format.load(memoryview(mapped))


def prune_cache(db: Database, checksums: Collection[str]) -> None:
    """Delete this machine's copies of all other artifacts. A process that has one mapped can go on using it."""
    folder = _cache_folder(db)
    with file_lock(folder / "lock"):
        for path in folder.glob("*.*"):
            if path.stem not in checksums:
                path.unlink()


def _cache_folder(db: Database) -> Path:
    folder = db.cache_folder
    folder.mkdir(mode=0o700, exist_ok=True)
    private_files.shut_out_others(folder)
    return folder


def _download(db: Database, version: int, path: Path) -> None:
    """Copy the artifact from the database to `path`, one chunk in memory at a time."""
    chunks = sa.select(artifact_chunks.c.data).where(artifact_chunks.c.version == version)
    partial = path.with_suffix(".partial")
    private_files.create(partial)
    with partial.open("wb") as file, db.snapshot() as connection:
        position = 0
        while data := connection.scalar(chunks.where(artifact_chunks.c.position == position)):
            file.write(data)
            position += 1
    partial.replace(path)


def _is_intact(path: Path, checksum: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return _checksum(file) == checksum


def _checksum(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
