"""What an attribute may be, and the form in which attributes are stored."""

import math
from collections.abc import Mapping
from typing import Any

import orjson

from cascade_errors import InvalidError

MAX_ATTRIBUTE_BYTES = 64 * 1024


def encode_attributes(attributes: Mapping[str, Any]) -> str:
    """The stored form: JSON with sorted names and no nulls, so that equal attributes are equal text."""
    entries = len(attributes) + sum(len(value) for value in attributes.values() if isinstance(value, list))
    if entries > MAX_ATTRIBUTE_BYTES:  # refused before each one is looked at
        raise InvalidError(f"take more than the limit of {MAX_ATTRIBUTE_BYTES} bytes", "attributes")
    kept = {name: _plain(name, value) for name, value in attributes.items() if value is not None}
    encoded = orjson.dumps(kept, option=orjson.OPT_SORT_KEYS)
    if len(encoded) > MAX_ATTRIBUTE_BYTES:
        raise InvalidError(f"take {len(encoded)} bytes; the limit is {MAX_ATTRIBUTE_BYTES}", "attributes")
    return encoded.decode()


def _plain(name: str, value: Any) -> Any:
    if not name:
        raise InvalidError("a name must not be empty", "attributes")
    if isinstance(value, str | bool):
        return value
    if _is_number(value):
        return _shortest(value)
    if isinstance(value, list):
        if all(isinstance(entry, str) for entry in value):
            return value
        if all(map(_is_number, value)):
            return list(map(_shortest, value))
    raise InvalidError(
        "must be text, a finite number, a boolean, a list of texts or a list of numbers", f"attributes.{name}"
    )


def _is_number(value: object) -> bool:
    return (type(value) is int and abs(value) < 2**63) or (type(value) is float and math.isfinite(value))


def _shortest(number: float) -> float:
    return int(number) if abs(number) < 2**53 and number == int(number) else number
