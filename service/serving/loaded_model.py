"""A model with its catalogue at one revision. This is where ids become indexes for serving."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np
import orjson

from models.core.data import Bools, Floats, Ints
from models.core.method import Model
from models.features.taste import TasteSpace
from models.similarity.index import SimilarityIndex
from service.data import scale as scales
from service.data.scale import RatingScale
from service.serving import segments
from service.serving.filters.matching import Matcher
from service.serving.options import Options
from service.training.artifact import Artifact

_LONG_TAIL_SHARE = 0.8  # of the items that have a like


@dataclass(frozen=True)
class LoadedModel:
    """One model version in memory, ready to serve.

    A change of the catalogue makes a new one, so requests in flight keep theirs while a newer one takes its place.
    """

    # These are as training left them.
    version: int | None  # None for the fallback that answers until a model is trained
    method: str
    scale: RatingScale
    last_deletion: int  # the time of the last deletion of a user that the training data shows
    artifact: Artifact
    long_tail_likes: float  # the long tail is the items with at most this many likes

    # These follow the catalogue.
    revision: int
    model: Model
    similarity_index: SimilarityIndex | None
    matcher: Matcher
    shown: Bools  # which items may be listed

    # These two only grow, so that revisions can share them. The first `n_items` entries are this revision's.
    item_ids: list[str]
    indexes: dict[str, int]

    @classmethod
    def of(cls, version: int | None, method: str, artifact: Artifact, snapshot: Mapping[str, Any]) -> "LoadedModel":
        """Prepare an artifact for serving. `snapshot` is the version's record of the data that it was trained on."""
        item_ids = artifact.item_ids.to_list()
        columns = {column.name: column for column in artifact.columns}
        return cls(
            version=version,
            method=method,
            scale=scales.of(snapshot["scale"]),
            last_deletion=snapshot["last_deletion"],
            artifact=artifact,
            long_tail_likes=_long_tail_likes(artifact.fitted.popularity),
            revision=snapshot["catalogue_revision"],
            model=artifact.fitted.model,
            similarity_index=artifact.similarity_index,
            matcher=Matcher((segments.Trained(columns, artifact.terms),), len(item_ids)),
            shown=artifact.shown,
            item_ids=item_ids,
            indexes={item_id: index for index, item_id in enumerate(item_ids)},
        )

    @property
    def n_items(self) -> int:
        return len(self.shown)

    @property
    def popularity(self) -> Floats:
        """Each item's likes at training. Items that were added since have no entry."""
        return self.artifact.fitted.popularity

    @property
    def taste(self) -> TasteSpace | None:
        """The item vectors that similar items and diversity are measured in."""
        return self.similarity_index.taste(self.model) if self.similarity_index else None

    def with_changes(self, revision: int, changed: Sequence[Any]) -> "LoadedModel":
        """Return the model at a later revision. `changed` has (id, attributes as JSON, shown) for each changed item."""
        if not changed:
            return replace(self, revision=revision)
        changed_ids, attribute_texts, now_shown = zip(*changed, strict=True)
        for item_id in changed_ids:
            if item_id not in self.indexes:
                self.indexes[item_id] = len(self.item_ids)
                self.item_ids.append(item_id)
        items = np.array([self.indexes[item_id] for item_id in changed_ids], np.int32)

        n_added = len(self.item_ids) - self.n_items
        shown = np.pad(self.shown, (0, n_added))
        shown[items] = now_shown

        attributes = [orjson.loads(text) for text in attribute_texts]
        model = self.model.with_items(items, attributes)
        similarity_index = self.similarity_index.with_items(items, attributes) if self.similarity_index else None
        edits = segments.Edits({self.indexes[item_id]: (item_id, text) for item_id, text, _ in changed})
        matcher = Matcher(segments.with_edits(self.matcher.segments, edits), len(shown))
        return replace(
            self, revision=revision, model=model, similarity_index=similarity_index, matcher=matcher, shown=shown
        )

    def matcher_for(self, options: Options, name: str) -> Matcher:
        """Return the matcher for one of the options.

        A placement's were checked when they were stored. They must not fail every list once an attribute has gone.
        """
        return self.matcher.lenient if name in options.from_placement else self.matcher

    def find(self, item_ids: Iterable[str]) -> Ints:
        """Return the index of each item. An unknown item gets `n_items`, which is one past the last."""
        unknown = self.n_items
        items = np.fromiter(map(self.indexes.get, item_ids, repeat(unknown)), np.int32)
        return np.minimum(items, unknown)  # a later revision may have added to `indexes`

    def known(self, item_ids: Iterable[str]) -> Ints:
        """Return the indexes of the items that are known, and leave out the others."""
        items = self.find(item_ids)
        return items[items < self.n_items]


def _long_tail_likes(likes: Floats) -> float:
    """Return the most likes that an item of the long tail has."""
    if not likes.any():
        return 0
    return float(np.quantile(likes[likes > 0], _LONG_TAIL_SHARE))
