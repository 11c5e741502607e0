"""Change a user's history as a whole: withdraw from it, delete it, or merge it into another's.

Each of these raises AliasError if a user that it is given has been merged into another.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.data import (
    aliases,
    attribute_counts,
    deletions,
    newest_wins,
    rating_writes,
    replaced_ratings,
    similarity_reports,
    users,
)
from storage.data.merge_statements import Rules
from storage.data.rows import KIND_TABLES, Kind
from storage.db.incoming import Incoming
from storage.evaluation import user_records
from storage.schema import tables
from storage.schema.history_tables import column_of, events
from storage.values.attribute_types import count_types

NOT_MERGED = {"merged": False, "moved": 0, "skipped": 0}
_MOST_TIMES = 5000  # that a statement lists


class PairTimes(NamedTuple):
    """When a user had events for one item, as of one revision of the user."""

    revision: int | None
    times: Sequence[int]


def find_pair(connection: sa.Connection, user_id: str, item_id: str) -> PairTimes:
    """Search a user's log for an item. In a long one that takes a while, so do it before the write's transaction."""
    revision = users.revision(connection, user_id)  # first, so that a write in between outdates it
    theirs = sa.select(events.c.timestamp).where(events.c.user_id == user_id, events.c.item_id == item_id)
    return PairTimes(revision, connection.scalars(theirs.limit(_MOST_TIMES)).all())


def withdraw(connection: sa.Connection, user_id: str, item_id: str, event: str | None, found: PairTimes) -> None:
    """Withdraw a pair's rows, or only those of one kind. Raises NotFoundError if there are none."""
    _lock(connection, [user_id])
    is_complete = users.revision(connection, user_id) == found.revision and len(found.times) < _MOST_TIMES
    users.touch(connection, user_id)
    deletions.record(connection, user_id, item_id, event or "")
    if deletions.remove_rows(connection, user_id, item_id, event or "", found.times if is_complete else None):
        return
    if event:
        raise NotFoundError(f"user {user_id!r} has no {event} for {item_id!r}", "event")
    raise NotFoundError(f"user {user_id!r} has not rated {item_id!r}", "item_id")


def delete(connection: sa.Connection, user_id: str) -> bool:
    """Delete everything about a user, and record that even for an unknown one. Returns whether they were known."""
    users.lock(connection)
    created = _lock(connection, [user_id])
    # Each alias is deleted as a user of its own, so that nothing that is left links it to this one.
    for each_id in [user_id, *aliases.of_user(connection, user_id)]:
        user_records.erase(connection, each_id)  # first, as its lock also puts the deletions of users in order
        deletions.record(connection, each_id)
        _remove(connection, each_id)
    aliases.remove_all(connection, user_id)
    return not created


def merge(connection: sa.Connection, target: str, source: str) -> dict[str, Any]:
    """Move the rows of the user `source` to `target`, and leave an alias. Returns `merged`, `moved` and `skipped`.

    Nothing changes if `source` is unknown, or is the target.
    """
    users.lock(connection)
    created = _lock(connection, [target, source])
    if source == target or source in created:
        for unknown_id in created:
            _remove(connection, unknown_id)
        return NOT_MERGED

    rows = Incoming(_moved_rows(), {"source": source, "target": target})
    moved = rating_writes.Batch(rows, user_ids=[target], item_ids=[])  # the items exist already
    skipped = rating_writes.merge(connection, moved, Rules(frozenset(Kind), moved=True)).as_deleted
    replaced_ratings.copy(connection, source, target)
    deletions.inherit_withdrawals(connection, source, target)
    similarity_reports.copy(connection, source, target)
    _inherit_attributes(connection, source, target)
    total = _remove(connection, source)
    aliases.add(connection, source, target)
    return {"merged": True, "moved": total - skipped, "skipped": skipped}


def _lock(connection: sa.Connection, user_ids: Sequence[str]) -> set[str]:
    """Lock the users, and return those for whom a row was made only to lock it."""
    created = {user_id for user_id in sorted(set(user_ids)) if users.lock_or_create(connection, user_id)}
    if aliases.targets(connection, user_ids):
        raise aliases.AliasError
    return created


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
