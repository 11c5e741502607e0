"""Export all that is stored about one user."""

from typing import Any

import orjson

from cascade_errors import NotFoundError
from service.data import ratings
from service.store import Store
from storage.data import deletions, similarity_reports, users
from storage.evaluation import user_records
from storage.values import timestamps


def export(store: Store, user_id: str) -> dict[str, Any]:
    """Return the user's data as JSON values. Of a deleted user, only the record of the deletion is left."""
    with store.snapshot() as connection:
        deleted = deletions.of_user(connection, user_id)
        attributes = _attributes(connection, user_id)
        reports = similarity_reports.of_user(connection, user_id)
        records = user_records.of_user(connection, user_id)
    rated = ratings.page(store, user_id)["items"]
    return {
        "user_id": user_id,
        "attributes": attributes,
        "ratings": [_with_iso_times(row) for row in rated],
        "similarity_reports": [_with_iso_times(row._asdict()) for row in reports],
        **records,
        "deletions": [_with_iso_times(row._asdict()) for row in deleted],
    }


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
