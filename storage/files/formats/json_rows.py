"""JSON Lines, and JSON arrays of objects."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.formats.table import BOOKKEEPING, LINE, REASON, REST, Table
from storage.files.limits import check_columns, check_rows

JSON_START = re.compile(rb'\s*(?:(?://|#|```).*\s+){0,20}(?:\{\s*["}]|\[\s*[\[{\]])')
# An array, alone or as the only list in an object, as in {"items": [...]}.
_ARRAY = re.compile(r'\s*(\{\s*"\w+"\s*:\s*(?=\[\s*\{))?\[')
_DOCUMENT = re.compile(rb'\s*(?:\[|\{\s*\n|\{\s*"\w+"\s*:\s*\[\s*\{)')
_GAP = re.compile(r"[\s,]*")
_BATCH_ROWS = 20_000


def read_json(data: bytes) -> Table:
    """`data` is UTF-8."""
    is_document = bool(_DOCUMENT.match(data))
    texts = _elements(data.decode()) if is_document else _lines(data)
    frames, literals = [pl.DataFrame(schema={LINE: pl.UInt32})], []
    names: dict[str, None] = {}
    while batch := list(islice(texts, _BATCH_ROWS)):
        records = [_record(text) for _, text in batch]
        present = {name: None for record in records for name in record if name not in (LINE, "")}
        names |= present
        check_rows(batch[-1][0])
        check_columns(names)
        columns = [_column(name, [record.get(name) for record in records]) for name in present]
        lines = pl.Series(LINE, [line for line, _ in batch], pl.UInt32)
        frames.append(pl.DataFrame([lines, *(cells for cells, _ in columns)]))
        literals.append(pl.DataFrame([lines, *(marks for _, marks in columns)]))
    rows = pl.concat(frames, how="diagonal")
    if not names:
        raise NoRowsError
    if set(names) == {REASON, REST}:
        raise InvalidError(f"line {rows[LINE][0]}: {rows[REASON][0]}")
    is_rejects_file = LINE.encode() in data[:100]
    marks = None if is_rejects_file else pl.concat(literals, how="diagonal").fill_null(False)
    return Table(rows, {"format": "json" if is_document else "jsonl"}, marks)


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    return ((line, text) for line, text in enumerate(io.BytesIO(data), 1) if not text.isspace())


def _elements(text: str) -> Iterator[tuple[int, bytes]]:
    """The values of an array, or of a file of indented objects, each with the line on which it starts."""
    array = _ARRAY.match(text)
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, array.end() if array else 0
    while (start := _GAP.match(text, end).end()) < len(text) and text[start] != "]":  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            _, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise InvalidError(f"line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise InvalidError(f"the file is not valid JSON: {error}") from None
        yield line, text[start:end].encode()
    closing = r"\s*" if not array else r"\][^\[]*\}\s*" if array[1] else r"\]\s*"
    if not re.fullmatch(closing, text[start:]):
        raise InvalidError(f"the JSON after line {line} is cut off, or is more than one list of objects")


def _record(text: bytes) -> dict[str, Any]:
    try:
        record = orjson.loads(text.rstrip(b", \r\n"))
        if type(record) is dict:
            if len(text) > 500:
                orjson.dumps(record)  # it writes less depth than it reads
            return {name: record[name] for name in record if name not in BOOKKEEPING} if LINE in record else record
        reason = "is not a JSON object"
    except orjson.JSONDecodeError as error:
        reason = f"is not valid JSON: {error.msg}, at character {error.pos + 1}"
    except orjson.JSONEncodeError:
        reason = "is nested too deeply"
    return {REASON: reason, REST: text.decode(errors="replace").strip()}


def _column(name: str, values: list[Any]) -> tuple[pl.Series, pl.Series]:
    """The values as text, and which of them are literals."""
    marks = [value is not None and type(value) is not str for value in values]
    cells = [orjson.dumps(value).decode() if mark else value for value, mark in zip(values, marks, strict=True)]
    return pl.Series(name, cells, pl.String), pl.Series(name, marks, pl.Boolean)
