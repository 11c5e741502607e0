"""The type of an attribute column, and its values."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import orjson
import polars as pl

from storage.files.columns import lists
from storage.files.columns.dates import are_dates, read_dates
from storage.files.columns.fields import key
from storage.files.columns.numbers import count_numbers, plain_numbers
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.values import timestamps

UNREADABLE = object()
BOOLEANS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
BOOLEANS |= {"false": False, "f": False, "no": False, "n": False, "0": False}

# These stand for no value in any column but one of text, where NA may be Namibia.
_MISSING = r"(?i)^(?:|n/?a|nan|null|none|\\N|-|–|\?|#[A-Z/0]+[!?]?)$"
_BOOLEAN = r"^(?:(?i:true|false|yes|no)|t|f)$"  # a capital F is more often a sex
_CODE = r"^(?:0[0-9]+|[0-9]{19,}|\+[0-9]{7,})$"
_YEAR_1, _YEAR_10000 = -719_162 * timestamps.DAY, 2_932_897 * timestamps.DAY
_PROSE = {"title", "name", "description", "summary", "overview", "text", "url"}


def read_attribute(table: Table, column: str, given: str | None, options: ReadOptions) -> tuple[str, list[Any]]:
    """The column's type and each row's value: None where it has none, UNREADABLE where it is not of that type."""
    cells = table.rows[column]
    literals = table.literals
    if given is None and literals is not None:
        if column in literals.columns and literals[column].any():
            return _typed(cells, literals[column])
        given = "tags" if _are_tags(table, column, cells.drop_nulls()) else "text"
    present = pl.select(pl.when(~cells.str.contains(_MISSING)).then(cells)).to_series()
    kind = given or _infer(table, column, present.drop_nulls())
    if kind == "text":
        return kind, cells.to_list()
    if kind == "number":
        plain = plain_numbers(table, column, _without_currency(present), options.decimal).fill_null("")
        return kind, [cell and _attempt(lists.number, text) for cell, text in zip(present, plain, strict=True)]
    if kind == "date":
        times = read_dates(table, column, present, options.date_order)
        return kind, [cell and _iso(cell, time) for cell, time in zip(present, times, strict=True)]
    parse = _PARSERS[kind]
    return kind, [_attempt(parse, cell) if cell else None for cell in (cells if kind == "tags" else present)]


def _without_currency(cells: pl.Series) -> pl.Series:
    """Amounts are numbers only while they are all in one currency."""
    if cells.str.extract(r"(\p{Sc})").drop_nulls().n_unique() != 1:
        return cells
    return cells.str.replace(r"^(-?)\p{Sc}\s?|\s?\p{Sc}$", "${1}")


def _iso(cell: str, time: int | None) -> Any:
    """Dates are stored as ISO 8601 text, which sorts as they do. A time of day is kept unless it is midnight."""
    if time is None or not _YEAR_1 <= time < _YEAR_10000:
        return UNREADABLE
    return cell if re.match(r"\d{4}-\d\d-\d\dT", cell) else timestamps.to_iso(time).removesuffix("T00:00:00Z")


def _attempt(parse: Callable[[str], Any], cell: str) -> Any:
    try:
        return parse(cell)
    except (ValueError, KeyError):
        return UNREADABLE


_PARSERS: dict[str, Callable[[str], Any]] = {
    "boolean": lambda cell: BOOLEANS[cell.lower()],
    "tags": lists.tags,
    "vector": lists.vector,
    "json": orjson.loads,
}


def _typed(cells: pl.Series, literal: pl.Series) -> tuple[str, list[Any]]:
    """JSON and Parquet say themselves what each value is. NaN is how data frames spell a missing number."""
    values = [
        (None if cell == "NaN" else _attempt(orjson.loads, cell)) if is_literal else cell
        for cell, is_literal in zip(cells, literal, strict=True)
    ]
    kinds = {type_of(value) for value in values if value not in (None, [], UNREADABLE)}
    return " or ".join(sorted(kinds)) or "tags", values


def type_of(value: Any) -> str:
    if isinstance(value, list):
        return "vector" if value and not isinstance(value[0], str) else "tags"
    return {str: "text", bool: "boolean", dict: "json"}.get(type(value), "number")


def _infer(table: Table, column: str, cells: pl.Series) -> str:
    if cells.is_empty() or key(column) in _PROSE:
        return "text"
    if cells.str.contains(_BOOLEAN).all():
        return "boolean"
    if (numbers := count_numbers(_without_currency(cells))) == len(cells):
        return "text" if cells.str.contains(_CODE).any() else "number"
    if cells.str.contains(r'(?s)^\{\s*(?:"(?:[^"\\]|\\.)*"\s*:.*)?\}$').all() and (cells != "{}").any():
        return "json"
    if cells.str.contains(r"\b\d{4}\b").all() and are_dates(cells):
        return "date"
    bracketed = all(lists.is_bracketed(cell) for cell in cells)
    if bracketed or cells.str.contains("|", literal=True).all():
        lengths = {
            len(vector) if (vector := _attempt(_strict_vector, cell)) is not UNREADABLE else None for cell in cells
        }
        if None not in lengths and lengths != {0} and (bracketed or len(lengths) == 1):
            return "vector"
    if bracketed or _are_tags(table, column, cells):
        return "tags"
    if 2 * numbers >= len(cells) or cells.str.contains(r"^\p{Sc}\s?[\d.,]+$|^-?[\d.,]+\s?[\p{Sc}%]$").all():
        odd = table.rows[column].is_in(cells.filter(~cells.str.contains(r"^[-+]?[\d.,]+$")).implode())
        example = table.cite(column, odd) if odd.any() else "its decimal marks differ"
        table.warnings.append(f"{column} is read as text, since {example}; --type {column}=number refuses such rows")
    return "text"


def _strict_vector(cell: str) -> list[float]:
    if re.search(r'"|(?<![\d.eE+-])0\d', cell):
        raise ValueError("codes are no numbers")
    return lists.vector(cell)


def _are_tags(table: Table, column: str, cells: pl.Series) -> bool:
    """A bar in a few titles makes no tag list: bars must be common, or what they part must recur."""
    barred = cells.filter(cells.str.contains("|", literal=True))
    if barred.is_empty() or key(column) in _PROSE:
        return False
    if 10 * len(barred) >= len(cells):
        return True
    counts = Counter(tag for cell in cells for tag in lists.tags(cell))
    recurring = [counts[tag] > 1 for cell in barred for tag in lists.tags(cell)]
    if 2 * sum(recurring) >= len(recurring):
        return True
    example = table.cite(column, table.rows[column].str.contains("|", literal=True))
    table.warnings.append(f"{column} is read as text, though {example}; --type {column}=tags splits it")
    return False
