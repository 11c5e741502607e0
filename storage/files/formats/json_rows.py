"""Read JSON Lines, and JSON arrays of objects."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from types import NoneType
from typing import Any

import orjson
import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.formats.table import BOOKKEEPING, LINE, REASON, REST, Table
from storage.files.limits import check_cells, check_columns, check_rows

# An object or an array, perhaps below a few lines of comment.
JSON_START = re.compile(rb'\s*(?:(?://|#|```).*\s+){0,20}(?:\{\s*["}]|\[\s*[\[{\]])')
# JSON whose records are not one a line: an array, an indented object, or an object that starts with an array.
_DOCUMENT_START = re.compile(rb'\s*(?:\[|\{\s*\n|\{\s*"\w+"\s*:\s*\[\s*\{)')
# An array, alone or wrapped in an object, as in {"items": [...]}.
_ARRAY_START = re.compile(r'\s*(?P<wrapper>\{\s*"\w+"\s*:\s*(?=\[\s*\{))?\[')
_NEXT_VALUE = re.compile(r"[^\s,]")
_BATCH_ROWS = 20_000


def read_json(data: bytes) -> Table:
    """Return the table in UTF-8 JSON, with a column for each name that any record has."""
    is_document = bool(_DOCUMENT_START.match(data))
    numbered_texts = _elements(data.decode()) if is_document else _lines(data)
    cell_frames = [pl.DataFrame(schema={LINE: pl.UInt32})]
    literal_frames = []
    all_names: set[str] = set()
    height = 0
    while batch := list(islice(numbered_texts, _BATCH_ROWS)):
        lines = pl.Series(LINE, [line for line, _ in batch], pl.UInt32)
        check_rows(lines[-1])
        records = [_parse_record(text) for _, text in batch]
        names = dict.fromkeys(name for record in records for name in record if name)
        all_names.update(names)
        check_columns(all_names)
        height += len(batch)
        check_cells(height * len(all_names), len(data))
        columns = [_column(name, records) for name in names]
        cell_frames.append(pl.DataFrame([lines, *(cells for cells, _ in columns)]))
        literal_frames.append(pl.DataFrame([lines, *(is_literal for _, is_literal in columns)]))
    if not all_names:
        raise NoRowsError

    rows = pl.concat(cell_frames, how="diagonal")
    if all_names == {REASON, REST}:  # no record could be read
        raise InvalidError(f"line {rows[LINE][0]}: {rows[REASON][0]}")
    notes = {"format": "json" if is_document else "jsonl"}
    is_rejects_file = LINE.encode() in data[:100]
    if is_rejects_file:  # its cells were all written as text, so their types must be inferred again
        return Table(rows, notes, is_rejects_file=True)
    literals = pl.concat(literal_frames, how="diagonal")
    return Table(rows, notes, literals)


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each line that is not empty, after its number."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    for line, text in enumerate(io.BytesIO(data), 1):
        if not text.isspace():
            yield line, text


def _elements(text: str) -> Iterator[tuple[int, bytes]]:
    """Yield each value of an array, or of a file of indented objects, after the line on which it starts."""
    array = _ARRAY_START.match(text)
    decoder = json.JSONDecoder()
    line = 1
    previous_start = 0
    start = _next_value(text, array.end() if array else 0)
    while start < len(text) and text[start] != "]":
        line += text.count("\n", previous_start, start)
        try:
            _, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise InvalidError(f"line {line}: the JSON is nested too deeply") from None
        except ValueError as error:
            raise InvalidError(f"the file is not valid JSON: {error}") from None
        yield line, text[start:end].encode()
        previous_start = start
        start = _next_value(text, end)

    if not array:
        closing = r"\s*"
    elif array["wrapper"]:
        closing = r"\][^\[]*\}\s*"
    else:
        closing = r"\]\s*"
    if not re.fullmatch(closing, text[start:]):
        raise InvalidError(f"the JSON after line {line} is cut off, or is more than one list of objects")


def _next_value(text: str, position: int) -> int:
    """Return the first position from here on that holds neither a space nor a comma, or the text's end."""
    found = _NEXT_VALUE.search(text, position)
    return found.start() if found else len(text)


def _parse_record(text: bytes) -> dict[str, Any]:
    """Return the JSON object in the text. For anything else, return a record of the REASON and the text."""
    try:
        record = orjson.loads(text.rstrip(b", \r\n"))
    except orjson.JSONDecodeError as error:
        return _bad_record(text, f"is not valid JSON: {error.msg}, at character {error.pos + 1}")
    if type(record) is not dict:
        return _bad_record(text, "is not a JSON object")
    if len(text) > 500:  # orjson reads deeper nesting than it writes, and a shorter text cannot nest that deep
        try:
            orjson.dumps(record)
        except orjson.JSONEncodeError:
            return _bad_record(text, "is nested too deeply")
    if LINE in record:
        return {name: value for name, value in record.items() if name not in BOOKKEEPING}
    return record


def _bad_record(text: bytes, reason: str) -> dict[str, Any]:
    return {REASON: reason, REST: text.decode(errors="replace").strip()}


def _column(name: str, records: list[dict[str, Any]]) -> tuple[pl.Series, pl.Series]:
    """Return the records' values of one name as text, and which of them are literals (null where it is absent)."""
    values = [record.get(name) for record in records]
    is_literal = [type(record[name]) not in (str, NoneType) if name in record else None for record in records]
    cells = [
        orjson.dumps(value).decode() if literal else value for value, literal in zip(values, is_literal, strict=True)
    ]
    return pl.Series(name, cells, pl.String), pl.Series(name, is_literal, pl.Boolean)
