"""Writing tables, one frame at a time."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.formats.formula_guard import guard
from storage.files.formats.parquet import as_text
from storage.files.formats.table import LINE, REASON
from storage.files.reading import DISPLACED, ParsedFile

Target = Path | BinaryIO
Frames = Iterable[pl.DataFrame]
Writer = Callable[[BinaryIO, Iterator[pl.DataFrame]], None]


def write_frames(target: Target, frames: Frames, schema: Mapping[str, Any]) -> int:
    """Writes the schema's columns in the format that the suffix names, and returns the number of rows."""
    return _write(target, frames, schema, _WRITERS)


def write_ratings(target: Target, frames: Frames) -> int:
    schema = dict.fromkeys(["user_id", "item_id", "rating", "timestamp", "event"], pl.String) | {"rating": pl.Float64}
    dated = (frame.with_columns(as_text(frame["timestamp"].cast(pl.Datetime("us")))) for frame in frames)
    return write_frames(target, dated, schema)


def write_entities(target: Target, kind: Literal["items", "users"], frames: Frames) -> int:
    """Attributes stay one JSON object: columns could not keep `"7"` apart from `7`, nor be known in advance."""
    id_field = f"{kind[:-1]}_id"
    schema = {id_field: pl.String, "attributes": pl.String} | ({"hidden": pl.Boolean} if kind == "items" else {})
    named = (frame.rename({"id": id_field}) for frame in frames)
    return _write(target, named, schema, _WRITERS | {".jsonl": partial(_write_jsonl, embedded="attributes")})


def write_rejects(path: Path, reading: ParsedFile) -> int:
    names = {"line": LINE, "reason": REASON} | {aside: name for name, aside in DISPLACED.items()}
    rejects = reading.rejects.rename(names, strict=False)
    return write_frames(path, [rejects], rejects.schema)


def _write(target: Target, frames: Frames, schema: Mapping[str, Any], writers: Mapping[str, Writer]) -> int:
    count = 0

    def conformed() -> Iterator[pl.DataFrame]:
        """An empty frame leads, so that there is always one to take a header from."""
        nonlocal count
        yield pl.DataFrame(schema=schema)
        for frame in frames:
            count += frame.height
            yield pl.DataFrame([frame[name].cast(dtype) for name, dtype in schema.items()])

    if not isinstance(target, Path):
        _write_csv(target, conformed())
    elif writer := writers.get(target.suffix.lower()):
        with _replacing(target) as stream:
            writer(stream, conformed())
    else:
        raise InvalidError(f"cannot tell a format from the name {target.name!r}; end it in {', '.join(writers)}")
    return count


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        try:
            with draft.open("xb") as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidError(f"cannot write {path}: {error.strerror or error}") from None


def _write_csv(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    def write(columns: list[pl.Series]) -> None:
        frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
        stream.write(frame.with_columns(guard(pl.col(pl.String))).write_csv(include_header=False).encode())

    write([pl.Series([name]) for name in next(frames).columns])
    for frame in frames:
        write([column if column.dtype.is_numeric() else as_text(column) for column in frame])


def _write_jsonl(stream: BinaryIO, frames: Iterator[pl.DataFrame], embedded: str | None = None) -> None:
    """`embedded` names a column that is JSON already."""
    for frame in frames:
        if embedded is None:
            stream.write(frame.write_ndjson().encode())
            continue
        for row in frame.iter_rows(named=True):
            stream.write(orjson.dumps(row | {embedded: orjson.Fragment(row[embedded])}) + b"\n")


def _write_parquet(stream: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    # Polars cannot append to Parquet, and would pull the frames from a thread that does not own their cursor.
    with tempfile.TemporaryDirectory(dir=Path(stream.name).parent, prefix=".") as folder:
        parts = []
        for index, frame in enumerate(frames):
            parts.append(Path(folder, str(index)))
            frame.write_parquet(parts[-1], compression="lz4")
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(stream)


_WRITERS: dict[str, Writer] = {".csv": _write_csv, ".jsonl": _write_jsonl, ".parquet": _write_parquet}
