"""The result of reading a file, and the checks that part good rows from bad."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from storage.files.formats.table import LINE, REASON, REST, Table
from storage.values.ids import MAX_ID_LENGTH

# In `ParsedFile.rejects`, the file's own columns of these names step aside.
DISPLACED = {"line": "line (in the file)", "reason": "reason (in the file)"}
_ROUNDED = r"^\d[.,]\d+E\+\d\d$"  # what a spreadsheet leaves of a long id


@dataclass(frozen=True)
class ParsedFile:
    rows: pl.DataFrame
    rejects: pl.DataFrame
    notes: dict[str, Any]


@dataclass(frozen=True)
class Fault:
    """Some rows are bad for one cause, or each for its own."""

    where: pl.Series
    cause: str | pl.Series
    field: str | None = None
    column: str | None = None  # whose value the reason quotes

    def reasons(self, rows: pl.DataFrame, bad: pl.Series) -> pl.Series:
        """For each of the bad rows, the reason if this fault is among its own."""
        parts = [pl.lit(f"{self.field}: ")] if self.field else []
        if self.column is not None:
            value = pl.lit(rows[self.column].filter(bad)).str.replace(r"(?s)^(.{60}).+", "${1}...")
            parts.append(pl.format("'{}' ", value.str.replace_all(r"\p{Cc}", "\ufffd")))
        parts.append(pl.lit(self.cause if isinstance(self.cause, str) else self.cause.filter(bad)))
        return pl.select(pl.when(self.where.filter(bad)).then(pl.concat_str(parts, ignore_nulls=True))).to_series()


def read_ids(table: Table, field: str, column: str) -> tuple[pl.Series, list[Fault]]:
    """`parse_id` for a whole column."""
    ids = table.rows[column]
    faults = []
    if table.literals is not None and column in table.literals.columns:
        literal = table.literals[column]
        whole = ids.str.contains(r"^-?(?:\d+|\d{1,15}\.0+)$")
        faults.append(Fault(literal & ~whole, "must be text or a whole number", field, column))
        if (decimal := literal & ids.str.contains(".", literal=True)).any():
            ids = ids.str.replace(r"\.0+$", "").zip_with(decimal, ids)
    sample = ids.drop_nulls().head(1000)
    if (len(sample) and sample.str.contains(r"^\d+\.0$").all()) or sample.str.contains(_ROUNDED).any():
        example = table.cite(column, ids.str.contains(rf"^\d+\.0$|{_ROUNDED}"))
        table.warnings.append(f"{field} may have been saved as a number ({example}); ids are kept as they are spelled")
    length = ids.str.len_chars().fill_null(0)
    return ids, [
        Fault(length == 0, "is missing", field),
        Fault(length > MAX_ID_LENGTH, f"has more than {MAX_ID_LENGTH} characters", field, column),
        Fault(ids.str.contains("\0", literal=True), "must not contain a NUL character", field, column),
        *faults,
    ]


def sort_out(
    table: Table, values: pl.DataFrame, faults: Sequence[Fault], columns: Mapping[str, str], notes: Mapping[str, Any]
) -> ParsedFile:
    """`values` has a row for each row of the table, which is used up. A bad row is given the first of its faults."""
    if REASON in table.rows.columns:
        faults = [Fault(table.rows[REASON].is_not_null(), table.rows[REASON]), *faults]
    faults = [fault for fault in faults if fault.where.any()]
    lines = table.rows[LINE].cast(pl.Int64).alias("line")
    bad, reasons = lines.is_null(), pl.Series(dtype=pl.String)
    if faults:
        bad = pl.select(pl.any_horizontal(fault.where for fault in faults).fill_null(False)).to_series()
        reasons = pl.select(pl.coalesce(fault.reasons(table.rows, bad) for fault in faults)).to_series()
    table.rows = _filter(table.rows, bad)  # frees the good rows' text before their values are copied

    # Columns without a header take their fields' names, so that a rejects file explains itself.
    names = DISPLACED if table.notes.get("header", True) else {column: field for field, column in columns.items()}
    cells = [table.rows[name].alias(names.get(name, name)) for name in table.columns]
    if REST in table.rows.columns and table.rows[REST].count():
        cells.append(table.rows[REST])
    rejects = pl.DataFrame([lines.filter(bad), reasons.alias("reason"), *cells])
    rows = values.insert_column(0, lines)
    notes = {**table.notes, "columns": dict(columns), **notes, "warnings": table.warnings}
    return ParsedFile(_filter(rows, ~bad) if faults else rows, rejects, notes)


def _filter(frame: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
    """DataFrame.filter would first copy every column whole, to give them all the same chunks."""
    return pl.DataFrame([column.filter(keep) for column in frame])
