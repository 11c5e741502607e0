"""A model with its catalogue at one revision. This is where ids become indexes for serving."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from models.core.data import Bools, Floats, History, Ints
from models.core.method import Model
from models.features.taste import TasteSpace
from models.similarity.index import SimilarityIndex
from service.data import scale as scales
from service.data.scale import RatingScale
from service.serving.filters.matching import Matcher
from service.training.artifact import Artifact
from storage.values import timestamps

_TAIL = 0.8  # the share of the liked items that counts as the long tail


@dataclass(frozen=True)
class LoadedModel:
    """Requests in flight keep theirs while a newer one takes its place."""

    version: int | None
    method: str
    scale: RatingScale
    taken_at: int
    bundle: Artifact  # as it was trained; the fields below follow the catalogue
    tail_likes: float  # the long tail is the items with at most this many likes
    revision: int
    model: Model
    similarity_index: SimilarityIndex | None
    matcher: Matcher
    shown: Bools
    # These two only grow, so that revisions can share them: `shown` says how much of them is this one's.
    item_ids: list[str]
    indexes: dict[str, int]

    @classmethod
    def of(cls, version: int | None, method: str, bundle: Artifact, snapshot: Mapping[str, Any]) -> "LoadedModel":
        ids, likes = bundle.item_ids.to_list(), bundle.fitted.popularity
        return cls(
            version=version,
            method=method,
            scale=scales.of(snapshot["scale"]),
            taken_at=snapshot["taken_at"],
            bundle=bundle,
            tail_likes=float(np.quantile(likes[likes > 0], _TAIL)) if likes.any() else 0,
            revision=snapshot["catalogue_revision"],
            model=bundle.fitted.model,
            similarity_index=bundle.similarity_index,
            matcher=Matcher({column.name: column for column in bundle.columns}, {}, len(ids)),
            shown=bundle.shown,
            item_ids=ids,
            indexes={item_id: index for index, item_id in enumerate(ids)},
        )

    @property
    def popularity(self) -> Floats:
        return self.bundle.fitted.popularity

    @property
    def taste(self) -> TasteSpace | None:
        return self.similarity_index.taste(self.model) if self.similarity_index else None

    def advanced(self, revision: int, changed: Sequence[Any]) -> "LoadedModel":
        """After these (id, attributes, shown) rows."""
        if not changed:
            return replace(self, revision=revision)
        for item_id, _, _ in changed:
            if item_id not in self.indexes:
                self.indexes[item_id] = len(self.item_ids)
                self.item_ids.append(item_id)
        items = np.array([self.indexes[row[0]] for row in changed], np.int32)
        shown = np.pad(self.shown, (0, len(self.item_ids) - len(self.shown)))
        shown[items] = [row[2] for row in changed]
        texts = [row[1] for row in changed]
        attributes = list(map(orjson.loads, texts))
        return replace(
            self,
            revision=revision,
            model=self.model.with_items(items, attributes),
            similarity_index=self.similarity_index and self.similarity_index.with_items(items, attributes),
            matcher=self.matcher.edited(dict(zip(items.tolist(), texts, strict=True)), len(shown)),
            shown=shown,
        )

    def find(self, item_ids: Iterable[str]) -> Ints:
        """Indexes, with one past the last for an unknown item."""
        unknown = len(self.shown)
        return np.minimum(np.fromiter(map(self.indexes.get, item_ids, repeat(unknown)), np.int32), unknown)

    def known(self, item_ids: Iterable[str]) -> Ints:
        items = self.find(item_ids)
        return items[items < len(self.shown)]

    def history(self, columns: Sequence[Sequence[Any]] = (), attributes: str = "{}") -> History:
        """From item ids, ratings, times and events. Unknown items say nothing, and are left out."""
        ids, ratings, times, events = columns or ((), (), (), ())
        items, strengths = self.find(ids), self.scale.strengths.take(events) if any(events) else 1
        seconds = np.array(times, np.float64) / timestamps.SECOND
        history = History.of(self.scale.for_models, items, ratings, seconds, orjson.loads(attributes), strengths)
        known = history.items < len(self.shown)
        return history if np.count_nonzero(known) == len(known) else history.part_of(known)
