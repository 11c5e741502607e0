"""Items. Every change takes the next catalogue revision, so that workers can ask for what they have missed."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Row, upsert
from storage.db.incoming import Incoming, shape
from storage.operations import state
from storage.schema.tables import Id, items

# A null leaves what is stored.
INCOMING = shape("items", id=Id, attributes=sa.Text, hidden=sa.Boolean)

_HIDDEN = sa.or_(items.c.hidden, items.c.missing)
_SHOWN = sa.not_(sa.or_(_HIDDEN, items.c.deleted))
LISTED = sa.select(items.c.item_id.label("id"), items.c.attributes, _HIDDEN.label("hidden")).where(~items.c.deleted)


def merge(connection: sa.Connection, incoming: Incoming, hide_missing: bool = False) -> dict[str, int]:
    """Upsert items, and count those that changed."""
    rows, revision = incoming.source, state.lock(connection).catalogue_revision + 1
    merged = sa.select(
        rows.c.id,
        sa.func.coalesce(rows.c.attributes, items.c.attributes, "{}"),
        sa.func.coalesce(rows.c.hidden, items.c.hidden, False),
        # An item that a sync hid comes back with the next sync that lists it, or when `hidden` is set by hand.
        sa.false() if hide_missing else sa.and_(rows.c.hidden.is_(None), sa.func.coalesce(items.c.missing, False)),
        sa.false().label("deleted"),
        sa.literal(revision),
        sa.literal(revision),
    ).select_from(rows.outerjoin(items, items.c.item_id == rows.c.id))
    insert = upsert(connection.dialect, items).from_select(list(items.c), merged.where(sa.true()))
    facts = ("attributes", "hidden", "missing", "deleted")
    insert = insert.on_conflict_do_update(
        index_elements=["item_id"],
        set_={name: insert.excluded[name] for name in (*facts, "revision")},
        where=sa.or_(*(items.c[name] != insert.excluded[name] for name in facts)),
    )
    counts = {"changed": connection.execute(insert.execution_options(preserve_rowcount=True), incoming.params).rowcount}
    if hide_missing:
        absent = items.update().where(~items.c.missing, ~items.c.deleted, _absent_from(connection.dialect, rows))
        counts["hidden"] = connection.execute(absent.values(missing=True, revision=revision), incoming.params).rowcount
    if any(counts.values()):
        state.update(connection, catalogue_revision=revision)
    return counts


def _absent_from(dialect: sa.Dialect, rows: sa.FromClause) -> sa.ColumnElement[bool]:
    # Each database runs one of these forms in linear time, and the other in quadratic time.
    if dialect.name == "sqlite":
        return items.c.item_id.not_in(sa.select(rows.c.id))
    return ~sa.exists().where(rows.c.id == items.c.item_id)


def create(connection: sa.Connection, item_ids: Sequence[str]) -> None:
    """Add items that a rating names. A deleted item stays deleted."""
    revision = state.lock(connection).catalogue_revision + 1
    blank = {"attributes": "{}", "hidden": False, "missing": False, "deleted": False}
    rows = [{"item_id": item_id, **blank, "first_revision": revision, "revision": revision} for item_id in item_ids]
    connection.execute(upsert(connection.dialect, items).on_conflict_do_nothing().returning(items.c.item_id), rows)
    state.update(connection, catalogue_revision=revision)


def get(connection: sa.Connection, item_id: str, lock: bool = False) -> Row:
    if lock:
        state.lock(connection)
    if (row := connection.execute(LISTED.where(items.c.item_id == item_id)).first()) is None:
        raise NotFoundError(f"no item {item_id!r}", "item_id")
    return row


def delete(connection: sa.Connection, item_id: str) -> None:
    """The row stays, emptied, so that later ratings cannot bring the item back."""
    get(connection, item_id, lock=True)
    revision = state.read(connection).catalogue_revision + 1
    emptied = {"attributes": "{}", "hidden": False, "missing": False, "deleted": True, "revision": revision}
    connection.execute(items.update().where(items.c.item_id == item_id).values(emptied))
    state.update(connection, catalogue_revision=revision)


def everything(connection: sa.Connection) -> Sequence[Row]:
    """(id, attributes, shown) of every item, deleted ones too, in the order of their ids."""
    return connection.execute(sa.select(items.c.item_id, items.c.attributes, _SHOWN).order_by(items.c.item_id)).all()


def changed_since(connection: sa.Connection, revision: int) -> Sequence[Row]:
    """The same for changed items, in the order of their creation, which every worker sees alike."""
    changed = sa.select(items.c.item_id, items.c.attributes, _SHOWN).where(items.c.revision > revision)
    return connection.execute(changed.order_by(items.c.first_revision, items.c.item_id)).all()


def count_changed(connection: sa.Connection, revision: int) -> int:
    return connection.execute(sa.select(sa.func.count()).where(items.c.revision > revision)).scalar_one()


def count_shown(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).where(_SHOWN)).scalar_one()


def some(connection: sa.Connection, item_ids: Collection[str]) -> Sequence[Row]:
    return connection.execute(LISTED.where(items.c.item_id.in_(item_ids))).all()
