"""The rule for what an attribute may be, and the form in which attributes are stored."""

import math
from collections.abc import Mapping
from typing import Any

import orjson

from cascade_errors import InvalidError

MAX_ATTRIBUTE_BYTES = 64 * 1024


def encode_attributes(attributes: Mapping[str, Any]) -> str:
    """Return attributes in their stored form, or raise InvalidError.

    That form is JSON with sorted names and no nulls, so that equal attributes are equal text.
    """
    list_entries = sum(len(value) for value in attributes.values() if isinstance(value, list))
    if len(attributes) + list_entries > MAX_ATTRIBUTE_BYTES:  # each takes a byte at least, so none need be looked at
        raise InvalidError(f"take more than the limit of {MAX_ATTRIBUTE_BYTES} bytes", "attributes")
    kept = {name: _stored_value(name, value) for name, value in attributes.items() if value is not None}
    return encode_checked(kept)


def encode_checked(attributes: Mapping[str, Any]) -> str:
    """Return the stored form of values that have each been stored or encoded before. Only their size is checked."""
    encoded = orjson.dumps(attributes, option=orjson.OPT_SORT_KEYS)
    if len(encoded) > MAX_ATTRIBUTE_BYTES:
        raise InvalidError(f"take {len(encoded)} bytes; the limit is {MAX_ATTRIBUTE_BYTES}", "attributes")
    return encoded.decode()


def _stored_value(name: str, value: Any) -> Any:
    if not name:
        raise InvalidError("a name must not be empty", "attributes")
    if isinstance(value, str | bool):
        return value
    if _is_number(value):
        return _shortest(value)
    if isinstance(value, list):
        if all(isinstance(entry, str) for entry in value):
            return value
        if all(_is_number(entry) for entry in value):
            return [_shortest(entry) for entry in value]
    raise InvalidError(
        "must be text, a finite number, a boolean, a list of texts or a list of numbers", f"attributes.{name}"
    )


def _is_number(value: object) -> bool:
    if type(value) is int:
        return abs(value) < 2**63
    return type(value) is float and math.isfinite(value)


def _shortest(number: float) -> float:
    """Return a whole number as an int, so that 2.0 and 2 are stored alike."""
    if abs(number) < 2**53 and number == int(number):
        return int(number)
    return number
