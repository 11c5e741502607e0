"""Read a list from one cell: `a|b`, `a, b`, JSON's `["a", "b"]`, Python's `['a', 'b']` or PostgreSQL's `{a,"b c"}`."""

import re
from collections.abc import Collection

import orjson

from storage.values.attribute_types import split_tags

_DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_SINGLE_QUOTED = r"'(?:[^'\\]|\\.)*+'"
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_BARE_WORDS = r'[^\s,{}"][^,{}"]*+'

# An "array" is PostgreSQL's, in braces. A "list" is JSON's or Python's, in square brackets.
_ARRAY_ENTRY = f"{_DOUBLE_QUOTED}|{_BARE_WORDS}"
_LIST_ENTRY = f"{_DOUBLE_QUOTED}|{_SINGLE_QUOTED}|{_NUMBER}"


def _entries_between(opening: str, entry: str, closing: str) -> re.Pattern[str]:
    """Return a pattern for entries with commas between them. It never backtracks, so a long cell cannot stall it."""
    entries = rf"(?>{entry})(?:\s*+,\s*+(?>{entry}))*+"
    return re.compile(rf"\{opening}\s*+(?:{entries})?\s*+\{closing}", re.DOTALL)


_ARRAY = _entries_between("{", _ARRAY_ENTRY, "}")
_LIST = _entries_between("[", _LIST_ENTRY, "]")


def is_bracketed(cell: str) -> bool:
    """Return whether the cell is a well-formed list in braces or square brackets."""
    return bool(_ARRAY.fullmatch(cell) or _LIST.fullmatch(cell))


def separator_of(cells: Collection[str]) -> str:
    """Return what stands between the tags of a column: a bar if any cell has one, else a semicolon, else a comma."""
    for separator in "|;":
        if any(separator in cell for cell in cells):
            return separator
    return ","


def tags(cell: str, separator: str = "|") -> list[str]:
    """Return the cell's entries as text. A cell that is no list is one tag."""
    if _ARRAY.fullmatch(cell):
        entries = re.findall(_ARRAY_ENTRY, cell, re.DOTALL)
        return [_array_entry(entry) for entry in entries if entry != "NULL"]
    if _LIST.fullmatch(cell):
        entries = re.findall(_LIST_ENTRY, cell, re.DOTALL)
        return [_list_entry(entry) for entry in entries]
    return split_tags(cell, separator)


def vector(cell: str) -> list[float]:
    """Return the cell's entries as numbers.

    Raise ValueError for an entry that is no number, even a NULL: dropping it would shift the rest.
    """
    if cell[0] + cell[-1] not in ("[]", "{}"):
        return [number(entry) for entry in cell.split("|")]
    inside = cell[1:-1]
    if not inside.strip():
        return []
    return [number(entry) for entry in inside.split(",")]


def number(text: str) -> float:
    """Return the text as a number, or raise ValueError. A whole number stays an int, which keeps all its digits."""
    if "_" in text:
        raise ValueError("only Python groups digits so")
    is_whole = text.strip().lstrip("+-").isdecimal()
    return int(text) if is_whole else float(text)


def _array_entry(entry: str) -> str:
    return _unquoted(entry) if entry.startswith('"') else entry.strip()


def _list_entry(entry: str) -> str:
    if not entry.startswith(('"', "'")):
        return entry
    try:
        return orjson.loads(entry)
    except orjson.JSONDecodeError:
        return _unquoted(entry)


def _unquoted(entry: str) -> str:
    """Return a quoted entry without its quotes and its escaping backslashes."""
    return re.sub(r"\\(.)", r"\1", entry[1:-1], flags=re.DOTALL)
