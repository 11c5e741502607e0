"""Items. Every change takes the next catalogue revision, so that workers can ask for what they have missed."""

from collections.abc import Collection, Container, Sequence
from functools import cache

import sqlalchemy as sa

from cascade_errors import NotFoundError
from storage.db.database import Database, Query, Row, upsert
from storage.db.incoming import Incoming, declare, is_among, is_listed, listed
from storage.operations import state
from storage.schema.tables import Id, items

KIND = "items"

# A null leaves what is stored.
INCOMING = declare("items", id=Id, attributes=sa.Text, hidden=sa.Boolean)

_HIDDEN = sa.or_(items.c.hidden, items.c.missing)
_SHOWN = sa.not_(sa.or_(_HIDDEN, items.c.deleted))
_CATALOGUE = sa.select(items.c.item_id, items.c.attributes, _SHOWN.label("shown"))
_BLANK = {"attributes": "{}", "hidden": False, "missing": False, "deleted": False}

# Items as the API and exports show them.
LISTED = sa.select(items.c.item_id.label("id"), items.c.attributes, _HIDDEN.label("hidden")).where(~items.c.deleted)


def lock(connection: sa.Connection) -> None:
    """Keep every other writer of items waiting until the commit."""
    state.lock(connection)


def merge(connection: sa.Connection, incoming: Incoming, is_whole_catalogue: bool = False) -> dict[str, int]:
    """Create or update items, and return the number `changed`.

    Rows that are part of a whole catalogue bring back the items that an earlier one was missing.
    """
    revision = _next_revision(connection)
    changed = _upsert(connection, incoming, revision, is_whole_catalogue)
    if changed:
        state.update(connection, catalogue_revision=revision)
    return {"changed": changed}


def _next_revision(connection: sa.Connection) -> int:
    """Lock the catalogue until the commit, and return the revision that a change to it gets."""
    revision: int = state.lock(connection).catalogue_revision
    return revision + 1


def _upsert(connection: sa.Connection, incoming: Incoming, revision: int, is_whole_catalogue: bool) -> int:
    """Write the incoming items that are new or differ from the stored ones, and return their number."""
    rows = incoming.source
    # A missing item comes back with the next whole catalogue that lists it, or when `hidden` is set by hand.
    still_missing = sa.and_(rows.c.hidden.is_(None), sa.func.coalesce(items.c.missing, False))
    values = {
        "item_id": rows.c.id,
        "attributes": sa.func.coalesce(rows.c.attributes, items.c.attributes, "{}"),
        "hidden": sa.func.coalesce(rows.c.hidden, items.c.hidden, False),
        "missing": sa.false() if is_whole_catalogue else still_missing,
        "deleted": sa.false().label("deleted"),
        "first_revision": sa.literal(revision),
        "revision": sa.literal(revision),
    }
    merged = sa.select(*values.values()).select_from(rows.outerjoin(items, items.c.item_id == rows.c.id))
    merged = merged.where(sa.true())  # without a WHERE, SQLite reads ON CONFLICT as part of the join

    insert = upsert(connection.dialect, items).from_select(list(values), merged)
    new = insert.excluded
    compared = ("attributes", "hidden", "missing", "deleted")
    insert = insert.on_conflict_do_update(
        index_elements=["item_id"],
        set_={name: new[name] for name in (*compared, "revision")},
        where=sa.or_(*(items.c[name] != new[name] for name in compared)),
    )
    return connection.execute(insert.execution_options(preserve_rowcount=True), incoming.params).rowcount


def hide_missing(connection: sa.Connection, catalogue: Container[str]) -> int:
    """Hide the items that a whole catalogue does not list, until another does. Return their number."""
    revision = _next_revision(connection)
    present = connection.scalars(sa.select(items.c.item_id).where(~items.c.missing, ~items.c.deleted))
    absent = [item_id for item_id in present if item_id not in catalogue]
    if absent:
        is_absent, params = is_among(connection.dialect, items.c.item_id, absent)
        connection.execute(items.update().where(is_absent).values(missing=True, revision=revision), params)
        state.update(connection, catalogue_revision=revision)
    return len(absent)


