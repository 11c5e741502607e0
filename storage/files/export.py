"""Write tables as CSV, JSON Lines or Parquet, one frame at a time."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.formats.formula_guard import guard
from storage.files.formats.parquet import as_text
from storage.files.formats.table import LINE, REASON
from storage.files.parsed_file import RENAMED_COLUMNS, ParsedFile
from storage.files.ratings import SCHEMA

Target = Path | BinaryIO
Frames = Iterable[pl.DataFrame]
Writer = Callable[[BinaryIO, Iterator[pl.DataFrame]], None]


def write_frames(target: Target, frames: Frames, schema: Mapping[str, Any], json_column: str | None = None) -> int:
    """Write the schema's columns, and return the number of rows.

    A path's suffix names the format. A stream gets CSV. The texts of `json_column` stand as objects in JSON Lines.
    """
    writers = _WRITERS
    if json_column and json_column in schema:
        writers = _WRITERS | {".jsonl": partial(_write_nested_jsonl, json_column)}
    return _write(target, frames, schema, writers)


def write_ratings(target: Target, frames: Frames) -> int:
    """Write ratings, likes and events with their times as ISO 8601 text, and return the number of rows."""
    schema = SCHEMA | {"timestamp": pl.String}
    return write_frames(target, map(_with_iso_times, frames), schema)


def write_entities(target: Target, kind: Literal["items", "users"], frames: Frames) -> int:
    """Write items or users, and return the number of rows.

    Attributes stay one JSON object: columns could not keep `"7"` apart from `7`, nor be known in advance.
    """
    id_field = "item_id" if kind == "items" else "user_id"
    schema: dict[str, Any] = {id_field: pl.String, "attributes": pl.String}
    if kind == "items":
        schema["hidden"] = pl.Boolean
    renamed = (frame.rename({"id": id_field}) for frame in frames)
    return write_frames(target, renamed, schema, json_column="attributes")


def write_rejects(path: Path, parsed: ParsedFile) -> int:
    """Write a file's bad rows with their original cells, so that they can be mended and imported. Return how many."""
    original_names = {renamed: name for name, renamed in RENAMED_COLUMNS.items()}
    rejects = parsed.rejects.rename({"line": LINE, "reason": REASON} | original_names, strict=False)
    return write_frames(path, [rejects], rejects.schema)


def _with_iso_times(frame: pl.DataFrame) -> pl.DataFrame:
    times = frame["timestamp"].cast(pl.Datetime("us"))
    return frame.with_columns(as_text(times))


def _write(target: Target, frames: Frames, schema: Mapping[str, Any], writers: Mapping[str, Writer]) -> int:
    count = 0

    def conformed() -> Iterator[pl.DataFrame]:
        """Yield the frames in the schema's shape. An empty one leads, so that there is always a header to write."""
        nonlocal count
        yield pl.DataFrame(schema=schema)
        for frame in frames:
            count += frame.height
            yield pl.DataFrame([frame[name].cast(dtype) for name, dtype in schema.items()])

    if not isinstance(target, Path):
        _write_csv(target, conformed())
        return count
    writer = writers.get(target.suffix.lower())
    if writer is None:
        raise InvalidError(f"cannot tell a format from the name {target.name!r}; end it in {', '.join(writers)}")
    with _replacing(target) as stream:
        writer(stream, conformed())
    return count


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a draft beside the path, which replaces it only once it is written whole."""
    try:
        real_path = Path(os.path.realpath(path))  # so that a link stays a link
        draft = real_path.with_name(f".{secrets.token_hex(8)}.part")
        is_new = not real_path.exists()
        mode = 0o666 if is_new else 0o600
        try:
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as stream:
                yield stream
            if not is_new:
                _copy_access(real_path, draft)
            draft.replace(real_path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidError(f"cannot write {path}: {error.strerror or error}") from None


def _copy_access(old: Path, draft: Path) -> None:
    """Give the draft the old file's owner, group and permissions, and let in nobody whom the old file kept out."""
    status = old.stat()
    with suppress(PermissionError):
        os.chown(draft, -1, status.st_gid)  # allowed to a member of that group
        os.chown(draft, status.st_uid, -1)  # allowed to root
    shutil.copystat(old, draft)  # unlike copymode, it copies an access control list too
    draft.touch()
    if draft.stat().st_gid != status.st_gid:
        draft.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)


def _write_csv(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    def write(columns: list[pl.Series]) -> None:
        frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
        guarded = frame.with_columns(guard(pl.col(pl.String)))
        stream.write(guarded.write_csv(include_header=False).encode())

    # The header is written as a row, so that its names are guarded too.
    names = next(frames).columns
    write([pl.Series([name]) for name in names])
    for frame in frames:
        write([column if column.dtype.is_numeric() else as_text(column) for column in frame])


def _write_jsonl(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    for frame in frames:
        stream.write(frame.write_ndjson().encode())


def _write_nested_jsonl(json_column: str, stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    """Write JSON Lines in which one column, which is JSON text already, stands as an object."""
    for frame in frames:
        for row in frame.iter_rows(named=True):
            row[json_column] = orjson.Fragment(row[json_column])
            stream.write(orjson.dumps(row) + b"\n")


def _write_parquet(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    # Polars cannot append to Parquet, and would pull the frames from a thread that does not own their cursor.
    with tempfile.TemporaryDirectory(dir=Path(stream.name).parent, prefix=".") as folder:
        parts = []
        for index, frame in enumerate(frames):
            part = Path(folder, str(index))
            frame.write_parquet(part, compression="lz4")
            parts.append(part)
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(stream)


_WRITERS: dict[str, Writer] = {".csv": _write_csv, ".jsonl": _write_jsonl, ".parquet": _write_parquet}
