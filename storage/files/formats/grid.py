"""What text files and worksheets share: a header somewhere near the top, or none, and untidy cells."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.columns.fields import Fields, key, listing
from storage.files.formats.formula_guard import unguard
from storage.files.formats.table import BOOKKEEPING, LINE, REASON, Table, unnamed
from storage.files.limits import check_columns

HEAD_ROWS = 50
Head = Sequence[Sequence[str]]  # the first rows that are not empty


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def named_header(head: Head, fields: Fields) -> int | None:
    """The first row that names every required field."""
    sure = {key(fields.options.columns.get(field, field)) for field in fields.required}
    widest = max(map(filled, head), default=0)
    found = []
    for index, row in enumerate(head):
        named = fields.named_in(row)
        # A lone word such as "product" may be a value, unless only titles stand above it.
        below_titles = all(filled(above) < filled(row) for above in head[:index])
        if named >= set(fields.required) and (len(named) > 1 or sure & set(map(key, row)) or below_titles):
            found.append(index)
    # A title may be such a word too.
    return min(found, key=lambda index: filled(head[index]) == 1 < widest, default=None)


def find_header(head: Head, fields: Fields) -> tuple[int | None, list[str]]:
    """The header's index, if there is one, and a name for each column."""
    if not head:
        raise NoRowsError
    index = None if fields.options.header is False else named_header(head, fields)
    if index is None:
        widest = max(map(filled, head))
        index = next(index for index, row in enumerate(head) if 2 * filled(row) > widest)
        if fields.options.header is False or (fields.options.header is None and _is_data(head[index], fields)):
            widths = Counter(map(len, head))
            names = list(map(unnamed, range(max(widths, key=lambda width: (widths[width], width)))))
            check_columns(names)
            return None, names
    check_columns([cell.strip() for cell in head[index]])
    cells = pl.select(unguard(pl.lit(pl.Series(head[index], dtype=pl.String)).str.strip_chars())).to_series()
    names = [cell or unnamed(index) for index, cell in enumerate(cells)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidError(f"the header has {listing(twice)} more than once; give each column its own name")
    return index, [f"_{name}" if name in BOOKKEEPING else name for name in names]


def _is_data(row: Sequence[str], fields: Fields) -> bool:
    telling = row[:4] if "rating" in fields.ranks else row[:1]
    return not fields.named_in(row) and any(re.match(r"\s*-?\d", cell) for cell in telling)


def trim(rows: pl.DataFrame) -> pl.DataFrame:
    """Takes outer spaces and an export's apostrophes off the cells, and makes empty ones null."""
    untidy = rows.select((~pl.col(pl.String).str.contains(r"^[^\s'](?s:.*[^\s'])?$")).any())
    names = [column.name for column in untidy if column.item() and column.name not in BOOKKEEPING]
    return rows.with_columns(unguard(pl.col(names).str.strip_chars().replace("", None)))


def to_table(rows: pl.DataFrame, has_header: bool, notes: dict[str, Any]) -> Table:
    """Drops empty rows, and marks rows that repeat the header."""
    rows = rows.drop([f"_{name}" for name in BOOKKEEPING], strict=False)
    names = [name for name in rows.columns if name not in BOOKKEEPING]
    if all(rows[name].has_nulls() for name in names):
        rows = rows.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))
    repeats = pl.all_horizontal(pl.col(name) == name for name in names)
    if has_header and rows.select(repeats.any()).item():
        earlier = pl.col(REASON) if REASON in rows.columns else None
        rows = rows.with_columns(pl.when(repeats).then(pl.lit("repeats the header")).otherwise(earlier).alias(REASON))
    return Table(rows, notes | {"header": has_header})
