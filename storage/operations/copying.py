"""Copy every table from one store to another, whichever databases they are on."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

from storage.db import bulk, paging
from storage.operations import state
from storage.schema import tables

_ARTIFACT_CHUNKS_AT_ONCE = 4  # each of these rows holds megabytes


def is_empty(connection: sa.Connection) -> bool:
    """Return whether the store has no users, items, model versions or deletions."""
    for table in (tables.users, tables.items, tables.versions, tables.deletions):
        if connection.scalar(sa.select(sa.exists().select_from(table))):
            return False
    return True


def lock_all(connection: sa.Connection) -> None:
    """Keep out every other writer until the commit, and no reader. A write on SQLite does so already."""
    if connection.dialect.name == "postgresql":
        first = [tables.state, tables.items, tables.users]  # the order in which writers lock them
        others = [table for table in tables.metadata.sorted_tables if table not in first]
        names = ", ".join(table.name for table in first + others)
        connection.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")


def overwrite(source: sa.Connection, target: sa.Connection, progress: Callable[[float], None]) -> dict[str, int]:
    """Replace all of the target's rows with the source's. Returns the number of rows in each table."""
    parents_first = tables.metadata.sorted_tables
    old_keys_revision = state.read(target).keys_revision
    counts = {table.name: paging.count(source, sa.select(table)) for table in parents_first}
    total = sum(counts.values())

    for table in reversed(parents_first):
        target.execute(table.delete())

    copied = 0
    for table in parents_first:
        rows = sa.select(table).order_by(*table.primary_key)
        size = _ARTIFACT_CHUNKS_AT_ONCE if table is tables.artifact_chunks else bulk.FRAME_ROWS
        for frame in bulk.read(source, rows, size):
            bulk.write(target, table, frame)
            copied += len(frame)
            progress(copied / total)
        _continue_numbering(target, table)

    # Workers that run on the target must not take its old revisions for the new ones.
    state.update(target, generation=secrets.randbits(62), keys_revision=old_keys_revision + 1)
    return counts


def _continue_numbering(connection: sa.Connection, table: sa.Table) -> None:
    """Make PostgreSQL number the table's next row after the copied ones. SQLite does so by itself."""
    serial = table.autoincrement_column
    if connection.dialect.name == "postgresql" and serial is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        next_number = sa.func.coalesce(sa.func.max(serial), 0) + 1
        connection.execute(sa.select(sa.func.setval(sequence, next_number, False)))
