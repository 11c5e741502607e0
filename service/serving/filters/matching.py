"""Find the items of a catalogue that match a filter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
import orjson

from cascade_errors import InvalidError
from models.core.data import Bools, Ints
from service.serving.filters import grammar, index
from service.serving.filters.grammar import And, Attribute, Comparison, Condition, IsNull, Not, Or
from service.serving.filters.index import Column

_MAX_CACHED_MASKS = 64
_MAX_NAMES_IN_ERROR = 20


@dataclass(frozen=True)
class Matcher:
    """Evaluates filters on one revision of the catalogue.

    It reads the index that was built at training. Items that were edited since have a small index of their own.
    """

    trained_columns: Mapping[str, Column]
    edits: Mapping[int, str]  # attributes as JSON, by item
    n_items: int
    _cached_masks: dict[str, Bools] = field(default_factory=dict)

    def with_edits(self, edits: Mapping[int, str], n_items: int) -> "Matcher":
        """Return the matcher for the revision that these further edits lead to."""
        return Matcher(self.trained_columns, {**self.edits, **edits}, n_items)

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

    @cached_property
    def _edited_items(self) -> Ints:
        return np.fromiter(self.edits, np.intp)

    @cached_property
    def _edited_columns(self) -> dict[str, Column]:
        columns = index.build((item, orjson.loads(text)) for item, text in self.edits.items())
        return {column.name: column for column in columns}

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
            case Comparison(attribute):
                self._check_exists(attribute)
                self._check_kinds(condition)
                matching = self._mark(attribute, lambda column: _find(column, condition))
                return matching if outcome else self._having(attribute) & ~matching

    def _having(self, attribute: Attribute) -> Bools:
        return self._mark(attribute, lambda column: [column.items])

    def _mark(self, attribute: Attribute, select: Callable[[Column], list[Ints]]) -> Bools:
        """Mark the items that `select` finds in the attribute's columns. An edit overrides what training saw."""
        mask = np.zeros(self.n_items, bool)
        if attribute.name in self.trained_columns:
            for items in select(self.trained_columns[attribute.name]):
                mask[items] = True
        mask[self._edited_items] = False
        if attribute.name in self._edited_columns:
            for items in select(self._edited_columns[attribute.name]):
                mask[items] = True
        return mask

    def _check_exists(self, attribute: Attribute) -> None:
        """Refuse an attribute that no item has, which is most likely misspelt."""
        if attribute.name in self.trained_columns or attribute.name in self._edited_columns:
            return
        names = sorted({*self.trained_columns, *self._edited_columns})
        listed = ", ".join(names[:_MAX_NAMES_IN_ERROR]) or "none"
        message = f"no item has the attribute {attribute.name!r}; attributes: {listed}"
        raise grammar.error_at(attribute.position, message)

    def _check_kinds(self, comparison: Comparison) -> None:
        """Refuse a value of a kind that the attribute never has, such as a text where it holds numbers."""
        name, position = comparison.attribute
        kinds: set[str] = set()
        for columns in (self.trained_columns, self._edited_columns):
            if name in columns:
                kinds.update(columns[name].postings)
        for value in comparison.values:
            if kinds and index.kind_of(value) not in kinds:
                listed = " and ".join(sorted(kinds))
                raise grammar.error_at(position, f"{name!r} holds {listed} values, unlike {value!r}")


def _find(column: Column, comparison: Comparison) -> list[Ints]:
    """Return the column's matching items, in an array for each of the comparison's values."""
    found = []
    for value in comparison.values:
        postings = column.postings.get(index.kind_of(value))
        if postings:
            found.append(postings.find(comparison.operator, value))
    return found
