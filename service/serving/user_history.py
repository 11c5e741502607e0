"""A stored history with a model's item indexes, and which of its items count as seen."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import orjson

from models.core.data import History, Ints
from models.core.events import NO_BASKET, SAME_TIME, Events
from service.data.scale import RatingScale
from service.serving.loaded_model import LoadedModel
from storage.data.histories import BY_TIME, StoredHistory
from storage.values import timestamps
from storage.values.events import LIKE


@dataclass(frozen=True)
class UserHistory:
    """One user's history: as models take it, and with the names of its events for the list's options."""

    history: History
    _stored: StoredHistory
    _loaded: LoadedModel
    _scale: RatingScale

    @classmethod
    def of(cls, loaded: LoadedModel, stored: StoredHistory, scale: RatingScale) -> "UserHistory":
        """`scale` is the store's current one, so that a type of event counts as soon as it has been added.

        Unknown items say nothing, and are left out.
        """
        events = _to_events(loaded, stored, scale)
        return cls(History.from_events(events, orjson.loads(stored.attributes)), stored, loaded, scale)

    def seen(self, kinds: Collection[str] | None) -> Ints:
        """Return the items that have a row of one of these kinds, or with None of any kind. Some may repeat."""
        if kinds is None and not self._stored.seen_earlier:
            return self.history.items
        counted = set(self._scale.row_strengths if kinds is None else kinds) - self._scale.impressions
        rows = zip(self._stored.item_ids, self._stored.events, strict=True)
        recent = self._loaded.known(item_id for item_id, kind in rows if kind in counted)
        earlier = [seen.item_ids for kind, seen in self._stored.seen_earlier.items() if kind in counted]
        return np.concatenate([recent, *map(self._loaded.known, earlier)])

    def disliked(self) -> Ints:
        """Return the items whose newest rating, like or dislike is against them."""
        history = self.history
        if self._stored.seen_earlier:
            history = History.from_events(_to_events(self._loaded, self._with_earlier_opinions(), self._scale))
        events = history.events
        return np.setdiff1d(events.items[events.explicit], history.liked)

    def _with_earlier_opinions(self) -> StoredHistory:
        """Return the rows of a long history, with the newest like and dislike of each item added."""
        stored = self._stored
        for kind, seen in stored.seen_earlier.items():
            if kind == LIKE or self._scale.events.get(kind) == -1:
                count = len(seen.item_ids)
                stored = stored._replace(
                    item_ids=[*stored.item_ids, *seen.item_ids],
                    events=[*stored.events, *[kind] * count],
                    ratings=[*stored.ratings, *[None] * count],
                    times=[*stored.times, *orjson.loads(seen.times)],
                    counts=[*stored.counts, *[1] * count],
                    baskets=[*stored.baskets, *[None] * count],
                )
        return stored


def _to_events(loaded: LoadedModel, stored: StoredHistory, scale: RatingScale) -> Events:
    basket_numbers = {None: NO_BASKET, BY_TIME: SAME_TIME}
    events = Events.of(
        like=loaded.scale.like,
        users=0,
        items=loaded.find(stored.item_ids),
        ratings=np.array(stored.ratings, np.float32),
        times=np.array(stored.times, np.float64) / timestamps.SECOND,
        strengths=np.fromiter(map(scale.row_strengths.get, stored.events, repeat(0)), np.float32),
        counts=stored.counts,
        baskets=[basket_numbers.setdefault(basket, len(basket_numbers)) for basket in stored.baskets],
    )
    known = events.items < loaded.n_items
    return events if known.all() else events.select(known)
