"""Post, list and withdraw ratings."""

from collections.abc import Mapping, Sequence
from typing import Any

from service.data.scale import RatingScale
from service.store import Store
from storage.data import rating_writes, ratings
from storage.data.rating_writes import Rating
from storage.values import timestamps
from storage.values.events import EVENTS


def to_rows(posted: Sequence[Mapping[str, Any]], scale: RatingScale, field: str) -> list[Rating]:
    """Check posted ratings against the scale, and return them as rows to store. An undated one is stamped now.

    `field` names a row's rating in an error. Its `{}` stands for the row's position.
    """
    now = timestamps.now()
    rows = []
    for position, row in enumerate(posted):
        rating = row.get("rating")
        scale.check(rating, field.format(position))
        timestamp = row.get("timestamp")
        if timestamp is None:
            timestamp = now
        event_bit = EVENTS[row["event"]] if row.get("event") else 0
        rows.append(Rating(row.get("user_id", ""), row["item_id"], event_bit, rating, timestamp))
    return rows


def add(store: Store, posted: Sequence[Mapping[str, Any]], scale: RatingScale) -> dict[str, int]:
    """Store all the rows or none. Return how many were received, and how many were skipped for a deletion."""
    rows = to_rows(posted, scale, "[{}].rating")
    skipped = store.rating_writer.write(rows)
    return {"received": len(posted), "skipped": skipped}


def page(store: Store, user_id: str, n: int | None = None, offset: int = 0) -> dict[str, Any]:
    """Return a page of the user's ratings, one entry for each item. Without `n`, return them all."""
    with store.snapshot() as connection:
        rows, total = ratings.page(connection, user_id, n, offset)
    listed = [
        {
            "item_id": row.item_id,
            "explicit": row.explicit,
            "rating": row.rating,
            "timestamp": row.timestamp,
            "events": [name for name, bit in EVENTS.items() if bit & row.events],
            "event_timestamp": row.event_timestamp,
        }
        for row in rows
    ]
    return {"user_id": user_id, "items": listed, "total": total}


def withdraw(store: Store, user_id: str, item_id: str) -> None:
    """Delete the user's rating of the item, and their events on it."""
    with store.write() as connection:
        rating_writes.delete(connection, user_id, item_id)
