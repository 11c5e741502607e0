"""Store ratings, likes and events. A request's rows, a file's and a merged user's all take the same steps."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from storage.data import deletions, items, long_histories, row_upserts, users
from storage.data.row_upserts import Condition
from storage.data.rows import COLUMN_TYPES, IncomingRow, Kind
from storage.db import incoming, statements
from storage.db.database import upsert
from storage.db.incoming import Incoming
from storage.schema import tables
from storage.schema.history_tables import IS_MIGRATED, Origin, aliases, events, impressions, ratings
from storage.values.events import LIKE

_POSTED = incoming.declare("ratings", **COLUMN_TYPES)


class Rules(NamedTuple):
    """How rows are merged."""

    kinds: frozenset[int]  # that occur among the rows
    lower_undated: bool = False  # an undated count may replace a higher one
    likes_yield: bool = False  # a like is skipped if it would override a stored rating
    likes_win_ties: bool = False  # a like replaces a stored rating of the same time
    all_new: bool = False  # count every row as a change, which spares a comparison and is never unsafe
    moved: bool = False  # the rows were stored elsewhere before, so they add to equal ones


class Batch(NamedTuple):
    """Rows of distinct identities, with the ids that occur among them. Finding those in SQL takes a scan each."""

    rows: Incoming
    user_ids: Collection[str]
    item_ids: Collection[str]  # without those of impressions: a new item is a change, and could start a retrain


class Skipped(NamedTuple):
    """How many rows were not stored, for each reason."""

    as_deleted: int
    as_rated: int


class Findings(NamedTuple):
    """What `prepare` found out about the rows, and `write` needs to know."""

    skipped: Skipped
    long_history: bool  # one of the users has one
    migrated: bool  # one of the users has migrated events


class AliasError(Exception):
    """A row's user has been merged into another. The caller rolls back, follows the aliases and tries again."""


def posted(dialect: sa.Dialect, rows: Sequence[IncomingRow]) -> Batch:
    """Return a request's rows as `merge` takes them."""
    user_ids = {row.user_id for row in rows}
    item_ids = {row.item_id for row in rows if row.kind != Kind.IMPRESSION}
    return Batch(incoming.batch(dialect, _POSTED, rows), user_ids, item_ids)


def merge(connection: sa.Connection, batch: Batch, rules: Rules) -> Skipped:
    """Store the rows, creating their users and items. Raises AliasError."""
    findings = prepare(connection, batch, rules)
    write(connection, batch, rules, findings)
    return findings.skipped


def prepare(connection: sa.Connection, batch: Batch, rules: Rules) -> Findings:
    """Lock or create the rows' users, count their changes, and create the unknown items. Raises AliasError."""
    steps = _steps(connection.dialect, batch.rows.source, rules)
    params = _params(connection.dialect, batch) | {"new_revision": users.new_revision()}
    (found,) = statements.run_all(connection, [steps.touch_users, steps.check], params)
    any_alias, known_items, n_deleted, n_rated, long_history, migrated = found
    if any_alias:
        raise AliasError
    if known_items < len(batch.item_ids):
        _create_items(connection, batch, steps, any_skipped=bool(n_deleted))
    return Findings(Skipped(n_deleted, n_rated), bool(long_history), bool(migrated))


def _create_items(connection: sa.Connection, batch: Batch, steps: "_Steps", any_skipped: bool) -> None:
    item_ids = batch.item_ids
    if any_skipped:
        item_ids = [item_id for (item_id,) in statements.run(connection, steps.kept_items, batch.rows.params)]
    unknown = items.unknown_among(connection, item_ids)
    if unknown:
        items.create(connection, unknown)


def write(connection: sa.Connection, batch: Batch, rules: Rules, findings: Findings) -> None:
    """Store all or some of the rows that `prepare` was given in this transaction."""
    steps = _steps(connection.dialect, batch.rows.source, rules)
    needed = []
    if findings.migrated:
        needed.append(steps.drop_migrated)
    if rules.likes_win_ties:
        needed.append(steps.drop_tied_ratings)
    if findings.long_history:
        needed.append(steps.note_seen)
    # Events go before ratings, so that the likes of a file yield only to ratings that were there before it.
    needed += [steps.store[kind] for kind in sorted(rules.kinds, reverse=True)]
    statements.run_all(connection, needed, _params(connection.dialect, batch))


def _params(dialect: sa.Dialect, batch: Batch) -> dict[str, Any]:
    user_ids = incoming.listed(dialect, batch.user_ids)
    item_ids = incoming.listed(dialect, batch.item_ids)
    return batch.rows.params | {"user_ids": user_ids, "item_ids": item_ids}


class _Steps(NamedTuple):
    """The statements of a merge, in the order in which they run."""

    touch_users: sa.ClauseElement
    check: sa.ClauseElement
    kept_items: sa.ClauseElement
    drop_migrated: sa.ClauseElement
    drop_tied_ratings: sa.ClauseElement
    note_seen: sa.ClauseElement
    store: dict[int, sa.ClauseElement]  # by kind of row


