"""Copy every table from one store to another, whichever databases they are on."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

from storage.db import bulk, paging
from storage.operations import state
from storage.schema import tables


def is_empty(connection: sa.Connection) -> bool:
    kept = (tables.users, tables.items, tables.versions, tables.deletions)
    return not any(connection.scalar(sa.select(sa.exists().select_from(table))) for table in kept)


def lock_all(connection: sa.Connection) -> None:
    """Keep out every other writer, and no reader."""
    if connection.dialect.name == "postgresql":
        first = (tables.state, tables.items, tables.users)  # the order in which writers take them
        names = dict.fromkeys(table.name for table in (*first, *tables.metadata.sorted_tables))
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")


def overwrite(source: sa.Connection, target: sa.Connection, progress: Callable[[float], None]) -> dict[str, int]:
    """Returns the number of rows in each table."""
    everything, keys_revision = tables.metadata.sorted_tables, state.read(target).keys_revision
    counts, done = {table.name: paging.count(source, sa.select(table)) for table in everything}, 0
    for table in reversed(everything):
        target.execute(table.delete())
    for table in everything:
        size = 4 if table is tables.artifact_chunks else 50_000
        for frame in bulk.read(source, sa.select(table).order_by(*table.primary_key), size):
            bulk.write(target, table, frame)
            done += len(frame)
            progress(done / sum(counts.values()))
        if target.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.coalesce(sa.func.max(serial), 0) + 1, False)))
    # Workers that run on the target must not take its old revisions for the new ones.
    state.update(target, generation=secrets.randbits(62), keys_revision=keys_revision + 1)
    return counts
