"""Read CSV and its relatives: find the separator and the header, then have the rows parsed."""

import io
from collections import Counter

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.fields import Fields
from storage.files.formats import csv_parsers, grid
from storage.files.formats.table import Table

_SEPARATORS = ("\t", "::", ";", ",", "|")  # the less likely a mark is inside a value, the earlier
_SUBSTITUTE = "\x1f"  # replaces a separator of several bytes, which neither parser takes
_HEAD_BYTES = 2**20


def read_delimited(data: bytes, fields: Fields) -> Table:
    """Return the table in UTF-8 text whose cells stand between separators."""
    top = data[:_HEAD_BYTES].decode(errors="ignore")
    separator = _given_separator(fields.options.separator) or _detect_separator(top, fields)
    quotes = fields.options.quotes and separator != "::"
    head = _read_head(top, separator, quotes)
    header_index, names = grid.find_header(head.rows, fields)

    one_byte = _as_one_byte(separator)
    layout = csv_parsers.Layout(one_byte, quotes, head.lines_through(header_index), names)
    if one_byte == separator:
        rows = csv_parsers.parse(data, layout)
    else:
        substituted = data.replace(separator.encode(), one_byte.encode())
        rows = csv_parsers.parse(substituted, layout)
        rows = rows.with_columns(pl.col(pl.String).str.replace_all(one_byte, separator, literal=True))
    notes = {"format": "csv", "separator": separator, "lines_above_header": head.lines_above(header_index)}
    return grid.to_table(rows, header_index is not None, notes)


def _given_separator(option: str | None) -> str | None:
    if option in ("tab", "\\t"):
        return "\t"
    if option and set(option) & set('"\r\n'):
        raise InvalidError("cannot be a quote or a line end", "--separator")
    return option


def _as_one_byte(separator: str) -> str:
    return separator if len(separator.encode()) == 1 else _SUBSTITUTE


def _read_head(top: str, separator: str, quotes: bool) -> grid.Head:
    one_byte = _as_one_byte(separator)
    text = io.StringIO(top.replace(separator, one_byte), newline="")
    reader = csv_parsers.csv_reader(text, one_byte, quotes, strict=False)
    head = grid.Head(rows=[], last_lines=[])
    for row in reader:
        if grid.count_filled(row):
            head.rows.append(row)
            head.last_lines.append(reader.line_num)
        if len(head.rows) == grid.HEAD_ROWS:
            break
    return head


def _detect_separator(top: str, fields: Fields) -> str:
    """Return the separator that brings out the widest header, or else the one that splits the most rows alike.

    csv.Sniffer knows no header, and so is misled by titles, decimal commas and tag lists.
    """
    rows_by = {separator: _read_head(top, separator, fields.options.quotes).rows for separator in (*_SEPARATORS, " ")}

    header_widths = {}
    for separator in (",", *_SEPARATORS):  # the comma wins a tie
        rows = rows_by[separator]
        index = grid.find_named_header(rows, fields)
        if index is not None:
            header_widths[separator] = len(rows[index])
    if header_widths:
        return max(header_widths, key=lambda separator: header_widths[separator])

    alike = {separator: _count_split_alike(rows) for separator, rows in rows_by.items()}
    best = max(_SEPARATORS, key=lambda separator: alike[separator])
    if alike[best]:
        return best
    return " " if alike[" "] else ","


def _count_split_alike(rows: grid.Rows) -> int:
    """Return how many rows have the most common number of cells, among those that have several."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values(), default=0)
