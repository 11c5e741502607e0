"""How many items, or users, have each attribute with each type. A write finds an attribute's type here, without a scan.

Whoever changes attributes holds the `lock` of their kind, and adds the difference in the same transaction.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from storage.db.database import upsert
from storage.db.incoming import is_among
from storage.schema.tables import attribute_counts

Counts = Counter[tuple[str, str | None]]  # by name and type


def read(connection: sa.Connection, kind: str, names: Collection[str] | None = None) -> Counts:
    """Return the counts of these attributes of "items" or "users", or of all."""
    query = sa.select(attribute_counts.c.name, attribute_counts.c.counts).where(attribute_counts.c.kind == kind)
    params: dict[str, Any] = {}
    if names is not None:
        is_wanted, params = is_among(connection.dialect, attribute_counts.c.digest, [digest(name) for name in names])
        query = query.where(is_wanted)
    counts: Counts = Counter()
    for name, by_type in connection.execute(query, params):
        for value_type, count in by_type.items():
            counts[name, value_type] = count
    return counts


def add(connection: sa.Connection, kind: str, differences: Mapping[tuple[str, str | None], int]) -> None:
    """Add to the counts. An attribute that nobody has any more is forgotten."""
    names = {name for (name, value_type), difference in differences.items() if value_type and difference}
    if not names:
        return
    counts = read(connection, kind, names)
    counts.update(differences)
    by_name: dict[str, dict[str, int]] = {name: {} for name in names}
    for (name, value_type), count in counts.items():
        if name in names and value_type and count > 0:
            by_name[name][value_type] = count

    kept: list[dict[str, Any]] = []
    forgotten = []
    for name, by_type in by_name.items():
        if by_type:
            kept.append({"kind": kind, "digest": digest(name), "name": name, "counts": by_type})
        else:
            forgotten.append({"forgotten": digest(name)})
    if kept:
        insert = upsert(connection.dialect, attribute_counts)
        insert = insert.on_conflict_do_update(
            index_elements=["kind", "digest"], set_={"counts": insert.excluded.counts}
        )
        connection.execute(insert, kept)
    if forgotten:
        is_forgotten = attribute_counts.c.digest == sa.bindparam("forgotten")
        connection.execute(attribute_counts.delete().where(attribute_counts.c.kind == kind, is_forgotten), forgotten)


def digest(name: str) -> str:
    """Return the key of an attribute's row."""
    return hashlib.sha256(name.encode()).hexdigest()
