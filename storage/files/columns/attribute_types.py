"""Infer the type of an attribute column from its text cells."""

import re
from collections import Counter

import polars as pl

from storage.files.columns import lists
from storage.files.columns.dates import are_dates
from storage.files.columns.fields import name_key
from storage.files.columns.numbers import count_numbers
from storage.files.formats.table import Table

_PROSE_COLUMNS = {"title", "name", "description", "summary", "overview", "text", "url"}
# Names that promise a list, alone or as the last word: `Tags`, `product_tags`, `metaKeywords`.
_LIST_WORDS = "tags? keywords? genres? categories labels topics subjects colou?rs sizes languages interests skills"
_LIST_COLUMN = re.compile(rf"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:{'|'.join(_LIST_WORDS.split())})$")
_MAX_TAG_WORDS = 4
_SAMPLE_CELLS = 2000

_BOOLEAN = r"^(?:(?i:true|false|yes|no)|t|f)$"  # a capital F is more often a sex
CODE = r"^(?:0[0-9]+|[0-9]{19,}|\+[0-9]{7,})$"  # digits that are no quantity: 007, a long id, a phone number
_INFINITY = r"(?i)^[+\-−]?(?:inf|infinity|∞)$"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))
_JSON_OBJECT = r'(?s)^\{\s*(?:"(?:[^"\\]|\\.)*"\s*:.*)?\}$'
_FULL_YEAR = r"\b\d{4}\b"
_AMOUNT = r"^\p{Sc}\s?[\d.,]+$|^-?[\d.,]+\s?[\p{Sc}%]$"  # with a currency sign or a percent sign
_DIGITS_AND_MARKS = r"^[-+]?[\d.,]+$"
_QUOTE_OR_LEADING_ZERO = re.compile(r'"|(?<![\d.eE+-])0\d')


def infer_type(table: Table, column: str, cells: pl.Series) -> str:
    """Return the type that fits all the cells, or else "text". `cells` holds those of the column that have a value."""
    if cells.is_empty() or name_key(column) in _PROSE_COLUMNS:
        return "text"
    if cells.str.contains(_BOOLEAN).all():
        return "boolean"
    numerals = bare_numerals(cells)
    number_count = count_numbers(numerals)
    # An infinity cannot be stored. It makes its own row a bad one, and not the whole column text.
    if number_count and number_count + are_infinite(cells).sum() == len(cells) and not _is_named_list(column, cells):
        return "text" if numerals.str.contains(CODE).any() else "number"
    if cells.str.contains(_JSON_OBJECT).all() and (cells != "{}").any():
        return "json"
    if _are_full_dates(cells):
        return "date"
    if all(lists.is_bracketed(cell) for cell in cells):
        lengths = _vector_lengths(cells)
        return "vector" if any(lengths) else "tags"
    if cells.str.contains("|", literal=True).all() and len(_vector_lengths(cells)) == 1:
        return "vector"
    if are_tags(table, column, cells):
        return "tags"
    if 2 * number_count >= len(cells) or cells.str.contains(_AMOUNT).all():
        _warn_of_near_numbers(table, column, cells)
    return "text"


def infer_string_type(table: Table, column: str, cells: pl.Series) -> str:
    """Return the type of a column of JSON or Parquet strings. Those formats have numbers, so a quoted one is text."""
    if name_key(column) not in _PROSE_COLUMNS and _are_full_dates(cells):
        return "date"
    return "tags" if are_tags(table, column, cells) else "text"


def _are_full_dates(cells: pl.Series) -> bool:
    return not cells.is_empty() and cells.str.contains(_FULL_YEAR).all() and are_dates(cells)


def are_tags(table: Table, column: str, cells: pl.Series) -> bool:
    """Return whether a column's cells are lists of tags, with bars, semicolons or commas between them."""
    if name_key(column) in _PROSE_COLUMNS:
        return False
    if _is_named_list(column, cells):
        return True
    if cells.str.contains("|", literal=True).any():
        return _bars_separate_tags(table, column, cells)
    return _pieces_mix_freely(cells)


