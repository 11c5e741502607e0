"""All that is stored about one user."""

from typing import Any

import orjson

from cascade_errors import NotFoundError
from service.data import ratings
from service.store import Store
from storage.data import deletions, similarity_reports, users
from storage.evaluation import user_records
from storage.values import timestamps


def export(store: Store, user_id: str) -> dict[str, Any]:
    """As JSON values. Of a deleted user only the record of the deletion is left."""
    with store.snapshot() as connection:
        deleted = [_plain(row._asdict()) for row in deletions.of_user(connection, user_id)]
        try:
            attributes = orjson.loads(users.get(connection, user_id).attributes)
        except NotFoundError:
            attributes = None
        reports = [_plain(row._asdict()) for row in similarity_reports.of_user(connection, user_id)]
        recorded = user_records.of_user(connection, user_id)
    return {
        "user_id": user_id,
        "attributes": attributes,
        "ratings": [_plain(row) for row in ratings.page(store, user_id)["items"]],
        "similarity_reports": reports,
        **recorded,
        "deletions": deleted,
    }


def _plain(row: dict[str, Any]) -> dict[str, Any]:
    times = (name for name, value in row.items() if name.endswith(("timestamp", "_at")) and value is not None)
    return row | {name: timestamps.to_iso(row[name]) for name in times}
