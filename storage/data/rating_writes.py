"""Store ratings, likes and events. A request's rows, a file's and a merged user's all take the same steps."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.data import impressions, items, merge_statements, users
from storage.data.aliases import AliasError
from storage.data.merge_statements import Rules, Steps
from storage.data.rows import COLUMN_TYPES, IncomingRow, Kind
from storage.db import incoming, statements
from storage.db.incoming import Incoming
from storage.schema.history_tables import Origin

_POSTED = incoming.declare("ratings", **COLUMN_TYPES)


class Batch(NamedTuple):
    """Rows of distinct identities, with the ids that occur among them. Finding those in SQL takes a scan each."""

    rows: Incoming
    user_ids: Collection[str]
    item_ids: Collection[str]  # without those of impressions: a new item is a change, and could start a retrain
    shown_item_ids: Collection[str] = ()  # those of posted impressions
    stamped_at: int = 0  # the earliest time that the server gave a row


class Skipped(NamedTuple):
    """How many rows were not stored, for each reason."""

    as_deleted: int
    as_rated: int


class Findings(NamedTuple):
    """What `prepare` found out about the rows, and their writer needs to know."""

    skipped: Skipped
    long_history: bool  # one of the users has one
    migrated: bool  # one of the users has migrated events
    recent_pair: bool  # a stamped row may be a retry
    older_rating: bool  # a stored rating is about to be replaced
    empty: bool  # the rows' tables are


def posted(dialect: sa.Dialect, rows: Sequence[IncomingRow]) -> Batch:
    """Return a request's rows as `merge` takes them."""
    return Batch(
        rows=incoming.batch(dialect, _POSTED, rows),
        user_ids={row.user_id for row in rows},
        item_ids={row.item_id for row in rows if row.kind != Kind.IMPRESSION},
        shown_item_ids={row.item_id for row in rows if row.kind == Kind.IMPRESSION},
        stamped_at=min((row.timestamp or 0 for row in rows if row.origin == Origin.STAMPED), default=0),
    )


def merge(connection: sa.Connection, batch: Batch, rules: Rules) -> Skipped:
    """Store the rows, creating their users and items. Raises AliasError."""
    findings = prepare(connection, batch, rules)
    write(connection, batch, rules, findings)
    return findings.skipped


def prepare(connection: sa.Connection, batch: Batch, rules: Rules) -> Findings:
    """Lock or create the rows' users, count their changes, and create the unknown items. Raises AliasError."""
    dialect = connection.dialect
    steps = merge_statements.build(dialect, batch.rows.source, rules)
    params = _params(dialect, batch) | {
        "new_revision": users.new_revision(),
        "counted_item_ids": incoming.listed(dialect, batch.item_ids),
        "item_ids": incoming.listed(dialect, [*batch.item_ids, *batch.shown_item_ids]),
        "stamped_at": batch.stamped_at,
        **impressions.params(),
    }
    (found,) = statements.run_all(connection, [steps.touch_users, steps.check], params)
    any_alias, known_items, n_deleted, n_rated, *flags = found
    if any_alias:
        raise AliasError
    if known_items < len(batch.item_ids):
        _create_items(connection, batch, steps, any_skipped=bool(n_deleted))
    return Findings(Skipped(n_deleted, n_rated), *flags)


def _create_items(connection: sa.Connection, batch: Batch, steps: Steps, any_skipped: bool) -> None:
    item_ids = batch.item_ids
    if any_skipped:
        item_ids = [item_id for (item_id,) in statements.run(connection, steps.kept_items, batch.rows.params)]
    unknown = items.unknown_among(connection, item_ids)
    if unknown:
        items.create(connection, unknown)


def write(connection: sa.Connection, batch: Batch, rules: Rules, findings: Findings) -> None:
    """Store all or some of the rows that `prepare` was given in this transaction."""
    steps = merge_statements.build(connection.dialect, batch.rows.source, rules)
    needed = []
    if findings.migrated:
        needed.append(steps.drop_migrated)
    if rules.likes_win_ties:
        needed.append(steps.drop_tied_ratings)
    if findings.long_history:
        needed.append(steps.note_seen)
    if findings.older_rating:
        needed.append(steps.keep_replaced)
    # The users are locked, so nobody else can store rows of theirs meanwhile. A plain INSERT spares PostgreSQL a third
    # of its work on a first import.
    store = steps.insert if findings.empty else steps.store
    # Events go before ratings, so that the likes of a file yield only to ratings that were there before it.
    needed += [store[kind] for kind in sorted(rules.kinds, reverse=True)]
    statements.run_all(connection, needed, _params(connection.dialect, batch))


def _params(dialect: sa.Dialect, batch: Batch) -> dict[str, Any]:
    return batch.rows.params | {"user_ids": incoming.listed(dialect, batch.user_ids)}
