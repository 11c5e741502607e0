"""Which items of a catalogue match a filter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np
import orjson

from cascade_errors import InvalidError
from models.core.data import Bools, Ints
from service.serving.filters import grammar, index
from service.serving.filters.grammar import Condition, FilterError, Join, Not, Test
from service.serving.filters.index import Column

_REMEMBERED = 64
_NAMES_SHOWN = 20


@dataclass(frozen=True)
class Matcher:
    """For one revision of the catalogue: the index made at training, less and plus the items edited since."""

    trained: Mapping[str, Column]
    edits: Mapping[int, str]  # attributes as JSON, by item
    size: int
    _masks: dict[str, Bools] = field(default_factory=dict)

    def edited(self, edits: Mapping[int, str], size: int) -> "Matcher":
        return Matcher(self.trained, {**self.edits, **edits}, size)

    def match(self, text: str, option: str) -> Bools:
        """The result is shared, and must not be changed."""
        if (mask := self._masks.get(text)) is None:
            try:
                mask = self._where(grammar.parse(text), True)
            except FilterError as error:
                raise InvalidError(str(error), option) from None
            if len(self._masks) >= _REMEMBERED:
                self._masks.clear()
            self._masks[text] = mask
        return mask

    @cached_property
    def _recent(self) -> tuple[Ints, dict[str, Column]]:
        columns = index.build((item, orjson.loads(text)) for item, text in self.edits.items())
        return np.fromiter(self.edits, np.intp), {column.name: column for column in columns}

    def _where(self, condition: Condition, outcome: bool) -> Bools:
        """As in SQL, a comparison with an absent attribute is neither true nor false, and nor is its negation."""
        match condition:
            case Not(inner):
                return self._where(inner, not outcome)
            case Join(needs_all, parts):
                combine = np.logical_and if needs_all == outcome else np.logical_or
                return reduce(combine, [self._where(part, outcome) for part in parts])
        self._check(condition)
        if not condition.values:
            return self._holders(condition.name) != outcome
        found = self._mask(condition.name, lambda column: _find(column, condition))
        return found if outcome else self._holders(condition.name) & ~found

    def _holders(self, name: str) -> Bools:
        return self._mask(name, lambda column: [column.items])

    def _mask(self, name: str, pick: Callable[[Column], list[Ints]]) -> Bools:
        mask, (edited, recent) = np.zeros(self.size, bool), self._recent
        for items in pick(self.trained[name]) if name in self.trained else ():
            mask[items] = True
        mask[edited] = False
        for items in pick(recent[name]) if name in recent else ():
            mask[items] = True
        return mask

    def _check(self, test: Test) -> None:
        sources = self.trained, self._recent[1]
        if not (columns := [source[test.name] for source in sources if test.name in source]):
            names = ", ".join(sorted({name for source in sources for name in source})[:_NAMES_SHOWN]) or "none"
            raise FilterError(f"no item has the attribute {test.name!r}; attributes: {names}", test.position)
        kinds = sorted({kind for column in columns for kind in column.postings})
        for value in test.values:
            if kinds and index.kind(value) not in kinds:
                raise FilterError(f"{test.name!r} holds {' and '.join(kinds)} values, unlike {value!r}", test.position)


def _find(column: Column, test: Test) -> list[Ints]:
    by_kind = ((column.postings.get(index.kind(value)), value) for value in test.values)
    return [postings.find(test.operator, value) for postings, value in by_kind if postings]
