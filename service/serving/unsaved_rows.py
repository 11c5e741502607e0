"""Put the rows that come with a request on top of a stored history."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from service.data.ratings import to_rows
from service.data.scale import RatingScale
from storage.data import histories
from storage.data.histories import StoredHistory

_COLUMNS = ("item_ids", "events", "ratings", "times", "counts", "baskets")


def add(stored: StoredHistory, posted: Sequence[Mapping[str, Any]], scale: RatingScale) -> StoredHistory:
    """Return the history with the posted rows. One that is already stored replaces its twin, and so counts once."""
    unsaved = histories.of_rows(to_rows(posted, scale, "history"))
    identities = set(zip(unsaved.item_ids, unsaved.events, unsaved.times, strict=True))
    kept = [row not in identities for row in zip(stored.item_ids, stored.events, stored.times, strict=True)]
    columns: dict[str, Any] = {
        name: [*compress(getattr(stored, name), kept), *getattr(unsaved, name)] for name in _COLUMNS
    }
    return stored._replace(**columns)
