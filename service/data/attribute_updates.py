"""Apply updates to stored items or users. Requests and files both come through here."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import orjson

from cascade_errors import InvalidError
from storage.data import attribute_counts, items
from storage.data.attribute_counts import Counts
from storage.db import incoming
from storage.values.attribute_types import as_type, count_types, type_of, usual_types
from storage.values.attributes import encode_attributes, encode_checked

BATCH_ROWS = 10_000


class Update(NamedTuple):
    """What one row says about an item or a user."""

    id: str
    attributes: str = "{}"  # the values to set, in their stored form
    removed: Collection[str] = ()  # the attributes to remove
    replaces: bool = False  # whether every other attribute goes too
    hidden: bool | None = None  # None leaves it as it is


def apply(
    connection: Any, storage: ModuleType, updates: Sequence[Update], types: Mapping[str, str], **merge_options: bool
) -> int:
    """Store one update for each id, and return the number of entities that changed.

    `storage` is the module of items or of users, and the caller holds its lock. A value is stored as its attribute's
    type in `types` where it fits.
    """
    stored = storage.attributes_of(connection, [update.id for update in updates])
    differences: Counts = Counter()
    rows = []
    for update in updates:
        old_text = stored.get(update.id, "{}")
        new_text = None  # leaves what is stored
        if update.attributes != old_text:
            new_text = _updated(old_text, update, types, differences)
        rows.append((update.id, new_text, update.hidden))
    batch = incoming.batch(connection.dialect, storage.INCOMING, rows)
    changed: int = storage.merge(connection, batch, **merge_options)["changed"]
    attribute_counts.add(connection, storage.KIND, differences)
    return changed


def _updated(old_text: str, update: Update, types: Mapping[str, str], differences: Counts) -> str:
    """Return an entity's attributes after the update, and note in `differences` the types that come and go."""
    attributes = orjson.loads(old_text)
    given = orjson.loads(update.attributes)
    outdated = list(attributes) if update.replaces else [*update.removed, *given]
    for name in outdated:
        if name in attributes:
            differences[name, type_of(attributes.pop(name))] -= 1

    encode = encode_checked
    for name, value in given.items():
        value_type = type_of(value)
        if value_type != types.get(name, value_type):
            given[name] = as_type(value, types[name])
            value_type = type_of(given[name])
            encode = encode_attributes  # which gives a converted number its shortest spelling
        differences[name, value_type] += 1
    try:
        return encode(attributes | given)
    except InvalidError as error:
        raise InvalidError(f"those of {update.id!r} would {error.message}", error.field) from None


def stored_types(
    connection: Any, storage: ModuleType, names: Collection[str] | None = None, replaced: Sequence[str] = ()
) -> dict[str, str]:
    """Return the type of these stored attributes, or of all. It is the type that most of an attribute's values have.

    The values of the `replaced` ids have no say, so an attribute that nobody else has is free to change its type.
    """
    counts = attribute_counts.read(connection, storage.KIND, names)
    if counts:
        for start in range(0, len(replaced), BATCH_ROWS):
            counts.subtract(_counts_of(connection, storage, replaced[start : start + BATCH_ROWS]))
    return usual_types(counts)


def delete_item(connection: Any, item_id: str) -> None:
    """Delete an item and take its attributes out of the counts."""
    differences: Counts = Counter()
    differences.subtract(_counts_of(connection, items, [item_id]))
    items.delete(connection, item_id)
    attribute_counts.add(connection, items.KIND, differences)  # last, as a restore locks the tables in this order


def _counts_of(connection: Any, storage: ModuleType, ids: Sequence[str]) -> Counts:
    stored = storage.attributes_of(connection, ids)
    return count_types(map(orjson.loads, stored.values()))
