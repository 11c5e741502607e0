"""Create, read, change and delete items and users. Both are entities: an id with free attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import orjson

from cascade_errors import NotFoundError
from service.data import attribute_updates, user_changes
from service.data.attribute_updates import Update
from service.store import Store
from storage.data import aliases, items, users
from storage.db import incoming, paging
from storage.values.attribute_types import count_types, usual_types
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


def upsert(store: Store, kind: Kind, posted: Sequence[Mapping[str, Any]], replace: bool = False) -> dict[str, int]:
    """Create or update the posted entities in one transaction, and return the counts.

    A field or an attribute that a row leaves out stays as it is, and a null removes an attribute. With `replace`, a
    row's `attributes` take the place of all the stored ones. Where two rows set the same thing, the later counts.
    """
    with store.write() as connection:
        bodies = _by_id(kind, _lock_rows(connection, kind, posted), replace)
        changed = _store(connection, kind, bodies, replace, may_retype=replace)
    return {"received": len(posted), "changed": changed}


def patch_batch(store: Store, kind: Kind, posted: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Do as `upsert` does, but create nothing. Raises NotFoundError for the first row whose id is unknown."""
    with store.write() as connection:
        posted = _lock_rows(connection, kind, posted)
        bodies = _by_id(kind, posted, replace=False)
        known = incoming.ids_among(connection, kind.storage.LISTED, bodies)
        for position, row in enumerate(posted):
            if row[kind.id_field] not in known:
                raise NotFoundError(f"{row[kind.id_field]!r} does not exist", f"[{position}].{kind.id_field}")
        changed = _store(connection, kind, bodies, replace=False)
    return {"received": len(posted), "changed": changed}


def _by_id(kind: Kind, posted: Sequence[Mapping[str, Any]], replace: bool) -> dict[str, dict[str, Any]]:
    """Combine the rows that have one id."""
    bodies: dict[str, dict[str, Any]] = {}
    for row in posted:
        body = bodies.setdefault(row[kind.id_field], {})
        earlier_attributes = body.get("attributes", {})
        body.update(row)
        if "attributes" in row and not replace:
            body["attributes"] = earlier_attributes | row["attributes"]
    return bodies


def replace(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Create or overwrite one entity, and return it. A field that `body` leaves out takes its default."""
    fields = {"attributes": {}, "hidden": False, **body}
    with store.write() as connection:
        (entity_id,) = _lock(connection, kind, [entity_id])
        _store(connection, kind, {entity_id: fields}, replace=True)
        return kind.describe(kind.storage.get(connection, entity_id))


def patch(store: Store, kind: Kind, entity_id: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """Change the given attributes, keep the others, and return the entity. A null removes an attribute."""
    with store.write() as connection:
        (entity_id,) = _lock(connection, kind, [entity_id])
        kind.storage.get(connection, entity_id)  # raises if there is none
        _store(connection, kind, {entity_id: body}, replace=False)
        return kind.describe(kind.storage.get(connection, entity_id))


def get(store: Store, kind: Kind, entity_id: str) -> dict[str, Any]:
    """Return one entity, or raise NotFoundError."""
    with store.connect() as connection:
        return kind.describe(kind.storage.get(connection, entity_id))


def merged_into(store: Store, user_id: str) -> str | None:
    """Return the user whom this id stands for, if it was merged into another."""
    with store.connect() as connection:
        return aliases.targets(connection, [user_id]).get(user_id)


def page(store: Store, kind: Kind, n: int, offset: int, id_part: str = "") -> dict[str, Any]:
    """Return `n` entities in the order of their ids, and how many there are in all. Their ids must hold `id_part`."""
    listed = kind.storage.LISTED
    if id_part:
        listed = listed.where(listed.selected_columns.id.icontains(id_part, autoescape=True))
    with store.snapshot() as connection:
        rows, total = paging.page(connection, listed.order_by("id"), n, offset)
    return {"items": [kind.describe(row) for row in rows], "total": total}


def delete(store: Store, kind: Kind, entity_id: str) -> None:
    """Delete one entity, or raise NotFoundError."""
    if kind is USERS:
        user_changes.delete(store, entity_id)
        return
    with store.write() as connection:
        items.lock(connection)
        attribute_updates.delete_item(connection, entity_id)


def _lock(connection: Any, kind: Kind, entity_ids: Sequence[str]) -> list[str]:
    """Keep out other writers of attributes, and merges. Return the ids, with each alias replaced by its user."""
    kind.storage.lock(connection)
    targets = aliases.targets(connection, entity_ids) if kind is USERS else {}
    return [targets.get(entity_id, entity_id) for entity_id in entity_ids]


def _lock_rows(connection: Any, kind: Kind, posted: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    entity_ids = _lock(connection, kind, [row[kind.id_field] for row in posted])
    return [{**row, kind.id_field: entity_id} for row, entity_id in zip(posted, entity_ids, strict=True)]


def _store(
    connection: Any, kind: Kind, bodies: Mapping[str, Mapping[str, Any]], replace: bool, may_retype: bool = False
) -> int:
    """Store the fields given for each id, and return the number of entities that changed.

    With `may_retype`, the values that are being replaced do not decide an attribute's type.
    """
    updates = []
    for entity_id, body in bodies.items():
        attributes = body.get("attributes", {})
        removed = [name for name, value in attributes.items() if value is None]
        replaces = replace and "attributes" in body
        updates.append(Update(entity_id, encode_attributes(attributes), removed, replaces, body.get("hidden")))

    posted_types = usual_types(count_types(body.get("attributes", {}) for body in bodies.values()))
    replaced = [update.id for update in updates if may_retype and update.replaces]
    stored_types = attribute_updates.stored_types(connection, kind.storage, posted_types, replaced)
    return attribute_updates.apply(connection, kind.storage, updates, posted_types | stored_types)
