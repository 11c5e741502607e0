"""Read a path or a stream into a table. The content tells the format, since standard input has no name."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import fastexcel
import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.columns.fields import Fields
from storage.files.formats.delimited import read_delimited
from storage.files.formats.encoding import to_utf8
from storage.files.formats.json_rows import JSON_START, read_json
from storage.files.formats.parquet import read_parquet
from storage.files.formats.table import Table
from storage.files.formats.workbook import read_workbook
from storage.files.limits import check_size

_CHUNK_BYTES = 2**22

# The bytes with which each format starts.
_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1"
_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(source: Path | BinaryIO, fields: Fields) -> Table:
    """Return the file's cells. Raise InvalidError if it cannot be read, or NoRowsError if it has no rows."""
    with _refusing_damage():
        data = _load(source)
        file_size = len(data)
        if data.startswith(_GZIP):
            packed = io.BytesIO(data)
            data = _drain(gzip.GzipFile(fileobj=packed), packed)
        if data.startswith(_PARQUET) and b"\0" in data:  # text may start with these letters too
            table = read_parquet(data, file_size)
        elif data.startswith(_ZIP):
            table = read_workbook(data, fields, file_size)
        elif data.startswith(_OLD_EXCEL):
            raise InvalidError("the file is an .xls workbook, or has a password; save it as plain .xlsx or CSV")
        else:
            data, encoding = to_utf8(data, fields.options.encoding)
            table = read_json(data) if JSON_START.match(data) else read_delimited(data, fields)
            table.notes["encoding"] = encoding
    if table.rows.is_empty():
        raise NoRowsError
    return table


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """Turn the errors that the libraries raise for a damaged file into InvalidError."""
    try:
        yield
    except (
        OSError,
        EOFError,
        RuntimeError,  # zipfile's word for a password or an unknown compression
        ValueError,
        zlib.error,
        zipfile.BadZipFile,
        fastexcel.FastExcelError,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
    ) as error:
        first_line, _, _ = str(error).partition("\n")
        raise InvalidError(f"the file cannot be read: {first_line[:200]}") from None


def _load(source: Path | BinaryIO) -> bytes:
    if not isinstance(source, Path):
        return _drain(source)
    check_size(source.stat().st_size)
    with source.open("rb") as stream:
        return stream.read() if source.is_file() else _drain(stream)


def _drain(stream: BinaryIO | gzip.GzipFile, packed: BinaryIO | None = None) -> bytes:
    """Read a stream of unknown length, within the size limits. `packed` is the gzip data that it unpacks."""
    buffer = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        buffer.write(chunk)
        packed_size = packed.tell() if packed else None
        check_size(buffer.tell(), packed_size)
    return buffer.getvalue()