@lru_cache(64)
def _steps(dialect: sa.Dialect, rows: sa.FromClause, rules: Rules) -> _Steps:
    # A row that the server has just stamped comes after every deletion, whatever the machines' clocks say.
    may_be_covered = sa.true() if rules.moved else rows.c.origin != Origin.STAMPED.value
    covering = deletions.covering(dialect, rows, may_be_covered)
    deleted = sa.or_(*covering)
    yields = _overrides_rating(rows) if rules.likes_yield else sa.false()
    kept = sa.and_(*(~covers for covers in covering), ~yields)
    is_event = sa.and_(rows.c.kind == Kind.EVENT.value, kept)
    # A row that was stored while its type still had a strength stays where it is.
    is_impression = sa.and_(rows.c.kind == Kind.IMPRESSION.value, kept, ~row_upserts.is_logged(rows))

    def store_in(log: sa.Table, wanted: Condition) -> sa.ClauseElement:
        if rules.moved:
            return row_upserts.add_events(dialect, log, rows, wanted)
        return row_upserts.store_events(dialect, log, rows, wanted, rules.lower_undated)

    return _Steps(
        touch_users=_touch_users(dialect, rows, kept, rules),
        check=_check(dialect, rows, deleted, yields, rules),
        kept_items=sa.select(rows.c.item_id).where(rows.c.kind != Kind.IMPRESSION.value, ~deleted).distinct(),
        drop_migrated=row_upserts.drop_migrated(rows, is_event),
        drop_tied_ratings=row_upserts.drop_tied_ratings(rows, kept),
        note_seen=long_histories.note_seen(dialect, rows, is_event),
        store={
            Kind.IMPRESSION: store_in(impressions, is_impression),
            Kind.EVENT: store_in(events, is_event),
            Kind.RATING: row_upserts.store_ratings(dialect, rows, kept),
        },
    )


def _overrides_rating(rows: sa.FromClause) -> Condition:
    """Return the condition that a row is a like which is newer than its pair's stored rating."""
    stored = ratings.alias()
    older_rating = sa.exists().where(
        stored.c.user_id == rows.c.user_id,
        stored.c.item_id == rows.c.item_id,
        row_upserts.log_time(stored) < row_upserts.log_time(rows),
    )
    return sa.and_(rows.c.event == LIKE, older_rating)


def _touch_users(dialect: sa.Dialect, rows: sa.FromClause, kept: Condition, rules: Rules) -> sa.ClauseElement:
    """Return the statement that locks or creates the rows' users, and revises those whose history is about to change.

    The changes are counted before the lock is had. A user who seemed unchanged is therefore inserted with the revision
    that was read then, and gets a new one all the same if another writer has come in between.
    """
    counted = _count_changes(rows, kept, rules)
    stored = tables.users.c
    new_revision = sa.bindparam("new_revision", 0, type_=sa.BigInteger)
    old_revision = sa.select(stored.revision).where(stored.user_id == counted.c.user_id).scalar_subquery()
    changes = counted.c.ratings + counted.c.events
    values = {
        "user_id": counted.c.user_id,
        "attributes": sa.literal("{}"),
        "revision": sa.case((changes > 0, new_revision), else_=sa.func.coalesce(old_revision, new_revision)),
        "changes": changes,
        "events": counted.c.events,
    }
    # SQLite's grammar needs a WHERE ahead of ON CONFLICT.
    touched = sa.select(*values.values()).where(sa.true()).order_by(counted.c.user_id)
    insert = upsert(dialect, tables.users).from_select(list(values), touched)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=["user_id"],
        set_={"revision": new_revision, "changes": stored.changes + new.changes, "events": stored.events + new.events},
        where=new.revision != stored.revision,
    )


def _count_changes(rows: sa.FromClause, kept: Condition, rules: Rules) -> sa.Subquery:
    """Return, for each user, how many of their ratings and of their events are new or differ from the stored ones."""
    joined = rows
    is_new_rating = rows.c.kind == Kind.RATING.value
    is_new_event = rows.c.kind == Kind.EVENT.value
    if Kind.RATING in rules.kinds and not rules.all_new:
        joined = joined.outerjoin(ratings, row_upserts.same_rating(rows))
        is_new_rating &= sa.or_(ratings.c.user_id.is_(None), row_upserts.changes_rating(rows.c, ratings.c))
    if Kind.EVENT in rules.kinds and not rules.all_new:
        joined = joined.outerjoin(events, row_upserts.same_event(rows))
        changed = sa.or_(events.c.user_id.is_(None), row_upserts.changes_event(rows.c, events.c, rules.lower_undated))
        if rules.likes_win_ties:
            changed = sa.or_(changed, sa.exists().where(row_upserts.tied_rating(rows)).correlate(rows))
        is_new_event &= changed
    n_ratings = sa.func.count().filter(is_new_rating)
    n_events = sa.func.count().filter(is_new_event)
    counts = sa.select(rows.c.user_id, n_ratings.label("ratings"), n_events.label("events"))
    return counts.select_from(joined).where(kept).group_by(rows.c.user_id).subquery()


def _check(
    dialect: sa.Dialect, rows: sa.FromClause, deleted: Condition, yields: Condition, rules: Rules
) -> sa.ClauseElement:
    """Return the query of one row that `prepare` reads."""

    def count(source: sa.FromClause, *conditions: Condition) -> sa.ScalarSelect[int]:
        return sa.select(sa.func.count()).select_from(source).where(*conditions).scalar_subquery()

    no = sa.literal(0)
    has_events = Kind.EVENT in rules.kinds
    is_named_user = incoming.is_listed(dialect, tables.users.c.user_id, "user_ids")
    is_their_event = incoming.is_listed(dialect, events.c.user_id, "user_ids")
    return sa.select(
        sa.exists().where(incoming.is_listed(dialect, aliases.c.alias_id, "user_ids")),
        count(tables.items, incoming.is_listed(dialect, tables.items.c.item_id, "item_ids")),
        count(rows, deleted),
        count(rows, yields, ~deleted) if rules.likes_yield else no,
        sa.exists().where(is_named_user, long_histories.IS_LONG) if has_events else no,
        sa.exists().where(is_their_event, IS_MIGRATED) if has_events and not rules.moved else no,
    )
