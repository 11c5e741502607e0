"""Create, read, change and delete items and users. Both are entities: an id with free attributes."""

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
    """What tells items from users: the name of the id field, and the module that stores them."""

    id_field: str
    storage: ModuleType

    def describe(self, row: Any) -> dict[str, Any]:
        """Return a stored row as the API shows it."""
        fields = row._asdict()
        entity_id = fields.pop("id")
        fields["attributes"] = orjson.loads(row.attributes)
        return {self.id_field: entity_id, **fields}


ITEMS = Kind("item_id", items)
USERS = Kind("user_id", users)
KINDS = {"items": ITEMS, "users": USERS}


def upsert(store: Store, kind: Kind, posted: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Create or update the posted entities in one transaction, and return the counts.

    A field that a row leaves out stays as it is. Where two rows set the same field of one id, the later counts.
    """
    merged: dict[str, dict[str, Any]] = {}
    for row in posted:
        merged.setdefault(row[kind.id_field], {}).update(row)
    with store.write() as connection:
        counts = _merge(connection, kind, merged)
    return {"received": len(posted), **counts}


def replace(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Create or overwrite one entity, and return it. A field that `body` leaves out takes its default."""
    fields = {"attributes": {}, "hidden": False, **body}
    with store.write() as connection:
        _merge(connection, kind, {entity_id: fields})
        return kind.describe(kind.storage.get(connection, entity_id))


def patch(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Change the given attributes, keep the others, and return the entity. A null removes an attribute."""
    with store.write() as connection:
        old = kind.describe(kind.storage.get(connection, entity_id, lock=True))
        attributes = old["attributes"] | body.get("attributes", {})
        _merge(connection, kind, {entity_id: {**body, "attributes": attributes}})
        return kind.describe(kind.storage.get(connection, entity_id))


def get(store: Store, kind: Kind, entity_id: str) -> dict[str, Any]:
    """Return one entity, or raise NotFoundError."""
    with store.connect() as connection:
        return kind.describe(kind.storage.get(connection, entity_id))


def page(store: Store, kind: Kind, n: int, offset: int) -> dict[str, Any]:
    """Return `n` entities in the order of their ids, and how many there are in all."""
    with store.snapshot() as connection:
        rows, total = paging.page(connection, kind.storage.LISTED.order_by("id"), n, offset)
    return {"items": [kind.describe(row) for row in rows], "total": total}


def delete(store: Store, kind: Kind, entity_id: str) -> None:
    """Delete one entity, or raise NotFoundError.

    An unknown user's deletion is recorded before the error is raised, since their rows may still be on the way.
    """
    with store.write() as connection:
        known = kind.storage.delete(connection, entity_id)
    if kind is USERS and not known:
        raise NotFoundError(f"no user {entity_id!r}; the deletion is recorded all the same", kind.id_field)


def _merge(connection: Any, kind: Kind, rows: Mapping[str, Mapping[str, Any]]) -> dict[str, int]:
    """Store the fields given for each id, and return the counts. A field sent as None keeps its stored value."""
    encoded = []
    for entity_id, row in rows.items():
        attributes = encode_attributes(row["attributes"]) if "attributes" in row else None
        encoded.append((entity_id, attributes, row.get("hidden")))
    batch = incoming.batch(connection.dialect, kind.storage.INCOMING, encoded)
    return kind.storage.merge(connection, batch)
