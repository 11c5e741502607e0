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
    """`field` is a pattern that names a row's rating in an error."""
    now, rows = timestamps.now(), []
    for position, row in enumerate(posted):
        rating, timestamp = row.get("rating"), row.get("timestamp")
        scale.check(rating, field.format(position))
        event = EVENTS.get(row.get("event") or "", 0)
        rows.append(
            Rating(row.get("user_id", ""), row["item_id"], event, rating, now if timestamp is None else timestamp)
        )
    return rows


def add(store: Store, posted: Sequence[Mapping[str, Any]], scale: RatingScale) -> dict[str, int]:
    """Store all the rows or none."""
    rows = to_rows(posted, scale, "[{}].rating")
    return {"received": len(posted), "skipped": store.rating_writer.write(rows)}


def page(store: Store, user_id: str, n: int | None = None, offset: int = 0) -> dict[str, Any]:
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
    with store.write() as connection:
        rating_writes.delete(connection, user_id, item_id)
