"""The catalogue's indexes for filters and search, in segments: one from training, and a few of later edits.

A later segment overrides the earlier ones for the items that it holds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import orjson

from models.core.data import Attributes, Ints
from service.serving.filters import index as filter_index
from service.serving.filters.index import Column
from service.serving.search import index as search_index
from service.serving.search.index import TermIndex


@dataclass(frozen=True)
class Trained:
    """The indexes that training built."""

    columns: Mapping[str, Column]
    terms: TermIndex
    edited = np.empty(0, np.intp)


@dataclass(frozen=True)
class Edits:
    """Items that were added or edited since training. Each of their indexes is built when it is first needed."""

    rows: Mapping[int, tuple[str, str]]  # each item's id, and its attributes as JSON

    @cached_property
    def edited(self) -> Ints:
        return np.fromiter(self.rows, np.intp)

    @cached_property
    def columns(self) -> Mapping[str, Column]:
        item_ids = [item_id for item_id, _ in self.rows.values()]
        return {column.name: column for column in filter_index.build(self._attributes(), item_ids)}

    @cached_property
    def terms(self) -> TermIndex:
        return search_index.build(self._attributes())

    def _attributes(self) -> Iterator[tuple[int, Attributes]]:
        return ((item, orjson.loads(text)) for item, (_, text) in self.rows.items())


Segment = Trained | Edits


def with_edits(segments: Sequence[Segment], edits: Edits) -> tuple[Segment, ...]:
    """Return the segments after these further edits.

    Only segments of like size are merged. So there are few, and one edit seldom makes thousands be indexed again.
    """
    kept = list(segments)
    while isinstance(last := kept[-1], Edits) and len(last.rows) <= 4 * len(edits.rows):
        edits = Edits({**last.rows, **edits.rows})
        kept.pop()
    return (*kept, edits)
