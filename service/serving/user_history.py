"""A stored history with a model's item indexes, and which of its items count as seen."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress, repeat

import numpy as np
import orjson

from models.core.data import History, Ints
from models.core.events import NO_BASKET, SAME_TIME, Events
from service.data.scale import RatingScale
from service.serving.loaded_model import LoadedModel
from service.serving.seen_cache import SeenByEvent
from storage.data.histories import BY_TIME, StoredHistory
from storage.data.impressions import Impressions
from storage.values import timestamps
from storage.values.events import LIKE


@dataclass(frozen=True)
class UserHistory:
    """One user's history: as models take it, and with the names of its events for the list's options."""

    history: History
    _stored: StoredHistory
    _loaded: LoadedModel
    _scale: RatingScale
    _seen_earlier: SeenByEvent

    @classmethod
    def of(
        cls, loaded: LoadedModel, stored: StoredHistory, scale: RatingScale, seen_earlier: SeenByEvent
    ) -> "UserHistory":
        """`scale` is the store's current one, so that a type of event counts as soon as it has been added.

        `seen_earlier` has all the items of a long history. Unknown items say nothing, and are left out.
        """
        events = _to_events(loaded, stored, scale)
        return cls(History.from_events(events, orjson.loads(stored.attributes)), stored, loaded, scale, seen_earlier)

    @property
    def impressions(self) -> Impressions:
        return self._stored.impressions

    def seen(self, kinds: Collection[str] | None) -> Ints:
        """Return the items that have a row of one of these kinds, or with None of any kind. Some may repeat."""
        if kinds is None and not self._seen_earlier:
            return self.history.items
        counted = set(self._scale.row_strengths if kinds is None else kinds) - self._scale.impressions
        recent = self.history.items
        if kinds is not None:
            is_counted = map(counted.__contains__, self._stored.events)
            recent = self._loaded.known(compress(self._stored.item_ids, is_counted))
        earlier = [seen.items for kind, seen in self._seen_earlier.items() if kind in counted]
        return self._in_catalogue(np.concatenate([recent, *earlier]))

    def disliked(self) -> Ints:
        """Return the items whose newest rating, like or dislike is against them."""
        history = History.from_events(self._disputed_opinions()) if self._seen_earlier else self.history
        events = history.events
        return self._in_catalogue(np.setdiff1d(events.items[events.explicit], history.liked))

    def _disputed_opinions(self) -> Events:
        """Return a long history's ratings, likes and dislikes, for the items that any of them is against."""
        recent = self.history.events.select(self.history.events.explicit)
        parts = [(recent.items, recent.ratings, recent.times, np.where(recent.strengths < 0, -1, np.nan))]
        for kind, seen in self._seen_earlier.items():
            if kind == LIKE or self._scale.events.get(kind) == -1:
                unrated = np.full(len(seen.items), np.nan)
                strengths = unrated if kind == LIKE else np.full(len(seen.items), -1)
                parts.append((seen.items, unrated, seen.times, strengths))
        items, ratings, times, strengths = map(np.concatenate, zip(*parts, strict=True))
        kept = np.isin(items, items[strengths < 0])
        return Events.of(self._loaded.scale.like, 0, items[kept], ratings[kept], times[kept], strengths[kept])

    def _in_catalogue(self, items: Ints) -> Ints:
        """Leave out the items of a later revision of the catalogue, at which another request may have read them."""
        return items[items < self._loaded.n_items]


def _to_events(loaded: LoadedModel, stored: StoredHistory, scale: RatingScale) -> Events:
    basket_numbers = {None: NO_BASKET, BY_TIME: SAME_TIME}
    for basket in dict.fromkeys(stored.baskets):
        basket_numbers.setdefault(basket, len(basket_numbers))
    events = Events.of(
        like=loaded.scale.like,
        users=0,
        items=loaded.find(stored.item_ids),
        ratings=np.array(stored.ratings, np.float32),
        times=np.array(stored.times, np.float64) / timestamps.SECOND,
        strengths=np.fromiter(map(scale.row_strengths.get, stored.events, repeat(0)), np.float32),
        counts=stored.counts,
        baskets=np.fromiter(map(basket_numbers.get, stored.baskets), np.int32),
    )
    known = events.items < loaded.n_items
    return events if known.all() else events.select(known)
