"""What has happened to one item, and which lists one user was served."""

from typing import Any

from service.store import Store
from storage.data import item_activity
from storage.evaluation import served_lists


def of_item(store: Store, item_id: str, n: int) -> dict[str, Any]:
    """Return the `totals` of each kind of row that names the item, and the `n` `newest` rows."""
    with store.snapshot() as connection:
        return {
            "totals": [row._asdict() for row in item_activity.totals(connection, item_id)],
            "newest": [row._asdict() for row in item_activity.newest(connection, item_id, n)],
        }


def served_to(store: Store, user_id: str, n: int, offset: int) -> dict[str, Any]:
    """Return a page of the user's lists that monitoring has kept, newest first."""
    with store.snapshot() as connection:
        rows, total = served_lists.page_of_user(connection, user_id, n, offset)
    lists = [
        {"served_at": row.served_at, "model_version": row.version or None, "item_ids": list(dict(row.predictions))}
        for row in rows
    ]
    return {"items": lists, "total": total}
