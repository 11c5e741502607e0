"""The SQL with which `rating_writes` merges rows. It is built once for each source of rows and set of rules."""

from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from storage.data import deletions, long_histories, replaced_ratings, retries, row_upserts
from storage.data.impressions import changes_lists
from storage.data.row_upserts import Condition
from storage.data.rows import KIND_TABLES, Kind
from storage.db import incoming
from storage.db.database import upsert
from storage.schema import tables
from storage.schema.history_tables import IS_MIGRATED, Origin, aliases, events, impressions, ratings
from storage.values.events import LIKE


class Rules(NamedTuple):
    """How rows are merged."""

    kinds: frozenset[int]  # that occur among the rows
    origins: frozenset[int] = frozenset([Origin.GIVEN])  # likewise, of rows that are posted
    lower_undated: bool = False  # an undated count may replace a higher one
    likes_yield: bool = False  # a like is skipped if it would override a stored rating
    likes_win_ties: bool = False  # a like replaces a stored rating of the same time
    all_new: bool = False  # the store seemed empty: count every row as a change, which is never unsafe
    moved: bool = False  # the rows were stored elsewhere before, so they add to equal ones

    @property
    def all_stamped(self) -> bool:
        """Whether the server has just stamped every row. No deletion then covers one, and no stored event equals it."""
        return self.origins == {Origin.STAMPED}


class Steps(NamedTuple):
    """The statements of a merge, in the order in which they run."""

    touch_users: sa.ClauseElement
    check: sa.ClauseElement
    kept_items: sa.ClauseElement
    drop_migrated: sa.ClauseElement
    drop_tied_ratings: sa.ClauseElement
    note_seen: sa.ClauseElement
    keep_replaced: sa.ClauseElement
    store: dict[int, sa.ClauseElement]  # by kind of row
    insert: dict[int, sa.ClauseElement]  # in place of `store`, where no stored row can be in the way


@lru_cache(128)
def build(dialect: sa.Dialect, rows: sa.FromClause, rules: Rules) -> Steps:
    """Return the statements that merge these rows."""
    # A row that the server has just stamped comes after every deletion, whatever the machines' clocks say.
    may_be_covered = sa.true() if rules.moved else rows.c.origin != Origin.STAMPED.value
    covering = [] if rules.all_stamped else deletions.covering(dialect, rows, may_be_covered)
    deleted = sa.or_(sa.false(), *covering)
    yields = _overrides_rating(rows) if rules.likes_yield else sa.false()
    kept = sa.and_(sa.true(), *(~covers for covers in covering), ~yields)
    is_event = sa.and_(rows.c.kind == Kind.EVENT.value, kept)
    # A row that was stored while its type still had a strength stays where it is.
    is_impression = sa.and_(rows.c.kind == Kind.IMPRESSION.value, kept, ~row_upserts.is_logged(rows))

    def store_in(log: sa.Table, wanted: Condition) -> sa.ClauseElement:
        if rules.moved:
            return row_upserts.add_events(dialect, log, rows, wanted)
        return row_upserts.store_events(dialect, log, rows, wanted, rules.lower_undated)

    return Steps(
        touch_users=_touch_users(dialect, rows, kept, rules),
        check=_check(dialect, rows, deleted, yields, rules),
        kept_items=sa.select(rows.c.item_id).where(rows.c.kind != Kind.IMPRESSION.value, ~deleted).distinct(),
        drop_migrated=row_upserts.drop_migrated(rows, is_event),
        drop_tied_ratings=row_upserts.drop_tied_ratings(rows, kept),
        note_seen=long_histories.note_seen(dialect, rows, is_event),
        keep_replaced=replaced_ratings.keep(dialect, rows, kept),
        store={
            Kind.IMPRESSION: store_in(impressions, is_impression),
            Kind.EVENT: store_in(events, is_event),
            Kind.RATING: row_upserts.store_ratings(dialect, rows, kept),
        },
        insert={
            Kind.IMPRESSION: row_upserts.insert_events(dialect, impressions, rows, is_impression),
            Kind.EVENT: row_upserts.insert_events(dialect, events, rows, is_event),
            Kind.RATING: row_upserts.insert_ratings(dialect, rows, kept),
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
        "revision": sa.case(
            (changes + counted.c.impressions > 0, new_revision), else_=sa.func.coalesce(old_revision, new_revision)
        ),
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
    """Return, for each user, how many ratings, events and late impressions are new or differ from the stored ones."""
    joined = rows
    is_new_rating = rows.c.kind == Kind.RATING.value
    is_new_event = rows.c.kind == Kind.EVENT.value
    if Kind.RATING in rules.kinds and not rules.all_new:
        joined = joined.outerjoin(ratings, row_upserts.same_rating(rows))
        is_new_rating &= sa.or_(ratings.c.user_id.is_(None), row_upserts.changes_rating(rows.c, ratings.c))
    if Kind.EVENT in rules.kinds and not rules.all_new and not rules.all_stamped:
        joined = joined.outerjoin(events, row_upserts.same_event(rows))
        changed = sa.or_(events.c.user_id.is_(None), row_upserts.changes_event(rows.c, events.c, rules.lower_undated))
        if rules.likes_win_ties:
            changed = sa.or_(changed, sa.exists().where(row_upserts.tied_rating(rows)).correlate(rows))
        is_new_event &= changed
    n_ratings = sa.func.count().filter(is_new_rating)
    n_events = sa.func.count().filter(is_new_event)
    n_late = sa.func.count().filter(changes_lists(rows)) if Kind.IMPRESSION in rules.kinds else sa.literal(0)
    counts = sa.select(
        rows.c.user_id, n_ratings.label("ratings"), n_events.label("events"), n_late.label("impressions")
    )
    return counts.select_from(joined).where(kept).group_by(rows.c.user_id).subquery()


def _check(
    dialect: sa.Dialect, rows: sa.FromClause, deleted: Condition, yields: Condition, rules: Rules
) -> sa.ClauseElement:
    """Return the query of one row that `rating_writes.prepare` reads. It asks only what can matter to these rows."""

    def count(source: sa.FromClause, *conditions: Condition) -> sa.ScalarSelect[int]:
        return sa.select(sa.func.count()).select_from(source).where(*conditions).scalar_subquery()

    def of_the_users(table: sa.Table) -> sa.Exists:
        return sa.exists().where(incoming.is_listed(dialect, table.c.user_id, "user_ids"))

    no = sa.literal(0)
    has_events = Kind.EVENT in rules.kinds
    may_be_resent = has_events and not rules.moved and not rules.all_stamped
    may_replace = Kind.RATING in rules.kinds
    recent = [sa.exists().where(retries.is_recent(dialect, kind)) for kind in retries.KINDS if kind in rules.kinds]
    return sa.select(
        sa.exists().where(incoming.is_listed(dialect, aliases.c.alias_id, "user_ids")),
        count(tables.items, incoming.is_listed(dialect, tables.items.c.item_id, "counted_item_ids")),
        no if rules.all_stamped else count(rows, deleted),
        count(rows, yields, ~deleted) if rules.likes_yield else no,
        of_the_users(tables.users).where(long_histories.IS_LONG) if has_events else no,
        of_the_users(events).where(IS_MIGRATED) if may_be_resent else no,
        sa.or_(*recent) if recent and Origin.STAMPED in rules.origins else no,
        sa.exists().where(replaced_ratings.replaced_by(rows)) if may_replace and not rules.all_new else no,
        ~sa.or_(*(sa.exists().select_from(KIND_TABLES[Kind(kind)]) for kind in rules.kinds)) if rules.all_new else no,
    )
