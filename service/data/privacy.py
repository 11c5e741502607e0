"""Export all that is stored about one user."""

from collections.abc import Sequence
from typing import Any

import orjson

from cascade_errors import NotFoundError
from service.data import ratings
from service.store import Store
from storage.data import aliases, deletions, events, similarity_reports, users
from storage.data import ratings as stored_ratings
from storage.evaluation import user_records
from storage.values import timestamps


def export(store: Store, user_id: str) -> dict[str, Any]:
    """Return the user's data as JSON values. Of a deleted user, only the record of the deletion is left."""
    with store.snapshot() as connection:
        alias_ids = list(aliases.of_user(connection, user_id))
        pairs, _ = stored_ratings.page(connection, user_id, None, 0)
        logged, _ = events.page(connection, user_id, None, 0)
        return {
            "user_id": user_id,
            "aliases": alias_ids,
            "attributes": _attributes(connection, user_id),
            "ratings": [_with_iso_times(ratings.describe_pair(row)) for row in pairs],
            "posted_ratings": _described(events.rating_details(connection, user_id)),
            "events": _described(logged),
            "similarity_reports": _described(similarity_reports.of_user(connection, user_id)),
            **user_records.of_users(connection, [user_id, *alias_ids]),
            "deletions": [
                row for each in [user_id, *alias_ids] for row in _described(deletions.of_user(connection, each))
            ],
        }


def _described(rows: Sequence[Any]) -> list[dict[str, Any]]:
    return [_with_iso_times(row._asdict()) for row in rows]


def _attributes(connection: Any, user_id: str) -> dict[str, Any] | None:
    try:
        user = users.get(connection, user_id)
    except NotFoundError:
        return None
    return orjson.loads(user.attributes)


def _with_iso_times(row: dict[str, Any]) -> dict[str, Any]:
    converted = dict(row)
    for name, value in row.items():
        if name.endswith(("timestamp", "_at")) and value is not None:
            converted[name] = timestamps.to_iso(value)
    return converted
