"""Store ratings, likes and events. A request's rows, a file's and those of a merged user all go through `merge`."""

from collections.abc import Sequence
from enum import IntEnum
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
    moved: bool = False  # the rows were stored before, under another user


class Skipped(NamedTuple):
    """How many rows were not stored, for each reason."""

    as_deleted: int
    as_rated: int


class AliasError(Exception):
    """A row's user has been merged into another. The caller rolls back, follows the aliases and tries again."""


def posted(dialect: sa.Dialect, rows: Sequence[IncomingRow]) -> Incoming:
    """Return a request's rows as `merge` takes them."""
    return incoming.batch(dialect, _POSTED, rows)


def merge(connection: sa.Connection, rows: Incoming, rules: Rules) -> Skipped:
    """Store rows of distinct identities, creating their users and items. Raises AliasError."""
    findings = prepare(connection, rows, rules)
    write(connection, rows, rules, findings)
    return findings.skipped


class Findings(NamedTuple):
    """What `prepare` found out about the rows, and `write` needs to know."""

    skipped: Skipped
    long_history: bool  # one of the users has one
    migrated: bool  # the store has migrated events


def prepare(connection: sa.Connection, rows: Incoming, rules: Rules) -> Findings:
    """Lock or create the rows' users, count their changes, and create the unknown items. Raises AliasError."""
    steps = _steps(connection.dialect, rows.source, rules)
    params = rows.params | {"new_revision": users.new_revision()}
    result = statements.run_all(connection, [steps.touch_users, steps.check], params)
    counts = {finding: count for finding, _, count in result}
    if counts[_Finding.ALIAS]:
        raise AliasError
    unknown_items = [item_id for finding, item_id, _ in result if finding == _Finding.UNKNOWN_ITEM]
    if unknown_items:
        items.create(connection, unknown_items)
    return Findings(
        skipped=Skipped(counts[_Finding.DELETED], counts.get(_Finding.RATED, 0)),
        long_history=bool(counts.get(_Finding.LONG_HISTORY)),
        migrated=bool(counts.get(_Finding.MIGRATED)),
    )


def write(connection: sa.Connection, rows: Incoming, rules: Rules, findings: Findings) -> None:
    """Store all or some of the rows that `prepare` was given in this transaction."""
    steps = _steps(connection.dialect, rows.source, rules)
    needed = []
    if findings.migrated:
        needed.append(steps.drop_migrated)
    if rules.likes_win_ties:
        needed.append(steps.drop_tied_ratings)
    if findings.long_history:
        needed.append(steps.note_seen)
    # Events go before ratings, so that the likes of a file yield only to ratings that were there before it.
    needed += [steps.store[kind] for kind in sorted(rules.kinds, reverse=True)]
    statements.run_all(connection, needed, rows.params)


class _Finding(IntEnum):
    """What a row of the check is about."""

    UNKNOWN_ITEM = 0
    DELETED = 1
    RATED = 2
    ALIAS = 3
    LONG_HISTORY = 4
    MIGRATED = 5


class _Steps(NamedTuple):
    """The statements of a merge, in the order in which they run."""

    touch_users: sa.ClauseElement
    check: sa.ClauseElement
    drop_migrated: sa.ClauseElement
    drop_tied_ratings: sa.ClauseElement
    note_seen: sa.ClauseElement
    store: dict[int, sa.ClauseElement]  # by kind of row


@lru_cache(64)
def _steps(dialect: sa.Dialect, rows: sa.FromClause, rules: Rules) -> _Steps:
    deleted = deletions.covers_row(dialect, rows)
    if not rules.moved:
        # A row that the server has just stamped comes after every deletion, whatever the machines' clocks say.
        deleted = sa.and_(rows.c.origin != Origin.STAMPED.value, deleted)
    yields = _overrides_rating(rows) if rules.likes_yield else sa.false()
    kept = sa.and_(~deleted, ~yields)
    is_event = sa.and_(rows.c.kind == Kind.EVENT.value, kept)
    is_impression = sa.and_(rows.c.kind == Kind.IMPRESSION.value, kept)
    return _Steps(
        touch_users=_touch_users(dialect, rows, kept, rules),
        check=_check(rows, deleted, yields, rules),
        drop_migrated=row_upserts.drop_migrated(rows, is_event),
        drop_tied_ratings=row_upserts.drop_tied_ratings(rows, kept),
        note_seen=long_histories.note_seen(dialect, rows, is_event),
        store={
            Kind.IMPRESSION: row_upserts.store_events(dialect, impressions, rows, is_impression, rules.lower_undated),
            Kind.EVENT: row_upserts.store_events(dialect, events, rows, is_event, rules.lower_undated),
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
    n_ratings: Any = sa.literal(0)
    n_events: Any = sa.literal(0)
    if Kind.RATING in rules.kinds:
        joined = joined.outerjoin(ratings, row_upserts.same_rating(rows))
        changed = sa.or_(ratings.c.user_id.is_(None), row_upserts.changes_rating(rows.c, ratings.c))
        n_ratings = sa.func.count().filter(rows.c.kind == Kind.RATING.value, changed)
    if Kind.EVENT in rules.kinds:
        joined = joined.outerjoin(events, row_upserts.same_event(rows))
        changed = sa.or_(events.c.user_id.is_(None), row_upserts.changes_event(rows.c, events.c, rules.lower_undated))
        if rules.likes_win_ties:
            changed = sa.or_(changed, sa.exists().where(row_upserts.tied_rating(rows)).correlate(rows))
        n_events = sa.func.count().filter(rows.c.kind == Kind.EVENT.value, changed)
    counts = sa.select(rows.c.user_id, n_ratings.label("ratings"), n_events.label("events"))
    return counts.select_from(joined).where(kept).group_by(rows.c.user_id).subquery()


def _check(rows: sa.FromClause, deleted: Condition, yields: Condition, rules: Rules) -> sa.ClauseElement:
    """Return a query of (finding, item id, count): a row for each unknown item, and one for each other finding."""

    def count(finding: _Finding, source: sa.FromClause, *conditions: Condition) -> sa.Select[Any, Any, Any]:
        return sa.select(sa.literal(finding.value), sa.null(), sa.func.count()).select_from(source).where(*conditions)

    # An impression creates no item, as a change of the catalogue could start a retrain.
    named_items = sa.select(rows.c.item_id).where(rows.c.kind != Kind.IMPRESSION.value, ~deleted).distinct().subquery()
    is_known = sa.exists().where(tables.items.c.item_id == named_items.c.item_id)
    named_users = sa.select(rows.c.user_id)
    queries = [
        sa.select(sa.literal(_Finding.UNKNOWN_ITEM.value), named_items.c.item_id, sa.literal(0)).where(~is_known),
        count(_Finding.DELETED, rows, deleted),
        count(_Finding.ALIAS, aliases, aliases.c.alias_id.in_(named_users)),
    ]
    if rules.likes_yield:
        queries.append(count(_Finding.RATED, rows, yields, ~deleted))
    if Kind.EVENT in rules.kinds:
        is_named = tables.users.c.user_id.in_(named_users)
        queries.append(count(_Finding.LONG_HISTORY, tables.users, is_named, long_histories.IS_LONG))
    if Kind.EVENT in rules.kinds and not rules.moved:
        one_migrated = sa.select(events.c.user_id).where(IS_MIGRATED).limit(1).subquery()
        queries.append(count(_Finding.MIGRATED, one_migrated))
    return sa.union_all(*queries)
