"""Read the attributes of listed items. A model holds only their indexes."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import orjson

from service.data import titles
from service.store import Store
from storage.data import items

_SAMPLE_SIZE = 200  # items that show which attribute is the title


def add(store: Store, listed: Sequence[dict[str, Any]], names: Sequence[str]) -> None:
    """Give each item its `attributes`: those of the named ones that it has."""
    chosen = {}
    for item_id, text in items.fetch_attributes(store, {item["item_id"] for item in listed}).items():
        stored = orjson.loads(text)
        chosen[item_id] = {name: stored[name] for name in names if name in stored}
    for item in listed:
        item["attributes"] = chosen.get(item["item_id"], {})


class Card(NamedTuple):
    """An item as people are shown it."""

    title: str  # its id, if it has no title
    attributes: dict[str, Any]  # the others
    hidden: bool


def cards(store: Store, item_ids: Collection[str]) -> dict[str, Card]:
    """Return the cards of those of these items that exist, by id."""
    with store.connect() as connection:
        rows = items.some(connection, [item_id for item_id in item_ids if "\0" not in item_id])
        sample = items.sample_attributes(connection, _SAMPLE_SIZE)
    usual = titles.usual_attribute([orjson.loads(text) for text in sample])
    found = {}
    for row in rows:
        attributes = orjson.loads(row.attributes)
        title = attributes.pop(titles.title_attribute(attributes, usual), "")
        found[row.id] = Card(title.strip() or row.id, attributes, row.hidden)
    return found


def titles_of(store: Store, item_ids: Collection[str]) -> dict[str, str]:
    """Return the titles of those of these items that have one, by id."""
    return {item_id: card.title for item_id, card in cards(store, item_ids).items() if card.title != item_id}
