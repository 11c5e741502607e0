"""The types of attribute values, and how a value of one type is read as another."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import orjson

BOOLEANS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
BOOLEANS |= {"false": False, "f": False, "no": False, "n": False, "0": False}

# Of types that are equally common, the first here counts as the usual one. Text comes last, as everything fits it.
_PRECEDENCE = ("tags", "vector", "number", "boolean", "date", "text")
_SCALAR_TYPES = {int: "number", float: "number", bool: "boolean"}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.,+Z-]+)?")
# Neither a code such as 007 nor a phone number such as +4712345678, and no more digits than a stored number holds.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def type_of(value: Any) -> str | None:
    """Return the name of a value's type, or None for what has none, such as an empty list."""
    kind = type(value)
    if kind is str:
        return "date" if _ISO_DATE.fullmatch(value) else "text"
    if kind is list and value:
        return "tags" if isinstance(value[0], str) else "vector"
    return _SCALAR_TYPES.get(kind)


def count_types(rows: Iterable[Mapping[str, Any]]) -> Counter[tuple[str, str | None]]:
    """Return how many of these rows of attributes have each pair of name and type."""
    return Counter((name, type_of(value)) for attributes in rows for name, value in attributes.items())


def usual_type(counts: Mapping[str | None, int]) -> str | None:
    """Return the most common type, from the count of each. Return None if no value has a type."""
    present = [value_type for value_type in _PRECEDENCE if counts.get(value_type, 0) > 0]
    return max(present, key=lambda value_type: counts[value_type], default=None)


def usual_types(counts: Mapping[tuple[str, str | None], int]) -> dict[str, str]:
    """Return each attribute's most common type, from the counts of pairs of name and type."""
    by_name: dict[str, dict[str | None, int]] = defaultdict(dict)
    for (name, value_type), count in counts.items():
        by_name[name][value_type] = count
    types = {name: usual_type(by_type) for name, by_type in by_name.items()}
    return {name: value_type for name, value_type in types.items() if value_type}


def as_type(value: Any, wanted: str | None) -> Any:
    """Return the value as the wanted type, if it fits without loss. Otherwise return it as it is."""
    if wanted not in _CONVERTERS or type_of(value) in (wanted, None):
        return value
    try:
        return _CONVERTERS[wanted](value)
    except (ValueError, KeyError):
        return value


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():  # a data frame writes 10002 as 10002.0
        return str(int(value))
    if isinstance(value, bool | int | float):
        return orjson.dumps(value).decode()
    raise ValueError("a list is no text")


def _as_number(value: Any) -> float:
    text = _as_text(value).strip()
    if not _PLAIN_NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("no plain number")
    number: float = orjson.loads(text)
    return number


def _as_boolean(value: Any) -> bool:
    return BOOLEANS[_as_text(value).strip().lower()]


def _as_tags(value: Any) -> list[str]:
    if isinstance(value, list):
        return [_as_text(entry) for entry in value]
    return split_tags(_as_text(value), "|")


def _as_vector(value: Any) -> list[float]:
    entries = value if isinstance(value, list) else _as_text(value).split("|")
    return [_as_number(entry) for entry in entries]


def split_tags(text: str, separator: str) -> list[str]:
    """Return the pieces between the separators, without their outer spaces and without the empty ones."""
    pieces = [piece.strip() for piece in text.split(separator)]
    return [piece for piece in pieces if piece]


_CONVERTERS: dict[str | None, Callable[[Any], Any]] = {
    "text": _as_text,
    "number": _as_number,
    "boolean": _as_boolean,
    "tags": _as_tags,
    "vector": _as_vector,
}