def unknown_among(connection: sa.Connection, item_ids: Collection[str]) -> list[str]:
    """Return, in order, those of these ids that no item has or ever had."""
    is_wanted, params = is_among(connection.dialect, items.c.item_id, item_ids)
    known = connection.scalars(sa.select(items.c.item_id).where(is_wanted), params)
    return sorted(set(item_ids).difference(known))


def create(connection: sa.Connection, item_ids: Sequence[str]) -> None:
    """Add the items that ratings name, without attributes. A deleted item stays deleted."""
    revision = _next_revision(connection)
    rows = [{"item_id": item_id, **_BLANK, "first_revision": revision, "revision": revision} for item_id in item_ids]
    insert = upsert(connection.dialect, items).on_conflict_do_nothing()
    connection.execute(insert.returning(items.c.item_id), rows)  # with RETURNING, SQLAlchemy sends many rows at once
    state.update(connection, catalogue_revision=revision)


def get(connection: sa.Connection, item_id: str) -> Row:
    """Return the item as (id, attributes, hidden), or raise NotFoundError."""
    row = connection.execute(LISTED.where(items.c.item_id == item_id)).first()
    if row is None:
        raise NotFoundError(f"no item {item_id!r}", "item_id")
    return row


def attributes_of(connection: sa.Connection, item_ids: Collection[str]) -> dict[str, str]:
    """Return the attributes of those of these items that are stored, by id."""
    dialect = connection.dialect
    return dict(connection.execute(_attributes_query(dialect), {"item_ids": listed(dialect, item_ids)}).all())


def fetch_attributes(db: Database, item_ids: Collection[str]) -> dict[str, str]:
    """Do as `attributes_of` does, by a statement that is compiled once, as lists need it."""
    dialect = db.engine.dialect
    return dict(db.fetch(_attributes_query(dialect), item_ids=listed(dialect, item_ids)))


@cache
def _attributes_query(dialect: sa.Dialect) -> Query:
    return sa.select(items.c.item_id, items.c.attributes).where(is_listed(dialect, items.c.item_id, "item_ids"))


def delete(connection: sa.Connection, item_id: str) -> None:
    """Delete the item, or raise NotFoundError. Its row stays, emptied, so that later ratings cannot bring it back."""
    revision = _next_revision(connection)
    get(connection, item_id)
    emptied = _BLANK | {"deleted": True, "revision": revision}
    connection.execute(items.update().where(items.c.item_id == item_id).values(emptied))
    state.update(connection, catalogue_revision=revision)


def everything(connection: sa.Connection) -> Sequence[Row]:
    """Return (item_id, attributes, shown) for every item, deleted ones too, in the order of their ids."""
    return connection.execute(_CATALOGUE.order_by(items.c.item_id)).all()


def changed_since(connection: sa.Connection, revision: int) -> Sequence[Row]:
    """Return (item_id, attributes, shown) for the items that changed after this revision.

    They come in the order of their creation, which every worker sees alike.
    """
    changed = _CATALOGUE.where(items.c.revision > revision)
    return connection.execute(changed.order_by(items.c.first_revision, items.c.item_id)).all()


def count_changed(connection: sa.Connection, revision: int) -> int:
    """Return the number of items that changed after this revision."""
    return connection.execute(sa.select(sa.func.count()).where(items.c.revision > revision)).scalar_one()


def count_shown(connection: sa.Connection) -> int:
    """Return the number of items that are neither hidden nor deleted."""
    return connection.execute(sa.select(sa.func.count()).where(_SHOWN)).scalar_one()


def some(connection: sa.Connection, item_ids: Collection[str]) -> Sequence[Row]:
    """Return (id, attributes, hidden) for those of these items that exist."""
    is_wanted, params = is_among(connection.dialect, items.c.item_id, item_ids)
    return connection.execute(LISTED.where(is_wanted), params).all()


def sample_attributes(connection: sa.Connection, n: int) -> Sequence[str]:
    """Return the attributes of the first `n` items that have any."""
    described = sa.select(items.c.attributes).where(items.c.attributes != _BLANK["attributes"])
    return connection.scalars(described.order_by(items.c.item_id).limit(n)).all()
