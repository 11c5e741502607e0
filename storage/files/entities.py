"""Read a file of items or users."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.attributes import BOOLEANS, UNREADABLE, read_attribute, type_of
from storage.files.columns.fields import ENTITIES, Fields, find_column
from storage.files.columns.ids import read_ids
from storage.files.faults import Fault
from storage.files.formats.source import read_table
from storage.files.formats.table import Table, unnamed
from storage.files.options import ReadOptions
from storage.files.parsed_file import ParsedFile, split_rows
from storage.values.attributes import encode_attributes

_TOTAL = r"(?i)^(?:(?:grand )?totals?|sum|summe|gesamt):?$"
_MAX_OBJECT_DEPTH = 8


def read_entities(source: Path | BinaryIO, options: ReadOptions, kind: Literal["items", "users"]) -> ParsedFile:
    """Read and check a file. Its good rows have an `id`, the encoded `attributes`, and `hidden` (null if not given)."""
    fields = Fields(ENTITIES[kind], options)
    table = read_table(source, fields)
    columns = fields.match(table.columns, table.has_header)
    if "attributes" in columns and not table.rows[columns["attributes"]].str.starts_with("{").any():
        del columns["attributes"]  # an ordinary column that happens to have this name
    other_columns = [column for column in table.columns if column not in columns.values()]
    left_out = fields.ignored(table.columns) + _nameless_columns(table)
    ignored = [column for column in other_columns if column in left_out]
    given_types = {find_column(name, table.columns, "--type"): given for name, given in options.types.items()}

    (id_field,) = fields.required
    ids, faults = read_ids(table, id_field, columns[id_field])

    types = {}
    attributes = {}
    for column in other_columns:
        if column in ignored:
            continue
        column_type, values = read_attribute(table, column, given_types.get(column), options)
        types[column] = column_type
        attributes[column] = values
        unreadable = pl.Series([value is UNREADABLE for value in values])
        faults.append(Fault(unreadable, f"is not a valid {column_type} value", column, column))

    encoded, encoding_fault = _encode(table, columns.get("attributes"), attributes, types)
    faults.append(encoding_fault)
    if "attributes" not in columns and not table.is_typed and "number" in types.values():
        faults.append(_rows_of_totals(table, ids, types))

    hidden = pl.repeat(None, table.rows.height, dtype=pl.Boolean, eager=True)
    if "hidden" in columns:
        hidden, hidden_fault = _read_hidden(table, columns["hidden"])
        faults.append(hidden_fault)

    rows = pl.DataFrame({"id": ids, "attributes": encoded, "hidden": hidden})
    return split_rows(table, rows, faults, columns, {"types": types, "ignored": ignored})


def _nameless_columns(table: Table) -> list[str]:
    """Return the columns under an empty header cell, such as a data frame's row numbers."""
    if not table.notes.get("header"):
        return []
    return [column for index, column in enumerate(table.columns) if column == unnamed(index)]


def _read_hidden(table: Table, column: str) -> tuple[pl.Series, Fault]:
    cells = table.rows[column]
    hidden = cells.str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)
    unreadable = (cells != "") & hidden.is_null()
    return hidden, Fault(unreadable, "is neither true nor false", "hidden", column)


def _rows_of_totals(table: Table, ids: pl.Series, types: Mapping[str, str]) -> Fault:
    """Find a spreadsheet's row of sums: its id is a word such as "Total", and it holds nothing but numbers."""
    is_total = ids.str.contains(_TOTAL)
    for column, column_type in types.items():
        if column_type != "number":
            is_total &= table.rows[column].is_null()
    return Fault(is_total, "looks like a row of totals")


def _encode(
    table: Table, json_column: str | None, values_by_column: Mapping[str, list[Any]], types: dict[str, str]
) -> tuple[pl.Series, Fault]:
    """Return each row's attributes in their stored form, and the fault of the rows whose attributes are refused.

    A row's attributes are the members of its object in `json_column`, and its values in the other columns. The types
    of those members are added to `types`.
    """
    height = table.rows.height
    objects = [None] * height if json_column is None else table.rows[json_column].to_list()
    encoded: list[str | None] = [None] * height
    causes: list[str | None] = [None] * height
    for index, cell in enumerate(objects):
        try:
            attributes = _parse_object(cell) if cell else {}
            for name, value in attributes.items():
                if name not in types and value is not None:
                    types[name] = type_of(value)
            for name, values in values_by_column.items():
                _add_attribute(attributes, name, values[index])
            encoded[index] = encode_attributes(attributes)
        except InvalidError as error:
            causes[index] = str(error)
    refusals = pl.Series(causes, dtype=pl.String)
    return pl.Series(encoded, dtype=pl.String), Fault(refusals.is_not_null(), refusals)


def _parse_object(cell: str) -> dict[str, Any]:
    try:
        value = orjson.loads(cell)
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict):
        raise InvalidError(f"{cell[:60]!r} is not a JSON object", "attributes")
    return value


def _add_attribute(attributes: dict[str, Any], name: str, value: Any, depth: int = 0) -> None:
    """Add a value to a row's attributes. An object's members become attributes of their own, such as `size.width`."""
    if value is None:
        return
    if isinstance(value, dict) and depth < _MAX_OBJECT_DEPTH:
        for member, inner in value.items():
            _add_attribute(attributes, f"{name}.{member}", inner, depth + 1)
    elif name not in attributes:
        attributes[name] = value
    elif attributes[name] != value:
        raise InvalidError("is given twice, with different values", f"attributes.{name}")
