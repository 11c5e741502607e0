"""Read the attributes of listed items. A model holds only their indexes."""

from collections.abc import Collection, Sequence
from typing import Any

import orjson

from service.data import titles
from service.store import Store
from storage.data import items


def add(store: Store, listed: Sequence[dict[str, Any]], names: Sequence[str]) -> None:
    """Give each item its `attributes`: those of the named ones that it has."""
    chosen = {}
    for item_id, text in items.fetch_attributes(store, {item["item_id"] for item in listed}).items():
        stored = orjson.loads(text)
        chosen[item_id] = {name: stored[name] for name in names if name in stored}
    for item in listed:
        item["attributes"] = chosen.get(item["item_id"], {})


def titles_of(store: Store, item_ids: Collection[str]) -> dict[str, str]:
    """Return the titles of those of these items that have one, by id."""
    stored = items.fetch_attributes(store, item_ids)
    return {item_id: title for item_id, text in stored.items() if (title := titles.title(orjson.loads(text)))}
