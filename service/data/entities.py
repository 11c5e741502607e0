"""Items and users: ids with free attributes. The same use cases serve both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import orjson

from cascade_errors import NotFoundError
from service.store import Store
from storage.data import items, users
from storage.db import incoming, paging
from storage.values.attributes import encode_attributes


@dataclass(frozen=True)
class Kind:
    id_field: str
    storage: ModuleType

    def describe(self, row: Any) -> dict[str, Any]:
        facts = row._asdict()
        return {self.id_field: facts.pop("id"), **facts, "attributes": orjson.loads(row.attributes)}


ITEMS = Kind("item_id", items)
USERS = Kind("user_id", users)
KINDS = {"items": ITEMS, "users": USERS}


def upsert(store: Store, kind: Kind, posted: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Create or update all or none. A field that a row leaves out stays as it is; of two rows, the later counts."""
    merged: dict[str, dict[str, Any]] = {}
    for row in posted:
        merged.setdefault(row[kind.id_field], {}).update(row)
    with store.write() as connection:
        return {"received": len(posted), **_merge(connection, kind, merged)}


def replace(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    with store.write() as connection:
        _merge(connection, kind, {entity_id: {"attributes": {}, "hidden": False, **body}})
        return kind.describe(kind.storage.get(connection, entity_id))


def patch(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Change the given attributes and keep the others. A null removes one."""
    with store.write() as connection:
        old = kind.describe(kind.storage.get(connection, entity_id, lock=True))
        attributes = old["attributes"] | body.get("attributes", {})
        _merge(connection, kind, {entity_id: {**body, "attributes": attributes}})
        return kind.describe(kind.storage.get(connection, entity_id))


def get(store: Store, kind: Kind, entity_id: str) -> dict[str, Any]:
    with store.connect() as connection:
        return kind.describe(kind.storage.get(connection, entity_id))


def page(store: Store, kind: Kind, n: int, offset: int) -> dict[str, Any]:
    with store.snapshot() as connection:
        rows, total = paging.page(connection, kind.storage.LISTED.order_by("id"), n, offset)
    return {"items": list(map(kind.describe, rows)), "total": total}


def delete(store: Store, kind: Kind, entity_id: str) -> None:
    """An unknown user's deletion commits too, since their rows may still be on the way."""
    with store.write() as connection:
        known = kind.storage.delete(connection, entity_id)
    if kind is USERS and not known:
        raise NotFoundError(f"no user {entity_id!r}; the deletion is recorded all the same", kind.id_field)


def _merge(connection: Any, kind: Kind, rows: Mapping[str, Mapping[str, Any]]) -> dict[str, int]:
    encoded = [
        (entity_id, encode_attributes(row["attributes"]) if "attributes" in row else None, row.get("hidden"))
        for entity_id, row in rows.items()
    ]
    return kind.storage.merge(connection, incoming.batch(connection.dialect, kind.storage.INCOMING, encoded))
