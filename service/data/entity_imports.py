"""Import a file of items or users into the store."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, Literal

import orjson
import polars as pl

from cascade_errors import InvalidError
from service.data import attribute_updates, imports
from service.data.attribute_updates import BATCH_ROWS, Update
from service.data.entities import KINDS
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import aliases, attribute_counts, items, users
from storage.db import bulk
from storage.files import ReadOptions
from storage.files.columns import lists
from storage.files.repeated_ids import combine_repeated_ids
from storage.schema import tables
from storage.values.attribute_types import as_type
from storage.values.attributes import encode_attributes

_STORING = 0.4  # where that phase starts on the progress bar


def import_entities(
    store: Store,
    kind: Literal["items", "users"],
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    hide_missing: bool = False,
    allow_shrink: bool = False,
    replace: bool = False,
) -> dict[str, Any]:
    """Store a file of items or users in one transaction, and return a summary of what was read and stored.

    A row changes the attributes that it gives, or with `replace` all of them. A bad row stops the import, unless
    `rejects` names a file for such rows. `hide_missing` hides the items that the file does not list. Such a file must
    list half as many items as are shown, unless `allow_shrink` is set.
    """
    storage = KINDS[kind].storage
    types: dict[str, str] = {}

    def find_types(ids: pl.Series) -> dict[str, str]:
        replaced = ids.drop_nulls().unique().to_list() if replace else []
        with store.snapshot() as connection:
            types.update(attribute_updates.stored_types(connection, storage, replaced=replaced))
        return types

    progress(0, "reading")
    parsed = files.read_entities(source, options, kind, find_types)
    if hide_missing and len(parsed.rejects):
        # An item whose row was set aside would count as missing, and be hidden.
        raise InvalidError(imports.describe_bad_rows(parsed))
    imports.set_aside_or_refuse(parsed, rejects)
    rows = combine_repeated_ids(parsed)
    fixed_types = parsed.notes["fixed_types"]
    types |= fixed_types

    counts: Counter[str] = Counter()
    with store.write() as connection:
        storage.lock(connection)
        if hide_missing and not allow_shrink:
            _refuse_short_catalogue(connection, len(rows))
        for number, batch in enumerate(_batches(_updates(rows, replace))):
            progress(_STORING + (1 - _STORING) * number * BATCH_ROWS / len(rows), "storing")
            if kind == "users":
                counts.update(_store_users(connection, batch, types))
            else:
                counts["changed"] += attribute_updates.apply(
                    connection, items, batch, types, is_whole_catalogue=hide_missing
                )
        if fixed_types:
            counts["converted"] = _convert_stored(connection, storage, fixed_types)
        if hide_missing:
            counts["hidden"] = items.hide_missing(connection, set(rows["id"]))

    if counts["changed"] >= BATCH_ROWS:
        with store.connect() as connection:
            bulk.vacuum(connection, tables.items, tables.users)
    return imports.summary(parsed, len(rows)) | counts


def _store_users(connection: Any, updates: Sequence[Update], types: Mapping[str, str]) -> dict[str, int]:
    """Store users and return the counts. A file's rows have no dates, so they bring back no deleted or merged user."""
    user_ids = [update.id for update in updates]
    deleted = users.deleted_among(connection, user_ids) | aliases.targets(connection, user_ids).keys()
    wanted = [update for update in updates if update.id not in deleted]
    changed = attribute_updates.apply(connection, users, wanted, types)
    return {"changed": changed, "skipped_as_deleted": len(deleted)}


def _updates(rows: pl.DataFrame, replace: bool) -> Iterator[Update]:
    for entity_id, attributes, removed, replaces, hidden in rows.select(Update._fields).iter_rows():
        names = orjson.loads(removed) if removed else ()
        yield Update(entity_id, attributes, names, replaces or replace, hidden)


def _batches(updates: Iterable[Update]) -> Iterator[Sequence[Update]]:
    remaining = iter(updates)
    while batch := list(islice(remaining, BATCH_ROWS)):
        yield batch


def _refuse_short_catalogue(connection: Any, listed: int) -> None:
    """Refuse a whole catalogue that is so much smaller than the stored one that it was most likely cut short."""
    shown = items.count_shown(connection)
    if 2 * listed < shown:
        raise InvalidError(
            f"nothing was stored: {shown:,} items are shown and the file lists only {listed:,}, so it may be cut "
            "short. If it is whole, add --allow-shrink."
        )


def _convert_stored(connection: Any, storage: ModuleType, types: Mapping[str, str]) -> int:
    """Give the stored values of these attributes their new types, where they fit. Return how many entities changed."""
    counts = attribute_counts.read(connection, storage.KIND, types)
    names = {name for name, value_type in counts if name in types and value_type != types[name]}
    if not names:
        return 0
    updates = []
    for row in connection.execute(storage.LISTED.order_by("id")):
        attributes = orjson.loads(row.attributes)
        old = {name: attributes[name] for name in names & attributes.keys()}
        new = {name: _converted(value, types[name]) for name, value in old.items()}
        if encode_attributes(new) != encode_attributes(old):
            updates.append(Update(row.id, encode_attributes(new)))
    return sum(attribute_updates.apply(connection, storage, batch, {}) for batch in _batches(updates))


def _converted(value: Any, wanted: str) -> Any:
    """Return a stored value as the wanted type, if it fits. Text is split into tags as a cell of a file would be."""
    if wanted == "tags" and isinstance(value, str):
        return lists.tags(value, lists.separator_of([value]))
    return as_type(value, wanted)
