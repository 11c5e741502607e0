"""Post, list and withdraw ratings, likes and events."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from service.data import user_changes
from service.data.scale import RatingScale
from service.store import Store
from storage.data import events, ratings
from storage.data.rows import IncomingRow, Kind
from storage.schema.history_tables import Origin
from storage.values import timestamps
from storage.values.events import LIKE, RATING, STRENGTHS

_TYPE_ORDER = {name: position for position, name in enumerate(STRENGTHS)}


def to_rows(posted: Sequence[Mapping[str, Any]], scale: RatingScale, name: str = "") -> list[IncomingRow]:
    """Check posted rows against the scale, and return them as rows to store. An undated one is stamped now.

    `name` is that of the list of rows, for errors.
    """
    now = timestamps.now()
    return [_to_row(row, scale, f"{name}[{position}]", now) for position, row in enumerate(posted)]


def _to_row(posted: Mapping[str, Any], scale: RatingScale, name: str, now: int) -> IncomingRow:
    rating = posted.get("rating")
    event = posted.get("event")
    if rating is not None:
        scale.check(rating, f"{name}.rating")
        kind = Kind.RATING
        event = RATING
    elif event in (None, LIKE):
        kind = Kind.EVENT
        event = LIKE
    else:
        scale.check_event(event, f"{name}.event")
        kind = Kind.IMPRESSION if event in scale.impressions else Kind.EVENT
    is_dated = posted.get("timestamp") is not None
    return IncomingRow(
        user_id=posted.get("user_id", ""),
        item_id=posted["item_id"],
        kind=kind,
        event=event,
        rating=rating,
        timestamp=posted["timestamp"] if is_dated else now,
        count=posted.get("count") or 1,
        value=posted.get("value"),
        basket_id=posted.get("basket_id"),
        list_id=posted.get("list_id"),
        origin=Origin.GIVEN if is_dated else Origin.STAMPED,
    )


def add(store: Store, posted: Sequence[Mapping[str, Any]], scale: RatingScale) -> dict[str, int]:
    """Store all the rows or none. Return how many were received, and how many were skipped for a deletion."""
    skipped = store.rating_writer.write(to_rows(posted, scale))
    return {"received": len(posted), "skipped": skipped}


def page(store: Store, user_id: str, n: int | None = None, offset: int = 0) -> dict[str, Any]:
    """Return a page of the user's ratings, one entry for each item. Without `n`, return them all."""
    with store.snapshot() as connection:
        rows, total = ratings.page(connection, user_id, n, offset)
    return {"user_id": user_id, "items": [describe_pair(row) for row in rows], "total": total}


def describe_pair(row: Any) -> dict[str, Any]:
    """Describe a row of `storage.data.ratings.page`."""
    types = set(orjson.loads(row.kinds)) - {LIKE, RATING}
    return {
        "item_id": row.item_id,
        "explicit": row.explicit,
        "rating": row.rating,
        "timestamp": row.timestamp,
        "events": sorted(types, key=lambda name: (_TYPE_ORDER.get(name, len(_TYPE_ORDER)), name)),
        "event_timestamp": row.event_timestamp,
    }


def page_of_events(store: Store, user_id: str, n: int, offset: int) -> dict[str, Any]:
    """Return a page of the user's likes and events, newest first."""
    with store.snapshot() as connection:
        rows, total = events.page(connection, user_id, n, offset)
    return {"user_id": user_id, "items": [row._asdict() for row in rows], "total": total}


def withdraw(store: Store, user_id: str, item_id: str, scale: RatingScale, event: str | None = None) -> None:
    """Delete the user's rating of the item and their events for it, or only the rows of one kind."""
    if event is not None:
        scale.check_kind(event, "event")
    user_changes.withdraw(store, user_id, item_id, event)
