"""Read how often an event happened, and how much money it was worth."""

from shlex import quote

import polars as pl

from storage.files.columns.cells import keep_where
from storage.files.columns.numbers import read_numbers
from storage.files.faults import Fault
from storage.files.formats.table import Table
from storage.values.events import MAX_COUNT, MAX_VALUE

_NO_NUMBER = ["NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan", r"\N", "-"]  # as programs write an empty cell
_CURRENCY = r"\s*(\p{Sc})\s*"


def read_counts(table: Table, column: str, decimal: str | None) -> tuple[pl.Series, list[Fault]]:
    """Return each row's count, and the faults of the rows whose count is bad. A count may still be 0 or negative."""
    numbers, is_bad = read_numbers(table, column, _filled_cells(table, column), decimal)
    is_fraction = (numbers > 0) & (numbers != numbers.floor())
    advice = _advise(column, "counts")
    counts = numbers.floor().clip(-1, MAX_COUNT).cast(pl.Int64, strict=False)
    return counts, [
        Fault(is_bad | is_fraction, "is not a whole number", "count", column, advice),
        Fault(numbers > MAX_COUNT, f"is more than {MAX_COUNT:,}", "count", column, advice),
    ]


def read_values(table: Table, column: str, decimal: str | None) -> tuple[pl.Series, list[Fault]]:
    """Return each row's value, and the faults of the rows whose value is bad. The column may have one currency."""
    cells = _filled_cells(table, column)
    if cells.str.contains(r"\p{Sc}").any() and cells.str.extract(_CURRENCY).drop_nulls().n_unique() == 1:
        cells = cells.str.replace(_CURRENCY, "")
    values, is_bad = read_numbers(table, column, cells, decimal)
    advice = _advise(column, "amounts of money")
    return values, [
        Fault(is_bad, "is not a number", "value", column, advice),
        Fault(values.abs() > MAX_VALUE, f"is beyond ±{MAX_VALUE:g}", "value", column, advice),
    ]


def _filled_cells(table: Table, column: str) -> pl.Series:
    cells = table.rows[column]
    return keep_where(cells, ~cells.is_in(_NO_NUMBER))


def _advise(column: str, content: str) -> str:
    return f"If {column!r} holds no {content}, pass --ignore {quote(column)}."
