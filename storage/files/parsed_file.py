"""The result of reading a file: its good rows, its bad rows, and notes on how it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from storage.files.faults import Fault
from storage.files.formats.table import LINE, REASON, REST, Table

# `ParsedFile.rejects` has columns called "line" and "reason", so a file's own columns of those names are renamed.
RENAMED_COLUMNS = {"line": "line (in the file)", "reason": "reason (in the file)"}


@dataclass(frozen=True)
class ParsedFile:
    """A file that has been read and checked."""

    rows: pl.DataFrame  # the good rows: "line", then a typed column for each field
    rejects: pl.DataFrame  # the bad rows: "line", "reason", then their original cells
    notes: dict[str, Any]  # for the user: the format, the columns, warnings and so on
    advice: Sequence[str] = ()  # for the user: the options that may settle the bad rows


def split_rows(
    table: Table, values: pl.DataFrame, faults: Sequence[Fault], columns: Mapping[str, str], notes: Mapping[str, Any]
) -> ParsedFile:
    """Separate the good rows from the bad. A bad row's reason is the first of its faults.

    `values` has a typed row for each row of the table, and `columns` maps each field to its column. The table is
    used up: only its bad rows are left in it.
    """
    if REASON in table.rows.columns:
        format_fault = Fault(table.rows[REASON].is_not_null(), table.rows[REASON])
        faults = [format_fault, *faults]
    faults = [fault for fault in faults if fault.where.any()]

    bad = pl.repeat(False, table.rows.height, eager=True)
    for fault in faults:
        bad |= fault.where.fill_null(False)
    reasons = pl.repeat(None, int(bad.sum()), dtype=pl.String, eager=True)
    for fault in faults:
        reasons = reasons.fill_null(fault.reasons(table.rows, bad))

    lines = table.rows[LINE].cast(pl.Int64).alias("line")
    table.rows = _filter(table.rows, bad)  # frees the good rows' text before their values are copied
    rejects = pl.DataFrame([lines.filter(bad), reasons.alias("reason"), *_original_cells(table, columns)])
    rows = values.insert_column(0, lines)
    if faults:
        rows = _filter(rows, ~bad)
    all_notes = {**table.notes, "columns": dict(columns), **notes, "warnings": table.warnings}
    advice = dict.fromkeys(fault.advice for fault in faults if fault.advice)
    return ParsedFile(rows, rejects, all_notes, list(advice))


def _original_cells(table: Table, columns: Mapping[str, str]) -> list[pl.Series]:
    """Return the table's columns under the names that they have among the rejects."""
    new_names = RENAMED_COLUMNS
    if not table.has_header:
        # The columns take their fields' names, so that a rejects file explains itself.
        new_names = {column: field for field, column in columns.items()}
    cells = [table.rows[name].alias(new_names.get(name, name)) for name in table.columns]
    if REST in table.rows.columns and table.rows[REST].count():
        cells.append(table.rows[REST])
    return cells


def _filter(frame: pl.DataFrame, keep: pl.Series) -> pl.DataFrame:
    """Return the rows that `keep` marks."""
    # DataFrame.filter would first copy every column, to give them the same chunks. An import of 2 million ratings
    # with a bad row then peaks at about 495 MB in place of 435 MB.
    return pl.DataFrame([column.filter(keep) for column in frame])
