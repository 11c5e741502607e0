"""An inverted index from attribute values to items. The values are sorted, so that any comparison is one slice."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from service.training.texts import Texts

_MAX_KEY_CHARACTERS = 100
_MAX_SET_LENGTH = 100

ItemsByValue = dict[Any, list[int]]


class Numbers(Part):
    """A read-only list of floats and 64-bit integers, all exact, which no single NumPy type can hold.

    Number `n` is `rounded[n] + remainders[n]`. Only an integer beyond 2^53 has a remainder.
    """

    rounded: Floats
    remainders: Ints

    @classmethod
    def of(cls, numbers: Sequence[int | float]) -> "Numbers":
        remainders = [int(number) - int(float(number)) for number in numbers]
        return cls(np.array(numbers, np.float64), np.array(remainders, np.int16))

    def __len__(self) -> int:
        return len(self.rounded)

    def __getitem__(self, position: int) -> int | float:
        # Python compares an int with a float exactly, where NumPy's scalars would round the int.
        rounded = self.rounded.item(position)
        remainder = self.remainders.item(position)
        return int(rounded) + remainder if remainder else rounded


class Postings(Part):
    """The items by value, for one attribute and one kind of value.

    The items that have `values[v]` are `items[starts[v]:starts[v + 1]]`.
    """

    values: Numbers | Texts  # ascending
    starts: Ints
    items: Ints

    def find(self, operator: str, value: Any) -> Ints:
        """Return the items that have a value which is =, <, <=, > or >= this one."""
        values: Any = self.values
        key = _key(value)
        first = 0
        end = len(values)
        if operator in ("=", ">="):
            first = bisect_left(values, key)
        elif operator == ">":
            first = bisect_right(values, key)
        if operator in ("=", "<="):
            end = bisect_right(values, key)
        elif operator == "<":
            end = bisect_left(values, key)
        return self.items[self.starts[first] : self.starts[end]]


class Column(Part):
    """The index of one attribute."""

    name: str
    items: Ints  # all that have the attribute
    postings: dict[str, Postings]  # by kind of value


def kind_of(value: Any) -> str:
    """Return "text", "boolean" or "number". Only values of one kind are compared."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, bool):
        return "boolean"
    return "number"


def build(catalogue: Iterable[tuple[int, Attributes]]) -> list[Column]:
    """Return a column for each attribute, from pairs of an item and its attributes."""
    items_by_name: dict[str, list[int]] = defaultdict(list)
    by_name_and_kind: dict[str, dict[str, ItemsByValue]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for item, attributes in catalogue:
        for name, attribute in attributes.items():
            items_by_name[name].append(item)
            for value in _comparable_values(attribute):
                items_by_value = by_name_and_kind[name][kind_of(value)]
                items_by_value[_key(value)].append(item)

    columns = []
    for name, items in items_by_name.items():
        postings = {kind: _to_postings(items_by_value) for kind, items_by_value in by_name_and_kind[name].items()}
        columns.append(Column(name, np.array(items, np.int32), postings))
    return columns


def _comparable_values(attribute: Any) -> list[Any]:
    """Return the values of an attribute that a filter can compare with.

    A list of tags is a set of values, and so is a short list of whole numbers, such as sizes. Other vectors have none.
    """
    if not isinstance(attribute, list):
        return [attribute]
    if attribute and isinstance(attribute[0], str):
        return attribute
    if len(attribute) <= _MAX_SET_LENGTH and all(type(number) is int for number in attribute):
        return attribute
    return []


def _key(value: Any) -> Any:
    """Return the value as the index holds it. A long text is cut short, and a hash keeps it apart from others."""
    if not isinstance(value, str) or len(value) <= _MAX_KEY_CHARACTERS:
        return value
    digest = hashlib.blake2b(value.encode(), digest_size=8).hexdigest()
    return value[:_MAX_KEY_CHARACTERS] + digest


def _to_postings(items_by_value: ItemsByValue) -> Postings:
    keys = sorted(items_by_value)
    values = Texts.of(keys) if isinstance(keys[0], str) else Numbers.of(keys)
    counts = [len(items_by_value[key]) for key in keys]
    starts = np.cumsum([0, *counts])
    items = np.array([item for key in keys for item in items_by_value[key]], np.int32)
    return Postings(values, starts, items)
