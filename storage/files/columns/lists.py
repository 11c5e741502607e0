"""Lists in one cell: `a|b`, JSON's `["a", "b"]`, Python's `['a', 'b']` and PostgreSQL's `{a,"b c"}`."""

import re

import orjson

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_ARRAY_ENTRY = r'"(?:[^"\\]|\\.)*+"|[^\s,{}"][^,{}"]*+'
_LIST_ENTRY = f"{_QUOTED}|{_NUMBER}"
_ARRAY, _LIST = (
    re.compile(rf"\{opening}\s*+(?:(?>{entry})(?:\s*+,\s*+(?>{entry}))*+)?\s*+\{closing}", re.DOTALL)
    for opening, entry, closing in [("{", _ARRAY_ENTRY, "}"), ("[", _LIST_ENTRY, "]")]
)


def is_bracketed(cell: str) -> bool:
    return bool(_ARRAY.fullmatch(cell) or _LIST.fullmatch(cell))


def tags(cell: str) -> list[str]:
    if _ARRAY.fullmatch(cell):
        entries = re.findall(_ARRAY_ENTRY, cell, re.DOTALL)
        return [_unquoted(entry) if entry[0] == '"' else entry.strip() for entry in entries if entry != "NULL"]
    if _LIST.fullmatch(cell):
        return [_list_entry(entry) for entry in re.findall(_LIST_ENTRY, cell, re.DOTALL)]
    return [tag for piece in cell.split("|") if (tag := piece.strip())]


def vector(cell: str) -> list[float]:
    """Raises ValueError for any entry that is no number, a NULL too: dropping it would shift the rest."""
    if cell[0] + cell[-1] in ("[]", "{}"):
        return [number(entry) for entry in cell[1:-1].split(",")] if cell[1:-1].strip() else []
    return [number(entry) for entry in cell.split("|")]


def number(text: str) -> float:
    if "_" in text:
        raise ValueError("only Python groups digits so")
    return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)


def _list_entry(entry: str) -> str:
    if entry[0] not in "\"'":
        return entry
    try:
        return orjson.loads(entry)
    except orjson.JSONDecodeError:
        return _unquoted(entry)


def _unquoted(entry: str) -> str:
    return re.sub(r"\\(.)", r"\1", entry[1:-1], flags=re.DOTALL)
