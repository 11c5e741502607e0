"""Read a column of ids, by the same rule as the ids in a request."""

import orjson
import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.cells import keep_where, map_distinct
from storage.files.faults import Fault
from storage.files.formats.table import Table
from storage.values.ids import MAX_ID_LENGTH, parse_id

_INTEGER = r"^-?[0-9]+$"
_SAVED_AS_FLOAT = r"^\d+\.0$"  # what a data frame makes of whole numbers with a gap among them
_ROUNDED = r"^\d[.,]\d+E\+\d\d$"  # what a spreadsheet leaves of a long id


def read_ids(table: Table, field: str, column: str, required: bool = True) -> tuple[pl.Series, list[Fault]]:
    """Return the column's ids, and the faults of the rows that have no valid one."""
    cells = table.rows[column]
    is_missing = cells.fill_null("") == ""
    faults = []
    if required:
        faults.append(Fault(is_missing, "is missing", field))
    else:
        cells = keep_where(cells, ~is_missing)
    ids = cells

    is_literal = table.literal_cells(column)
    if is_literal is not None:
        # An integer is spelled as its id already, even one that is too long for JSON.
        to_convert = is_literal & ~cells.str.contains(_INTEGER)
        converted = map_distinct(keep_where(cells, to_convert), _id_of_literal, pl.String)
        faults.append(Fault(to_convert & converted.is_null(), "must be text or a whole number", field, column))
        ids = converted.fill_null(cells)

    is_suspect = (ids.str.len_bytes() > MAX_ID_LENGTH) | ids.str.contains("\0", literal=True)
    if is_suspect.any():
        causes = map_distinct(keep_where(ids, is_suspect), _cause_of_refusal, pl.String)
        faults.append(Fault(causes.is_not_null(), causes, field, column))
    _warn_if_saved_as_numbers(table, field, column, ids)
    return ids, faults


def read_list_ids(table: Table, column: str) -> pl.Series:
    """Return the column's ids, with null for any that is not valid: a wrong list id must not cost its row."""
    ids, faults = read_ids(table, "list_id", column, required=False)
    for fault in faults:
        ids = keep_where(ids, ~fault.where.fill_null(False))
    return ids


def _id_of_literal(cell: str) -> str | None:
    try:
        return parse_id(orjson.loads(cell))
    except (InvalidError, orjson.JSONDecodeError):  # Parquet has NaN, which JSON lacks
        return None


def _cause_of_refusal(text: str) -> str | None:
    try:
        parse_id(text)
    except InvalidError as error:
        return f"is refused: {error.message}"
    return None


def _warn_if_saved_as_numbers(table: Table, field: str, column: str, ids: pl.Series) -> None:
    sample = ids.drop_nulls().head(1000)
    all_floats = len(sample) > 0 and sample.str.contains(_SAVED_AS_FLOAT).all()
    if all_floats or sample.str.contains(_ROUNDED).any():
        example = table.cite(column, ids.str.contains(f"{_SAVED_AS_FLOAT}|{_ROUNDED}"))
        table.warnings.append(f"{field} may have been saved as a number ({example}); ids are kept as they are spelled")
