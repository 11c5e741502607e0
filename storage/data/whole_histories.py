"""Change a user's history as a whole: withdraw from it, delete it, or merge it into another's.

Each of these follows an alias to the user whom it stands for, and may raise AliasError.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

import orjson
import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import aliases, attribute_counts, deletions, newest_wins, rating_writes, similarity_reports, users
from storage.data.rows import KIND_TABLES, Kind
from storage.db.incoming import Incoming
from storage.evaluation import user_records
from storage.schema import tables
from storage.schema.history_tables import column_of
from storage.values.attribute_types import count_types


def withdraw(connection: sa.Connection, user_id: str, item_id: str, event: str | None) -> None:
    """Withdraw a pair's rows, or only those of one kind. Raises NotFoundError if there are none."""
    (owner,), _ = _lock(connection, [user_id])
    users.touch(connection, owner)
    deletions.record(connection, owner, item_id, event or "")
    if deletions.remove_rows(connection, owner, item_id, event or ""):
        return
    if event:
        raise NotFoundError(f"user {user_id!r} has no {event} for {item_id!r}", "event")
    raise NotFoundError(f"user {user_id!r} has not rated {item_id!r}", "item_id")


def delete(connection: sa.Connection, user_id: str) -> bool:
    """Delete everything about a user, and record that even for an unknown one. Returns whether they were known."""
    users.lock(connection)
    (owner,), created = _lock(connection, [user_id])
    # Each alias is deleted as a user of its own, so that nothing that is left links it to this one.
    for each_id in [owner, *aliases.of_user(connection, owner)]:
        user_records.erase(connection, each_id)  # first, as its lock also puts the deletions of users in order
        deletions.record(connection, each_id)
        _remove(connection, each_id)
    aliases.remove_all(connection, owner)
    return not created


def merge(connection: sa.Connection, user_id: str, from_id: str) -> dict[str, Any]:
    """Move the rows of the user `from_id` to this user, and leave an alias. Returns `merged`, `moved` and `skipped`.

    Nothing changes if `from_id` is unknown, or is an alias already.
    """
    users.lock(connection)
    (target, source), created = _lock(connection, [user_id, from_id])
    if source != from_id or source == target or source in created:
        for unknown_id in created:
            _remove(connection, unknown_id)
        return {"merged": False, "moved": 0, "skipped": 0}

    rows = Incoming(_moved_rows(), {"source": source, "target": target})
    moved = rating_writes.Batch(rows, user_ids=[target], item_ids=[])  # the items exist already
    skipped = rating_writes.merge(connection, moved, rating_writes.Rules(frozenset(Kind), moved=True)).as_deleted
    deletions.inherit_withdrawals(connection, source, target)
    similarity_reports.copy(connection, source, target)
    _inherit_attributes(connection, source, target)
    total = _remove(connection, source)
    aliases.add(connection, source, target)
    return {"merged": True, "moved": total - skipped, "skipped": skipped}


def _lock(connection: sa.Connection, user_ids: Sequence[str]) -> tuple[list[str], set[str]]:
    """Lock the users whom the ids stand for. Returns their ids, and those for which a row was made only to lock it."""
    known_aliases = aliases.targets(connection, user_ids)
    owners = [known_aliases.get(user_id, user_id) for user_id in user_ids]
    created = {owner for owner in sorted(set(owners)) if users.lock_or_create(connection, owner)}
    if aliases.targets(connection, owners):
        raise rating_writes.AliasError  # merged while this waited for the lock
    return owners, created


def _remove(connection: sa.Connection, user_id: str) -> int:
    """Delete a user's row and their history, without a record. Returns the number of rows in the history."""
    removed = deletions.remove_rows(connection, user_id)
    differences: attribute_counts.Counts = Counter()
    differences.subtract(count_types([_attributes(connection, user_id)]))
    connection.execute(tables.users.delete().where(tables.users.c.user_id == user_id))
    attribute_counts.add(connection, users.KIND, differences)
    return removed


def _inherit_attributes(connection: sa.Connection, source: str, target: str) -> None:
    """Give the target those of the source's attributes that it lacks."""
    own = _attributes(connection, target)
    inherited = {name: value for name, value in _attributes(connection, source).items() if name not in own}
    users.set_attributes(connection, target, own | inherited)
    attribute_counts.add(connection, users.KIND, count_types([inherited]))


def _attributes(connection: sa.Connection, user_id: str) -> dict[str, Any]:
    return orjson.loads(users.attributes_of(connection, [user_id]).get(user_id, "{}"))


@cache
def _moved_rows() -> sa.FromClause:
    """Return the rows of the user `source` as incoming rows of the user `target`."""
    source = sa.bindparam("source", "", sa.Text)
    target = sa.cast(sa.bindparam("target", "", sa.Text), tables.Id)
    queries = []
    for kind, table in KIND_TABLES.items():
        query = sa.select(
            target.label("user_id"),
            table.c.item_id,
            sa.literal(kind.value).label("kind"),
            newest_wins.dated(table.c.timestamp).label("timestamp"),
            *(
                column_of(table, name)
                for name in ("event", "rating", "count", "value", "basket_id", "list_id", "origin")
            ),
        )
        queries.append(query.where(table.c.user_id == source))
    return sa.union_all(*queries).subquery("moved")
