"""Read a file of items or users."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.attribute_names import attribute_names
from storage.files.columns.attributes import are_unreadable, read_attribute
from storage.files.columns.fields import ENTITIES, Fields, find_column
from storage.files.columns.ids import read_ids
from storage.files.faults import Fault
from storage.files.formats.source import read_table
from storage.files.formats.table import Table, unnamed
from storage.files.options import ReadOptions
from storage.files.parsed_file import ParsedFile, split_rows
from storage.values.attribute_types import BOOLEANS, type_of
from storage.values.attributes import encode_attributes

_TOTAL = r"(?i)^(?:(?:grand )?totals?|sum|summe|gesamt):?$"
_MAX_OBJECT_DEPTH = 8


def read_entities(
    source: Path | BinaryIO,
    options: ReadOptions,
    kind: Literal["items", "users"],
    find_types: Callable[[pl.Series], Mapping[str, str]] = lambda ids: {},
) -> ParsedFile:
    """Read and check a file. `find_types` is given the file's ids, and returns the types of the stored attributes.

    A good row has an `id`, the encoded `attributes` that it gives, the names that it `removed` (a JSON array, or null),
    whether it `replaces` all the stored attributes, and `hidden` (null if not given).
    """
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

    stored_types = find_types(ids)
    names = attribute_names([column for column in other_columns if column not in ignored], stored_types)

    types = {}
    attributes = {}
    for column, name in names.items():
        column_type, values = read_attribute(table, column, given_types.get(column), stored_types.get(name), options)
        types[column] = column_type
        attributes[name] = values
        faults.append(Fault(are_unreadable(values), f"is not a valid {column_type} value", column, column))

    encoded, encoding_fault = _encode(table, columns.get("attributes"), attributes, types)
    faults.append(encoding_fault)
    if "attributes" not in columns and not table.is_typed and "number" in types.values():
        faults.append(_rows_of_totals(table, ids, types))

    hidden = pl.repeat(None, table.rows.height, dtype=pl.Boolean, eager=True)
    if "hidden" in columns:
        hidden, hidden_fault = _read_hidden(table, columns["hidden"])
        faults.append(hidden_fault)

    removed = _removed(table, names, attributes, stored_types)
    replaces = pl.repeat(False, table.rows.height, eager=True)
    if "attributes" in columns:
        replaces = table.given_cells(columns["attributes"])

    rows = pl.DataFrame({"id": ids, "attributes": encoded, "removed": removed, "replaces": replaces, "hidden": hidden})
    notes = {
        "types": types,
        "fixed_types": {names[column]: given for column, given in given_types.items() if column in names},
        "stored_as": {column: name for column, name in names.items() if name != column},
        "ignored": ignored,
    }
    return split_rows(table, rows, faults, columns, notes)


def _removed(
    table: Table, names: Mapping[str, str], values_by_name: Mapping[str, list[Any]], stored: Collection[str]
) -> pl.Series:
    """Return for each row the attributes that it empties, as a JSON array, or null if there are none."""
    removed: dict[int, list[str]] = defaultdict(list)
    for column, name in names.items():
        # An empty cell in a column of objects removes the members, such as `size.width`.
        members = [] if name in stored else [other for other in stored if other.startswith(f"{name}.")]
        values = values_by_name[name]
        for index in table.given_cells(column).arg_true().to_list():
            value = values[index]
            if value is None:
                removed[index] += [name, *members]
            elif type(value) is dict:
                removed[index] += [member for member, inner in _flattened(name, value) if inner is None]
    cells: list[str | None] = [None] * table.rows.height
    for index, emptied in removed.items():
        cells[index] = orjson.dumps(emptied).decode()
    return pl.Series(cells, dtype=pl.String)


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
    table: Table, json_column: str | None, values_by_name: Mapping[str, list[Any]], types: dict[str, str]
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
                    types[name] = type_of(value) or "tags"  # an empty list
            for name, values in values_by_name.items():
                value = values[index]
                if type(value) is dict:
                    for member, inner in _flattened(name, value):
                        _add_attribute(attributes, member, inner)
                else:
                    _add_attribute(attributes, name, value)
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


def _add_attribute(attributes: dict[str, Any], name: str, value: Any) -> None:
    """Add a value to a row's attributes."""
    if value is not None and attributes.setdefault(name, value) != value:
        raise InvalidError("is given twice, with different values", f"attributes.{name}")


def _flattened(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each attribute in a cell. An object has one for each member, such as `size.width`."""
    if isinstance(value, dict) and depth < _MAX_OBJECT_DEPTH:
        for member, inner in value.items():
            yield from _flattened(f"{name}.{member}", inner, depth + 1)
    else:
        yield name, value