def is_list_name(column: str) -> bool:
    """Return whether a column's name says that it holds lists."""
    return bool(_LIST_COLUMN.search(column))


def _is_named_list(column: str, cells: pl.Series) -> bool:
    return is_list_name(column) and cells.str.contains("[|;,]").any()


def _pieces_mix_freely(cells: pl.Series) -> bool:
    """Return whether the commas or semicolons in a column separate tags, to judge by what stands between them.

    Tags are short, come in varying numbers, and each may stand first or later. The clauses of prose do not recur, and
    the parts of `Portland, OR` or `Davis, Miles` keep their places.
    """
    if not cells.str.contains("[;,]").any():
        return False
    sample = cells.gather_every(1 + len(cells) // _SAMPLE_CELLS).to_list()
    separator = lists.separator_of(sample)
    rows = [pieces for cell in sample if (pieces := lists.tags(cell, separator))]
    pairs = sum(len(pieces) == 2 for pieces in rows)
    if pairs > 0.9 * len(rows):
        return False
    firsts = {pieces[0] for pieces in rows}
    laters = {piece for pieces in rows for piece in pieces[1:]}
    movable = {piece for piece in firsts & laters if len(piece.split()) <= _MAX_TAG_WORDS and not piece.isdigit()}
    listed = [piece for pieces in rows if len(pieces) > 1 for piece in pieces]
    movable_count = sum(piece in movable for piece in listed)
    return len(movable) > 1 and movable_count > 0.6 * len(listed)


def _bars_separate_tags(table: Table, column: str, cells: pl.Series) -> bool:
    """Return whether the bars in a column separate tags.

    A bar in a few titles makes no tag list. A tenth of the cells must have one, or half of what they separate must
    occur again.
    """
    with_bars = cells.filter(cells.str.contains("|", literal=True))
    if 10 * len(with_bars) >= len(cells):
        return True
    counts = Counter(tag for cell in cells for tag in lists.tags(cell))
    recurs = [counts[tag] > 1 for cell in with_bars for tag in lists.tags(cell)]
    if 2 * sum(recurs) >= len(recurs):
        return True
    example = table.cite(column, table.rows[column].str.contains("|", literal=True))
    table.warnings.append(f"{column} is read as text, though {example}; --type {column}=tags splits it")
    return False


def are_infinite(cells: pl.Series) -> pl.Series:
    """Return which cells spell an infinity."""
    return cells.str.contains(_INFINITY)


def bare_numerals(cells: pl.Series) -> pl.Series:
    """Return the cells with ASCII digits for full-width ones, and without their currency sign if they have only one.

    Amounts in several currencies are no numbers.
    """
    cells = cells.str.replace_many(_FULL_WIDTH)
    signs = cells.str.extract(r"(\p{Sc})").drop_nulls()
    if signs.n_unique() != 1:
        return cells
    return cells.str.replace(r"^(-?)\p{Sc}\s?|\s?\p{Sc}$", "${1}")


def _vector_lengths(cells: pl.Series) -> set[int]:
    """Return the lengths of the cells as vectors, or an empty set if any cell holds something other than numbers."""
    lengths = set()
    for cell in cells:
        if _QUOTE_OR_LEADING_ZERO.search(cell):  # "12" and 007 are codes
            return set()
        try:
            lengths.add(len(lists.vector(cell)))
        except ValueError:
            return set()
    return lengths


def _warn_of_near_numbers(table: Table, column: str, cells: pl.Series) -> None:
    strays = cells.filter(~cells.str.contains(_DIGITS_AND_MARKS))
    is_stray = table.rows[column].is_in(strays.implode())
    cause = table.cite(column, is_stray) if is_stray.any() else "its decimal marks differ"
    table.warnings.append(f"{column} is read as text, since {cause}; --type {column}=number refuses such rows")
