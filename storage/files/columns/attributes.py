"""Read the values of an attribute column. storage/values/attributes.py then checks and encodes them."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import orjson
import polars as pl

from storage.files.columns import lists
from storage.files.columns.attribute_types import (
    CODE,
    are_infinite,
    are_tags,
    bare_numerals,
    infer_string_type,
    infer_type,
    is_list_name,
)
from storage.files.columns.cells import keep_where
from storage.files.columns.dates import read_dates
from storage.files.columns.numbers import plain_numbers
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.values import timestamps
from storage.values.attribute_types import BOOLEANS, as_type, type_of, usual_type

UNREADABLE = object()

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


def read_attribute(
    table: Table, column: str, given_type: str | None, stored_type: str | None, options: ReadOptions
) -> tuple[str, list[Any]]:
    """Return the column's type and each row's value: None where it has none, UNREADABLE where it is of another type.

    Every cell must fit a `given_type`. A cell that does not fit the attribute's `stored_type` keeps a type of its own.
    """
    cells = table.rows[column]
    if given_type:
        return given_type, _read_as(table, column, cells, given_type, options)
    is_literal = table.literal_cells(column)
    if is_literal is not None:
        return _read_typed(cells, is_literal, stored_type)
    if stored_type == "text" and _holds_lists(table, column, cells):
        stored_type = "tags"
    if stored_type:
        return stored_type, _read_as_stored(table, column, cells, stored_type, options)
    column_type = _own_type(table, column, cells)
    return column_type, _read_as(table, column, cells, column_type, options)


def are_unreadable(values: list[Any]) -> pl.Series:
    """Return which of a column's values are UNREADABLE."""
    return pl.Series([value is UNREADABLE for value in values], dtype=pl.Boolean)


def _holds_lists(table: Table, column: str, cells: pl.Series) -> bool:
    """Return whether both the name and the cells show lists. Earlier files may have had only one tag in each row."""
    return is_list_name(column) and are_tags(table, column, cells.drop_nulls())


def _own_type(table: Table, column: str, cells: pl.Series) -> str:
    if table.is_typed:
        return infer_string_type(table, column, cells.drop_nulls())
    return infer_type(table, column, _present(cells).drop_nulls())


def _present(cells: pl.Series) -> pl.Series:
    return keep_where(cells, ~cells.str.contains(_MISSING))


def _read_as(table: Table, column: str, cells: pl.Series, column_type: str, options: ReadOptions) -> list[Any]:
    if column_type == "text":
        return cells.to_list()
    if column_type == "tags":
        separator = lists.separator_of(cells.drop_nulls().to_list())
        return _parse_each(partial(lists.tags, separator=separator), cells)
    present = _present(cells)
    if column_type == "number":
        return _read_numbers(table, column, present, options.decimal)
    if column_type == "date":
        times = read_dates(table, column, present, options.date_order)
        time_of = dict(zip(present.to_list(), times.to_list(), strict=True))
        return _parse_each(lambda cell: _stored_date(cell, time_of[cell]), present)
    return _parse_each(_PARSERS[column_type], present)


def _read_as_stored(table: Table, column: str, cells: pl.Series, stored_type: str, options: ReadOptions) -> list[Any]:
    """Read each cell as the stored type if it fits, and the others as a column of their own."""
    values = _read_as(table, column, cells, stored_type, options)
    is_misfit = are_unreadable(values)
    if stored_type == "number":
        is_misfit |= bare_numerals(cells).str.contains(CODE).fill_null(False)
        is_misfit &= ~are_infinite(cells).fill_null(False)
    if not is_misfit.any():
        return values

    table.warnings.append(
        f"{column} is stored as {stored_type}, but {table.cite(column, is_misfit)}, which keeps its own type; "
        f"--type {column}=TYPE changes the attribute's type"
    )
    misfits = keep_where(cells, is_misfit)
    own_values = _read_as(table, column, misfits, _own_type(table, column, misfits), options)
    for index in is_misfit.arg_true():
        values[index] = own_values[index]
    return values


def _read_typed(cells: pl.Series, is_literal: pl.Series, stored_type: str | None) -> tuple[str, list[Any]]:
    """Read a column of JSON or Parquet, where each value has a type of its own. Most of them decide the column's."""
    values = []
    for cell, cell_is_literal in zip(cells, is_literal, strict=True):
        if not cell_is_literal:
            values.append(cell)
        elif cell == "NaN":  # how data frames spell a missing number
            values.append(None)
        else:
            values.append(_parse(orjson.loads, cell))
    counts = Counter(map(type_of, values))
    column_type = stored_type or usual_type(counts)
    if column_type is None:
        has_objects = any(isinstance(value, dict) for value in values)
        column_type = "json" if has_objects else "tags"
    if counts.keys() - {column_type, None}:
        values = [as_type(value, column_type) for value in values]
        if column_type not in ("text", "tags"):
            for index in (~is_literal & _present(cells).is_null()).arg_true():
                values[index] = None
    return column_type, values


def _read_numbers(table: Table, column: str, cells: pl.Series, decimal: str | None) -> list[Any]:
    plain = plain_numbers(table, column, bare_numerals(cells), decimal)
    values = _parse_each(lists.number, plain)
    for index in (cells.is_not_null() & plain.is_null()).arg_true():
        values[index] = UNREADABLE
    return values


def _stored_date(cell: str, time: int | None) -> Any:
    """Return a date as ISO 8601 text, which sorts as dates do. A time of day is kept unless it is midnight."""
    if time is None or not _FIRST_DATE <= time <= _LAST_DATE:
        return UNREADABLE
    if _ISO_WITH_TIME.match(cell):
        return cell
    return timestamps.to_iso(time).removesuffix("T00:00:00Z")


def _parse_each(parser: Callable[[str], Any], cells: pl.Series) -> list[Any]:
    """Parse each cell that is not empty. Equal cells, of which most columns have many, are parsed once."""
    parsed = {cell: _parse(parser, cell) for cell in cells.unique().to_list() if cell}
    return [parsed.get(cell) for cell in cells.to_list()]


def _parse(parser: Callable[[str], Any], cell: str) -> Any:
    try:
        return parser(cell)
    except (ValueError, KeyError):
        return UNREADABLE
