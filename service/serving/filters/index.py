"""An inverted index from attribute values to items. The values are sorted, so that any comparison is one slice."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Attributes, Floats, Ints
from models.core.parts import Part
from service.training.texts import Texts

ITEM_ID = "item_id"

_MAX_KEY_CHARACTERS = 100
_MAX_SET_LENGTH = 100

ItemsByValue = dict[Any, list[int]]


class Key(NamedTuple):
    """A value as the index holds it."""

    kind: str  # "text", "boolean" or "number". Only values of one kind are compared
    value: Any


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

    def values_of(self, item: int) -> list[Any]:
        """Return the values that this item has."""
        items, positions = self._by_item
        first, end = items.searchsorted(np.array([item, item + 1], np.int32))
        return [self.values[position] for position in positions[first:end].tolist()]

    @cached_property
    def _by_item(self) -> tuple[Ints, Ints]:
        """The entries in the order of items: each one's item, and the position of its value."""
        positions = np.repeat(np.arange(len(self.values), dtype=np.int32), np.diff(self.starts))
        order = np.argsort(self.items, kind="stable")
        return self.items[order], positions[order]

    def find(self, operator: str, key: Any) -> Ints:
        """Return the items that have a value which is =, <, <=, > or >= that of a `Key`."""
        values: Any = self.values
        first = 0
        end = len(values)
        if operator in ("=", ">="):
            first = bisect_left(values, key)
        elif operator == ">":
            first = bisect_right(values, key)
        if operator == "=":
            end = bisect_right(values, key, first, min(first + 1, end))
        elif operator == "<=":
            end = bisect_right(values, key)
        elif operator == "<":
            end = bisect_left(values, key)
        return self.items[self.starts[first] : self.starts[end]]


class Column(Part):
    """The index of one attribute."""

    name: str
    items: Ints  # all that have the attribute
    postings: dict[str, Postings]  # by kind of value

    def find(self, operator: str, key: Key) -> Ints:
        """Return the items that have a value which stands in this relation to the key."""
        postings = self.postings.get(key.kind)
        return postings.find(operator, key.value) if postings else self.items[:0]


def key_of(value: Any) -> Key:
    """Return a value's key. A long text is cut short, and a hash keeps it apart from others."""
    if not isinstance(value, str):
        return Key("boolean" if isinstance(value, bool) else "number", value)
    if len(value) > _MAX_KEY_CHARACTERS:
        digest = hashlib.blake2b(value.encode(), digest_size=8).hexdigest()
        value = value[:_MAX_KEY_CHARACTERS] + digest
    return Key("text", value)


def build(catalogue: Iterable[tuple[int, Attributes]], item_ids: Sequence[str]) -> list[Column]:
    """Return a column for each attribute and one for the ids, from pairs of an item and its attributes.

    An item's own attribute `item_id` takes the place of its id.
    """
    items_by_name: dict[str, list[int]] = defaultdict(list)
    by_name_and_kind: dict[str, dict[str, ItemsByValue]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for (item, attributes), item_id in zip(catalogue, item_ids, strict=True):
        for name, attribute in {ITEM_ID: item_id, **attributes}.items():
            items_by_name[name].append(item)
            for value in _comparable_values(attribute):
                kind, key = key_of(value)
                by_name_and_kind[name][kind][key].append(item)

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


def _to_postings(items_by_value: ItemsByValue) -> Postings:
    keys = sorted(items_by_value)
    values = Texts.of(keys) if isinstance(keys[0], str) else Numbers.of(keys)
    counts = [len(items_by_value[key]) for key in keys]
    starts = np.cumsum([0, *counts])
    items = np.array([item for key in keys for item in items_by_value[key]], np.int32)
    return Postings(values, starts, items)
