"""Placements with stored options, and the labels in use. Whoever changes a placement locks the state row first."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from storage.db import paging
from storage.db.database import Row, upsert
from storage.operations import state
from storage.schema.evaluation_tables import placement_labels, placements


def options(connection: sa.Connection, name: str) -> dict[str, Any] | None:
    """Return a placement's options as they were put, or None if there is no such placement."""
    return connection.scalar(sa.select(placements.c.options).where(placements.c.name == name))


def page(connection: sa.Connection, n: int, offset: int) -> tuple[Sequence[Row], int]:
    """Return a page of placements in the order of their names, and the number of all."""
    return paging.page(connection, sa.select(placements).order_by(placements.c.name), n, offset)


def count(connection: sa.Connection) -> int:
    """Return the number of placements with stored options."""
    return paging.count(connection, sa.select(placements))


def save(connection: sa.Connection, name: str, new_options: Mapping[str, Any]) -> None:
    """Create a placement, or replace its options."""
    insert = upsert(connection.dialect, placements).values(name=name, options=new_options)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"options": insert.excluded.options}))
    state.advance_placements(connection)


def remove(connection: sa.Connection, name: str) -> None:
    """Delete a placement's options."""
    connection.execute(placements.delete().where(placements.c.name == name))
    state.advance_placements(connection)


def labels(connection: sa.Connection, first_day: int) -> Sequence[str]:
    """Return the names without stored options that lists were served under from this day on, in order."""
    name = placement_labels.c.name
    in_use = sa.select(name).where(placement_labels.c.last_day >= first_day, name.not_in(sa.select(placements.c.name)))
    return connection.scalars(in_use.order_by(name)).all()


def note_labels(connection: sa.Connection, names: Collection[str], day: int) -> None:
    """Record that lists were served under these names on this day."""
    insert = upsert(connection.dialect, placement_labels)
    last_day = insert.excluded.last_day
    later = insert.on_conflict_do_update(
        index_elements=["name"], set_={"last_day": last_day}, where=last_day > placement_labels.c.last_day
    )
    connection.execute(later, [{"name": name, "last_day": day} for name in sorted(names)])


def forget_labels(connection: sa.Connection, first_kept_day: int) -> None:
    """Forget the names that were last used before this day."""
    connection.execute(placement_labels.delete().where(placement_labels.c.last_day < first_kept_day))
