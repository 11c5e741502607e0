"""Read the values of an attribute column. storage/values/attributes.py then checks and encodes them."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import orjson
import polars as pl

from storage.files.columns import lists
from storage.files.columns.attribute_types import are_tags, infer_type, without_currency
from storage.files.columns.cells import keep_where
from storage.files.columns.dates import read_dates
from storage.files.columns.numbers import plain_numbers
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.values import timestamps

UNREADABLE = object()
BOOLEANS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
BOOLEANS |= {"false": False, "f": False, "no": False, "n": False, "0": False}

# These stand for no value, except in text and tags, where NA may be Namibia.
_MISSING = r"(?i)^(?:|n/?a|nan|null|none|\\N|-|–|\?|#[A-Z/0]+[!?]?)$"
_ISO_WITH_TIME = re.compile(r"\d{4}-\d\d-\d\dT")
_FIRST_DATE = timestamps.from_datetime(datetime.min)
_LAST_DATE = timestamps.from_datetime(datetime.max)

_PARSERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda cell: BOOLEANS[cell.lower()],
    "vector": lists.vector,
    "json": orjson.loads,
}


def read_attribute(table: Table, column: str, given_type: str | None, options: ReadOptions) -> tuple[str, list[Any]]:
    """Return the column's type and each row's value: None where it has none, UNREADABLE where it is of another type."""
    cells = table.rows[column]
    if given_type is None and table.is_typed:
        is_literal = table.literal_cells(column)
        if is_literal is not None:
            return _read_typed(cells, is_literal)
        given_type = "tags" if are_tags(table, column, cells.drop_nulls()) else "text"

    present = keep_where(cells, ~cells.str.contains(_MISSING))
    column_type = given_type or infer_type(table, column, present.drop_nulls())
    if column_type == "text":
        values = cells.to_list()
    elif column_type == "tags":
        values = _parse_each(lists.tags, cells)
    elif column_type == "number":
        values = _read_numbers(table, column, present, options.decimal)
    elif column_type == "date":
        times = read_dates(table, column, present, options.date_order)
        values = [_stored_date(cell, time) for cell, time in zip(present, times, strict=True)]
    else:
        values = _parse_each(_PARSERS[column_type], present)
    return column_type, values


def type_of(value: Any) -> str:
    """Return the name of a value's attribute type."""
    if isinstance(value, list):
        return "vector" if value and not isinstance(value[0], str) else "tags"
    return {str: "text", bool: "boolean", dict: "json"}.get(type(value), "number")


def _read_typed(cells: pl.Series, is_literal: pl.Series) -> tuple[str, list[Any]]:
    """Read a column of JSON or Parquet, where each value has a type of its own."""
    values = []
    for cell, cell_is_literal in zip(cells, is_literal, strict=True):
        if not cell_is_literal:
            values.append(cell)
        elif cell == "NaN":  # how data frames spell a missing number
            values.append(None)
        else:
            values.append(_parse(orjson.loads, cell))
    types = {type_of(value) for value in values if value not in (None, [], UNREADABLE)}
    if not types:
        return "tags", values
    return " or ".join(sorted(types)), values


def _read_numbers(table: Table, column: str, cells: pl.Series, decimal: str | None) -> list[Any]:
    plain = plain_numbers(table, column, without_currency(cells), decimal)
    values: list[Any] = []
    for cell, text in zip(cells, plain, strict=True):
        if cell is None:
            values.append(None)
        elif text is None:
            values.append(UNREADABLE)
        else:
            values.append(_parse(lists.number, text))
    return values


def _stored_date(cell: str | None, time: int | None) -> Any:
    """Return a date as ISO 8601 text, which sorts as dates do. A time of day is kept unless it is midnight."""
    if cell is None:
        return None
    if time is None or not _FIRST_DATE <= time <= _LAST_DATE:
        return UNREADABLE
    if _ISO_WITH_TIME.match(cell):
        return cell
    return timestamps.to_iso(time).removesuffix("T00:00:00Z")


def _parse_each(parser: Callable[[str], Any], cells: pl.Series) -> list[Any]:
    return [_parse(parser, cell) if cell else None for cell in cells]


def _parse(parser: Callable[[str], Any], cell: str) -> Any:
    try:
        return parser(cell)
    except (ValueError, KeyError):
        return UNREADABLE
