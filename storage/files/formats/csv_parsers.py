"""Two parsers that split CSV into cells: Polars for regular files, and the csv module for all others.

A file is regular if each line is one whole row. Both parsers return the cells as text, untrimmed, beside each row's
line number.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl

from cascade_errors import InvalidError
from storage.files.formats.grid import count_filled
from storage.files.formats.table import LINE, REASON, REST, unnamed
from storage.files.limits import check_cells, check_rows

_HEAD_BYTES = 2**20
_MAX_REGULAR_COLUMNS = 100  # the pattern that checks a line grows with the columns
_BATCH_CELLS = 500_000

csv.field_size_limit(16 * 2**20)


@dataclass(frozen=True)
class Layout:
    """How a CSV file is laid out."""

    separator: str  # one byte
    quotes: bool  # whether quotation marks enclose cells
    skipped_lines: int  # the header, and any lines above it
    names: list[str]


def parse(data: bytes, layout: Layout) -> pl.DataFrame:
    """Return the rows of UTF-8 CSV."""
    # With the csv module alone, an import of 2 million ratings takes 7.4 s in place of 4.3 s.
    if is_regular(data, layout):
        return parse_with_polars(data, layout)
    return parse_with_csv_module(data, layout)


def csv_reader(text: io.TextIOBase, separator: str, quotes: bool, strict: bool) -> Any:
    """Return the csv module's reader for this dialect."""
    quote = '"' if quotes else None
    return csv.reader(text, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def is_regular(data: bytes, layout: Layout) -> bool:
    """Return whether each line is one whole row, or empty. Only then are Polars' rows sure to be the file's lines."""
    width = len(layout.names)
    has_lone_returns = data.count(b"\r", 0, _HEAD_BYTES) > data.count(b"\r\n", 0, _HEAD_BYTES + 1)
    if layout.separator == " " or has_lone_returns or width > _MAX_REGULAR_COLUMNS:
        return False

    separator = rf"\x{ord(layout.separator):02x}"
    cell = rf"[^{separator}\r]*"
    if layout.quotes:
        cell = rf'(?:[^{separator}\r"]*|"(?:[^"]|"")*")'
    row = f"{cell}(?:{separator}{cell}){{{width - 1}}}"
    fits = pl.col("line").str.contains(f"^(?:{row})?$")
    lines = pl.scan_lines(data).slice(layout.skipped_lines)
    all_fit, line_count = lines.select(fits.all(), pl.len()).collect(engine="streaming").row(0)
    check_rows(line_count)
    return all_fit and line_count > 0


def parse_with_polars(data: bytes, layout: Layout) -> pl.DataFrame:
    """Return the rows of a regular file."""
    rows = pl.read_csv(
        data,
        has_header=False,
        separator=layout.separator,
        quote_char='"' if layout.quotes else None,
        skip_lines=layout.skipped_lines,
        schema={unnamed(index): pl.String for index in range(len(layout.names))},
        missing_columns="insert",
    )
    rows.columns = layout.names
    return rows.with_row_index(LINE, layout.skipped_lines + 1)


def parse_with_csv_module(data: bytes, layout: Layout) -> pl.DataFrame:
    """Return the rows of any file. A row with too few or too many cells has a REASON, and its surplus in REST."""
    schema = {LINE: pl.UInt32, REASON: pl.String, REST: pl.String} | dict.fromkeys(layout.names, pl.String)
    frames = [pl.DataFrame(schema=schema)]
    rows = _fitted_rows(data, layout)
    height = 0
    while batch := list(islice(rows, _BATCH_CELLS // len(schema))):
        columns = zip(*batch, strict=True)
        frame = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema)
        check_rows(frame[LINE][-1])
        height += frame.height
        check_cells(height * len(layout.names), len(data))
        frames.append(frame)
    return pl.concat(frames, rechunk=False)


def _fitted_rows(data: bytes, layout: Layout) -> Iterator[tuple]:
    """Yield each row as its LINE, REASON and REST, followed by exactly one cell for each column."""
    width = len(layout.names)
    # A row may stop short of the columns at the end that have no name.
    named_positions = [index + 1 for index, name in enumerate(layout.names) if name != unnamed(index)]
    needed = max(named_positions, default=width)
    for line, row in _numbered_rows(data, layout):
        if len(row) == width:
            yield (line, None, None, *row)
            continue
        if not count_filled(row):
            continue
        padded = row + [""] * width
        surplus = row[width:]
        reason = None
        rest = None
        if len(row) < needed or count_filled(surplus):
            reason = f"the number of cells is {len(row)}, not {width}"
            rest = layout.separator.join(surplus) or None
        yield (line, reason, rest, *padded[:width])


def _numbered_rows(data: bytes, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line on which it starts."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    for _ in range(layout.skipped_lines):
        text.readline()
    reader = csv_reader(text, layout.separator, layout.quotes, strict=True)
    line = layout.skipped_lines + 1
    try:
        for row in reader:
            yield line, row
            line = layout.skipped_lines + reader.line_num + 1
    except csv.Error as error:
        raise InvalidError(
            f"line {line}: a quoted cell does not end where it should ({error}); "
            "mend it, or pass --no-quotes if quotes in this file are plain text"
        ) from None
