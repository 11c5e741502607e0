"""CSV and its relatives."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.fields import Fields
from storage.files.formats import grid
from storage.files.formats.table import LINE, REASON, REST, Table, unnamed
from storage.files.limits import check_rows

_SEPARATORS = ("\t", "::", ";", ",", "|")  # the less likely a mark is inside a value, the earlier
_STAND_IN = "\x1f"  # for a separator of several bytes, which neither parser takes
_HEAD_BYTES = 2**20
_MAX_PATTERN_CELLS = 100
_BATCH_CELLS = 500_000

csv.field_size_limit(16 * 2**20)


def read_delimited(data: bytes, fields: Fields) -> Table:
    """`data` is UTF-8."""
    options = fields.options
    top = data[:_HEAD_BYTES].decode(errors="ignore")
    separator = {"tab": "\t", "\\t": "\t"}.get(options.separator or "", options.separator) or _separator(top, fields)
    if set(separator) & set('"\r\n'):
        raise InvalidError("cannot be a quote or a line end", "--separator")
    quotes = options.quotes and separator != "::"
    head, last_lines = _head(top, separator, quotes)
    index, names = grid.find_header(head, fields)
    skip = 0 if index is None else last_lines[index]

    mark = _mark(separator)
    if mark != separator:
        data = data.replace(separator.encode(), mark.encode())
    plain, regular = _cell_patterns(mark, quotes)
    is_plain = _every_line_fits(data, mark, plain, skip, len(names))
    if is_plain or _every_line_fits(data, mark, regular, skip, len(names)):
        rows = _read_regular(data, mark, quotes, skip, names)
    else:
        rows = pl.concat(_read_irregular(data, mark, quotes, skip, names), rechunk=False)
    if mark != separator:
        rows = rows.with_columns(pl.col(pl.String).str.replace_all(mark, separator, literal=True))
    notes = {"format": "csv", "separator": separator, "lines_above_header": last_lines[index - 1] if index else 0}
    return grid.to_table(rows if is_plain else grid.trim(rows), index is not None, notes)


def _mark(separator: str) -> str:
    return separator if len(separator.encode()) == 1 else _STAND_IN


def _reader(text: io.TextIOBase, mark: str, quotes: bool, strict: bool) -> Any:
    return csv.reader(text, delimiter=mark, quotechar='"' if quotes else None, skipinitialspace=True, strict=strict)


def _head(top: str, separator: str, quotes: bool) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    mark = _mark(separator)
    reader = _reader(io.StringIO(top.replace(separator, mark), newline=""), mark, quotes, strict=False)
    rows = [(row, reader.line_num) for row in islice(filter(grid.filled, reader), grid.HEAD_ROWS)]
    return [row for row, _ in rows], [line for _, line in rows]


def _separator(top: str, fields: Fields) -> str:
    """The one that brings out a header; failing that, the one that splits the most rows alike.

    csv.Sniffer knows no header, and so is misled by titles, decimal commas and tag lists.
    """
    heads = {separator: _head(top, separator, fields.options.quotes)[0] for separator in (",", *_SEPARATORS, " ")}
    headers = {separator: grid.named_header(heads[separator], fields) for separator in (",", *_SEPARATORS)}
    widths = {separator: len(heads[separator][index]) for separator, index in headers.items() if index is not None}
    if widths:
        return max(widths, key=widths.__getitem__)

    def alike(separator: str) -> int:
        return max(Counter(len(row) for row in heads[separator] if len(row) > 1).values(), default=0)

    best = max(_SEPARATORS, key=alike)
    return best if alike(best) else " " if alike(" ") else ","


def _cell_patterns(mark: str, quotes: bool) -> tuple[str, str]:
    """A cell that needs no trimming, and any cell that Polars reads as the csv module does."""
    other = f'\\x{ord(mark):02x}\r"' if quotes else f"\\x{ord(mark):02x}\r"
    edge = rf"[^\s'{other}]"
    plain, regular = f"(?:{edge}(?:[^{other}]*{edge})?)?", f"[^{other}]*"
    return plain, f'{regular}|"(?:[^"]|"")*"' if quotes else regular


def _every_line_fits(data: bytes, mark: str, cell: str, skip: int, width: int) -> bool:
    """Whether each line is one whole row, or empty. Only then are Polars' rows sure to be the file's lines."""
    lone_returns = data.count(b"\r", 0, _HEAD_BYTES) > data.count(b"\r\n", 0, _HEAD_BYTES + 1)
    if mark == " " or lone_returns or width > _MAX_PATTERN_CELLS:
        return False
    row = pl.col("line").str.contains(rf"^(?:(?:{cell})(?:\x{ord(mark):02x}(?:{cell})){{{width - 1}}})?$")
    regular, count = pl.scan_lines(data).slice(skip).select(row.all(), pl.len()).collect(engine="streaming").row(0)
    check_rows(count)
    return regular and count > 0


def _read_regular(data: bytes, mark: str, quotes: bool, skip: int, names: list[str]) -> pl.DataFrame:
    rows = pl.read_csv(
        data,
        has_header=False,
        separator=mark,
        quote_char='"' if quotes else None,
        skip_lines=skip,
        schema=dict.fromkeys(map(unnamed, range(len(names))), pl.String),
        missing_columns="insert",
    )
    rows.columns = names
    return rows.with_row_index(LINE, skip + 1)


def _read_irregular(data: bytes, mark: str, quotes: bool, skip: int, names: list[str]) -> Iterator[pl.DataFrame]:
    schema = {LINE: pl.UInt32, REASON: pl.String, REST: pl.String} | dict.fromkeys(names, pl.String)
    rows = _rows(data, mark, quotes, skip, names)
    yield pl.DataFrame(schema=schema)
    while batch := list(islice(rows, _BATCH_CELLS // len(schema))):
        check_rows(batch[-1][0])
        yield pl.DataFrame(dict(zip(schema, zip(*batch, strict=True), strict=True)), schema=schema)


def _rows(data: bytes, mark: str, quotes: bool, skip: int, names: list[str]) -> Iterator[tuple]:
    width = len(names)
    needed = max((index + 1 for index, name in enumerate(names) if name != unnamed(index)), default=width)
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = _reader(text, mark, quotes, strict=True)
    for _ in range(skip):
        text.readline()
    line = skip + 1
    try:
        for row in reader:
            if len(row) == width:
                yield (line, None, None, *row)
            elif grid.filled(row):
                fits = len(row) >= needed and not grid.filled(row[width:])
                reason = None if fits else f"the number of cells is {len(row)}, not {width}"
                yield (line, reason, None if fits else mark.join(row[width:]) or None, *(row + [""] * width)[:width])
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InvalidError(
            f"line {line}: a quoted cell does not end where it should ({error}); "
            "mend it, or pass --no-quotes if quotes in this file are plain text"
        ) from None
