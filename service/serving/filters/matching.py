"""Find the items of a catalogue that match a filter."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from cascade_errors import InvalidError
from models.core.data import Bools, Ints
from service.serving.filters import grammar
from service.serving.filters.grammar import And, Attribute, Comparison, Condition, IsNull, Not, Or
from service.serving.filters.index import Column, Key, key_of
from service.serving.segments import Segment

_MAX_CACHED_MASKS = 64
_MAX_NAMES_IN_ERROR = 20


@dataclass(frozen=True)
class Matcher:
    """Evaluates filters, and looks up attributes' values, on one revision of the catalogue."""

    segments: tuple[Segment, ...]
    n_items: int
    is_strict: bool = True  # whether it refuses an attribute that no item has, or a value of another kind
    _cached_masks: dict[str, Bools] = field(default_factory=dict)

    @cached_property
    def lenient(self) -> "Matcher":
        """The same matcher without those refusals. An attribute that no item has is absent from each."""
        return Matcher(self.segments, self.n_items, is_strict=False)

    def match(self, text: str, option: str) -> Bools:
        """Mark the items that match. The result is cached, and must not be changed.

        `option` is the field of the request that an error names.
        """
        mask = self._cached_masks.get(text)
        if mask is not None:
            return mask
        try:
            mask = self._where(grammar.parse(text), True)
        except InvalidError as error:
            raise InvalidError(error.message, option) from None
        if len(self._cached_masks) >= _MAX_CACHED_MASKS:
            self._cached_masks.clear()
        self._cached_masks[text] = mask
        return mask

    def with_value(self, name: str, key: Key) -> Bools:
        """Mark the items that have this value or tag."""
        return self._mark(name, lambda column: [column.find("=", key)])

    def values_of(self, item: int, name: str) -> set[Key]:
        """Return the item's value of this attribute, or its tags."""
        column = self.segments[self._segment_of_item[item]].columns.get(name)
        by_kind = column.postings if column else {}
        return {Key(kind, value) for kind, postings in by_kind.items() for value in postings.values_of(item)}

    def check_attribute(self, name: str, option: str | None = None) -> None:
        """Refuse an attribute that no item has, which is most likely misspelt."""
        if self.is_strict and not self._columns(name):
            names = sorted({name for segment in self.segments for name in segment.columns})
            listed = ", ".join(names[:_MAX_NAMES_IN_ERROR]) or "none"
            raise InvalidError(f"no item has the attribute {name!r}; attributes: {listed}", option)

    @cached_property
    def _segment_of_item(self) -> Ints:
        numbers = np.zeros(self.n_items, np.int8)
        for number, segment in enumerate(self.segments):
            numbers[segment.edited] = number
        return numbers

    def _columns(self, name: str) -> list[Column]:
        return [segment.columns[name] for segment in self.segments if name in segment.columns]

    def _where(self, condition: Condition, outcome: bool) -> Bools:
        """Mark the items for which the condition has this outcome.

        As in SQL, a comparison with an absent attribute is neither true nor false. So NOT cannot just invert a mask,
        and asks for the other outcome instead.
        """
        match condition:
            case Not(inner):
                return self._where(inner, not outcome)
            case And(parts):
                combine = np.logical_and if outcome else np.logical_or
                return reduce(combine, [self._where(part, outcome) for part in parts])
            case Or(parts):
                combine = np.logical_or if outcome else np.logical_and
                return reduce(combine, [self._where(part, outcome) for part in parts])
            case IsNull(attribute):
                self._check_exists(attribute)
                present = self._having(attribute)
                return ~present if outcome else present
            case Comparison(attribute, operator, values):
                self._check_exists(attribute)
                if self.is_strict:
                    self._check_kinds(condition)
                keys = [key_of(value) for value in values]
                matching = self._mark(attribute.name, lambda column: [column.find(operator, key) for key in keys])
                return matching if outcome else self._having(attribute) & ~matching

    def _having(self, attribute: Attribute) -> Bools:
        return self._mark(attribute.name, lambda column: [column.items])

    def _mark(self, name: str, select: Callable[[Column], list[Ints]]) -> Bools:
        """Mark the items that `select` finds in the attribute's columns."""
        mask = np.zeros(self.n_items, bool)
        for segment in self.segments:
            mask[segment.edited] = False
            if name in segment.columns:
                for items in select(segment.columns[name]):
                    mask[items] = True
        return mask

    def _check_exists(self, attribute: Attribute) -> None:
        try:
            self.check_attribute(attribute.name)
        except InvalidError as error:
            raise grammar.error_at(attribute.position, error.message) from None

    def _check_kinds(self, comparison: Comparison) -> None:
        """Refuse a value of a kind that the attribute never has, such as a text where it holds numbers."""
        name, position = comparison.attribute
        kinds = {kind for column in self._columns(name) for kind in column.postings}
        for value in comparison.values:
            if kinds and key_of(value).kind not in kinds:
                listed = " and ".join(sorted(kinds))
                raise grammar.error_at(position, f"{name!r} holds {listed} values, unlike {value!r}")
