"""What CSV files and worksheets share: finding the header among the first rows, and tidying the cells."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.columns.fields import Fields, listing, name_key
from storage.files.formats.formula_guard import unguard
from storage.files.formats.table import BOOKKEEPING, LINE, REASON, Table, unnamed
from storage.files.limits import check_columns

HEAD_ROWS = 50
Rows = Sequence[Sequence[str]]

_TIDY_CELL = r"^[^\s'](?s:.*[^\s'])?$"  # not empty, with no space or apostrophe at either end


class Head(NamedTuple):
    """A file's first rows that are not empty, and the line on which each of them ends."""

    rows: list[list[str]]
    last_lines: list[int]

    def lines_through(self, header_index: int | None) -> int:
        """Return the number of lines up to the header's end, or 0 without a header."""
        return 0 if header_index is None else self.last_lines[header_index]

    def lines_above(self, header_index: int | None) -> int:
        """Return the number of lines up to the end of the titles above the header, or 0 without any."""
        return self.last_lines[header_index - 1] if header_index else 0


def count_filled(row: Sequence[str]) -> int:
    """Return how many cells hold more than spaces."""
    return sum(bool(cell.strip()) for cell in row)


def find_named_header(head: Rows, fields: Fields) -> int | None:
    """Return the index of the first row that names every required field, or None."""
    exact_names = {name_key(fields.options.columns.get(field, field)) for field in fields.required}
    filled = [count_filled(row) for row in head]
    candidates = []
    for index, row in enumerate(head):
        named = fields.named_in(row)
        if not named.issuperset(fields.required):
            continue
        # A lone word such as "product" may be a value, unless only titles stand above it.
        has_exact_name = any(name_key(cell) in exact_names for cell in row)
        below_titles = all(above < filled[index] for above in filled[:index])
        if len(named) > 1 or has_exact_name or below_titles:
            candidates.append(index)
    # A title may be such a word too, so a row of several cells is preferred.
    for index in candidates:
        if filled[index] > 1:
            return index
    return candidates[0] if candidates else None


def find_header(head: Rows, fields: Fields) -> tuple[int | None, list[str]]:
    """Return the header's index, or None if there is no header, and a name for each column."""
    if not head:
        raise NoRowsError
    index = _header_index(head, fields)
    if index is None:
        return None, _numbered_names(head)
    return index, _header_names(head[index])


def _header_index(head: Rows, fields: Fields) -> int | None:
    if fields.options.header is False:
        return None
    index = find_named_header(head, fields)
    if index is not None:
        return index
    # Titles are narrow. The table starts at the first row that is more than half as full as the fullest.
    fullest = max(count_filled(row) for row in head)
    index = next(index for index, row in enumerate(head) if 2 * count_filled(row) > fullest)
    if fields.options.header is None and _is_data(head[index], fields):
        return None
    return index


def _is_data(row: Sequence[str], fields: Fields) -> bool:
    """Return whether a row names no field, and has a number where an id, a rating or a time would stand."""
    field_cells = row[:4] if "rating" in fields.known_names else row[:1]
    has_number = any(re.match(r"\s*-?\d", cell) for cell in field_cells)
    return has_number and not fields.named_in(row)


def _numbered_names(head: Rows) -> list[str]:
    widths = Counter(len(row) for row in head)
    usual_width = max(widths, key=lambda width: (widths[width], width))
    names = [unnamed(index) for index in range(usual_width)]
    check_columns(names)
    return names


def _header_names(header: Sequence[str]) -> list[str]:
    check_columns([cell.strip() for cell in header])
    stripped = pl.Series(header, dtype=pl.String).str.strip_chars()
    cells = pl.select(unguard(pl.lit(stripped))).to_series()
    names = [cell or unnamed(index) for index, cell in enumerate(cells)]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise InvalidError(f"the header has {listing(repeated)} more than once; give each column its own name")
    # A rejects file's added columns must not clash with this read's own. `to_table` drops them.
    return [f"_{name}" if name in BOOKKEEPING else name for name in names]


def to_table(rows: pl.DataFrame, has_header: bool, notes: dict[str, Any]) -> Table:
    """Return parsed rows as a table: cells trimmed, empty rows dropped, and rows that repeat the header marked bad."""
    is_rejects_file = f"_{REASON}" in rows.columns
    rows = rows.drop([f"_{name}" for name in BOOKKEEPING], strict=False)
    names = [name for name in rows.columns if name not in BOOKKEEPING]
    rows = _trim(rows, names)
    if all(rows[name].has_nulls() for name in names):
        rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    repeats_header = pl.all_horizontal(pl.col(name) == name for name in names)
    if has_header and rows.select(repeats_header.any()).item():
        earlier_reason = pl.col(REASON) if REASON in rows.columns else None
        reason = pl.when(repeats_header).then(pl.lit("repeats the header")).otherwise(earlier_reason)
        rows = rows.with_columns(reason.alias(REASON))
    return Table(rows, notes | {"header": has_header}, is_rejects_file=is_rejects_file)


def _trim(rows: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Take outer spaces and an export's apostrophes off the cells, and make empty ones null."""
    is_tidy = rows.select(pl.col(names).str.contains(_TIDY_CELL).all())
    untidy = [name for name in names if not is_tidy[name].item()]
    stripped = pl.col(untidy).str.strip_chars().replace("", None)
    return rows.with_columns(unguard(stripped))
