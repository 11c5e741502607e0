"""Items by attribute value, sorted, so that any comparison is one slice."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from service.training.texts import Texts

_KEPT_CHARACTERS = 100
_LONGEST_SET = 100


class Postings(Part):
    """The items that have `values[v]` are `items[starts[v]:starts[v + 1]]`."""

    values: Floats | Texts  # ascending
    starts: Ints
    items: Ints

    def find(self, operator: str, value: Any) -> Ints:
        values: Any = self.values
        key = _key(value)
        low = 0 if "<" in operator else (bisect_left if "=" in operator else bisect_right)(values, key)
        high = len(values) if ">" in operator else (bisect_right if "=" in operator else bisect_left)(values, key)
        return self.items[self.starts[low] : self.starts[high]]


class Column(Part):
    name: str
    items: Ints  # that have the attribute
    postings: dict[str, Postings]  # by kind of value


def kind(value: Any) -> str:
    return "text" if isinstance(value, str) else "boolean" if isinstance(value, bool) else "number"


def build(things: Iterable[tuple[int, Attributes]]) -> list[Column]:
    """From pairs of an item and its attributes."""
    holders: dict[str, list[int]] = defaultdict(list)
    found: dict[str, dict[str, dict[Any, list[int]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for item, attributes in things:
        for name, value in attributes.items():
            holders[name].append(item)
            for entry in _entries(value):
                found[name][kind(entry)][_key(entry)].append(item)
    return [
        Column(name, np.array(items, np.int32), {sort: _postings(by_value) for sort, by_value in found[name].items()})
        for name, items in holders.items()
    ]


def _entries(value: Any) -> list[Any]:
    """A short list of whole numbers, such as sizes, is a set like a tag list. Other vectors can't be compared."""
    if not isinstance(value, list):
        return [value]
    is_set = value and (
        isinstance(value[0], str) or (len(value) <= _LONGEST_SET and all(type(n) is int for n in value))
    )
    return value if is_set else []


def _key(value: Any) -> Any:
    if not isinstance(value, str):
        return float(value)
    if len(value) <= _KEPT_CHARACTERS:
        return value
    return value[:_KEPT_CHARACTERS] + hashlib.blake2b(value.encode(), digest_size=8).hexdigest()


def _postings(by_value: dict[Any, list[int]]) -> Postings:
    values = sorted(by_value)
    items = np.array([item for value in values for item in by_value[value]], np.int32)
    starts = np.cumsum([0, *(len(by_value[value]) for value in values)])
    return Postings(Texts.of(values) if isinstance(values[0], str) else np.array(values), starts, items)
