"""Copy the contents of one store to another, whichever databases they are on."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

from storage.db import bulk, paging
from storage.operations import keys, state
from storage.schema import evaluation_tables, history_tables, tables

_ARTIFACT_CHUNKS_AT_ONCE = 4  # each of these rows holds megabytes

# Who is signed in and which workers are alive are facts of the present, so each store keeps its own.
_NOT_COPIED = (evaluation_tables.sessions, tables.workers)
_MERGED = (tables.keys, tables.revoked_keys)


def is_empty(connection: sa.Connection) -> bool:
    """Return whether the store has no users, items, model versions or deletions."""
    for table in (tables.users, tables.items, tables.versions, history_tables.deletions):
        if connection.scalar(sa.select(sa.exists().select_from(table))):
            return False
    return True


def lock_all(connection: sa.Connection) -> None:
    """Keep out every other writer until the commit, and no reader. A write on SQLite does so already."""
    if connection.dialect.name == "postgresql":
        first = [tables.users, tables.state, tables.items]  # the order in which writers lock them
        last = [tables.jobs]
        others = [table for table in _replaced_tables() if table not in first + last]
        names = ", ".join(table.name for table in first + others + last)
        connection.exec_driver_sql(f"LOCK TABLE {names} IN EXCLUSIVE MODE")


def overwrite(source: sa.Connection, target: sa.Connection, progress: Callable[[float], None]) -> dict[str, int]:
    """Replace the target's rows with the source's, and merge their keys. Returns each replaced table's row count."""
    parents_first = _replaced_tables()
    keys.merge(source, target)
    _continue_numbering(target, tables.keys)
    before = state.read(target)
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

    state.update(
        target,
        generation=secrets.randbits(62),  # workers on the target must not take its old revisions for the new ones
        keys_revision=before.keys_revision,
        revocations_since=max(before.revocations_since, state.read(source).revocations_since),
    )
    return counts


def _replaced_tables() -> list[sa.Table]:
    """Return the tables whose rows a copy replaces, parents first."""
    return [table for table in tables.metadata.sorted_tables if table not in _NOT_COPIED + _MERGED]


def _continue_numbering(connection: sa.Connection, table: sa.Table) -> None:
    """Make PostgreSQL number the table's next row after the copied ones. SQLite does so by itself.

    No rollback undoes `setval`, so a sequence is never lowered: the old rows may yet come back.
    """
    serial = table.autoincrement_column
    if connection.dialect.name == "postgresql" and serial is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        after_copied = sa.func.coalesce(sa.func.max(serial), 0) + 1
        next_number = sa.func.greatest(after_copied, sa.func.nextval(sequence))
        connection.execute(sa.select(sa.func.setval(sequence, next_number, False)))
