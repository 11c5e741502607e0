"""A stored history with a model's item indexes, and which of its items count as seen."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import orjson

from models.core.data import History, Ints, undated_first
from models.core.events import NO_BASKET, SAME_TIME, Events
from service.data.scale import RatingScale
from service.serving.loaded_model import LoadedModel
from storage.data.histories import BY_TIME, StoredHistory
from storage.values import timestamps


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
        if not known.all():
            events = events.select(known)
        return cls(History.from_events(events, orjson.loads(stored.attributes)), stored, loaded, scale)

    def seen(self, kinds: Collection[str] | None) -> Ints:
        """Return the items that have a row of one of these kinds, or with None of any kind. Some may repeat."""
        if kinds is None and not self._stored.seen_earlier:
            return self.history.items
        counted = set(self._scale.row_strengths if kinds is None else kinds) - self._scale.impressions
        rows = zip(self._stored.item_ids, self._stored.events, strict=True)
        recent = self._loaded.known(item_id for item_id, kind in rows if kind in counted)
        return np.concatenate([recent, self._seen_earlier(counted)])

    def disliked(self) -> Ints:
        """Return the items whose newest rating, like or dislike is against them."""
        events = self.history.events
        judged = events.items[events.explicit]
        disliked = np.setdiff1d(judged, self.history.liked)
        if not self._stored.seen_earlier:
            return disliked
        # The time of a dislike that was not read is unknown, so only an opinion as new as the read events overrules it.
        times = undated_first(events.times)
        read_from = times[np.isnan(events.ratings)].min(initial=np.inf)
        judged_since = events.items[events.explicit & (times >= read_from)]
        dislike_types = [name for name, strength in self._scale.events.items() if strength == -1]
        return np.union1d(disliked, np.setdiff1d(self._seen_earlier(dislike_types), judged_since))

    def _seen_earlier(self, kinds: Collection[str]) -> Ints:
        found = [self._loaded.known(ids) for kind, ids in self._stored.seen_earlier.items() if kind in kinds]
        return np.concatenate([np.empty(0, np.int32), *found])
