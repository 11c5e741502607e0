"""Reading a file of items or users."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.attributes import BOOLEANS, UNREADABLE, read_attribute, type_of
from storage.files.columns.fields import ENTITIES, Fields, find_column
from storage.files.formats.source import read_table
from storage.files.formats.table import Table, unnamed
from storage.files.options import ReadOptions
from storage.files.reading import Fault, ParsedFile, read_ids, sort_out
from storage.values.attributes import encode_attributes

_TOTAL = r"(?i)^(?:(?:grand )?totals?|sum|summe|gesamt):?$"


def read_entities(source: Path | BinaryIO, options: ReadOptions, kind: Literal["items", "users"]) -> ParsedFile:
    fields = Fields(ENTITIES[kind], options)
    table = read_table(source, fields)
    columns = fields.match(table.columns, table.notes.get("header", True))
    if "attributes" in columns and not table.rows[columns["attributes"]].str.starts_with("{").any():
        del columns["attributes"]  # an ordinary column that happens to have this name
    ignored = fields.ignored(table.columns) + _nameless(table)
    ignored = [column for column in table.columns if column in ignored and column not in columns.values()]
    given = {find_column(name, table.columns, "--type"): kind for name, kind in options.types.items()}

    (id_field,) = fields.required
    ids, faults = read_ids(table, id_field, columns[id_field])
    types, attributes = {}, {}
    for column in table.columns:
        if column not in ignored and column not in columns.values():
            types[column], attributes[column] = read_attribute(table, column, given.get(column), options)
            unreadable = pl.Series([value is UNREADABLE for value in attributes[column]])
            faults.append(Fault(unreadable, f"is not a valid {types[column]} value", column, column))
    nested = table.rows[columns["attributes"]] if "attributes" in columns else None
    encoded, causes = _encode(attributes, nested, table.rows.height, types)
    faults.append(Fault(causes.is_not_null(), causes))
    if nested is None and table.literals is None and "number" in types.values():
        faults.append(_totals(table, ids, [column for column in attributes if types[column] != "number"]))

    values = pl.DataFrame({"id": ids, "attributes": encoded}).with_columns(hidden=pl.lit(None, pl.Boolean))
    if "hidden" in columns:
        cells = table.rows[columns["hidden"]]
        hidden = cells.str.to_lowercase().replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)
        faults.append(Fault((cells != "") & hidden.is_null(), "is neither true nor false", "hidden", columns["hidden"]))
        values = values.with_columns(hidden=hidden)
    return sort_out(table, values, faults, columns, {"types": types, "ignored": ignored})


def _nameless(table: Table) -> list[str]:
    """Columns under an empty header cell, such as a data frame's row numbers."""
    if not table.notes.get("header"):
        return []
    return [column for index, column in enumerate(table.columns) if column == unnamed(index)]


def _totals(table: Table, ids: pl.Series, other_columns: list[str]) -> Fault:
    where = ids.str.contains(_TOTAL)
    for column in other_columns:
        where &= table.rows[column].is_null()
    return Fault(where, "looks like a row of totals")


def _encode(
    columns: Mapping[str, list[Any]], nested: pl.Series | None, height: int, types: dict[str, str]
) -> tuple[pl.Series, pl.Series]:
    """Each row's stored attributes, or the cause of its having none. Adds nested attributes to `types`."""
    encoded: list[str | None] = [None] * height
    causes: list[str | None] = [None] * height
    for index, cell in enumerate([None] * height if nested is None else nested):
        try:
            attributes = _object(cell) if cell else {}
            for name in attributes.keys() - types.keys():
                if attributes[name] is not None:
                    types[name] = type_of(attributes[name])
            for name, values in columns.items():
                _add(attributes, name, values[index])
            encoded[index] = encode_attributes(attributes)
        except InvalidError as error:
            causes[index] = str(error)
    return pl.Series(encoded, dtype=pl.String), pl.Series(causes, dtype=pl.String)


def _object(cell: str) -> dict[str, Any]:
    try:
        if isinstance(attributes := orjson.loads(cell), dict):
            return attributes
    except orjson.JSONDecodeError:
        pass
    raise InvalidError(f"{cell[:60]!r} is not a JSON object", "attributes")


def _add(attributes: dict[str, Any], name: str, value: Any, depth: int = 0) -> None:
    """An object's members become attributes of their own: `size.width`."""
    if isinstance(value, dict) and depth < 8:
        for member, inner in value.items():
            _add(attributes, f"{name}.{member}", inner, depth + 1)
    elif value is not None and attributes.setdefault(name, value) != value:
        raise InvalidError("is given twice, with different values", f"attributes.{name}")
