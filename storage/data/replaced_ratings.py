"""Ratings that a newer one of their pair has replaced. They are kept for a while, so that a list keeps its hit."""

import sqlalchemy as sa

from storage.data import row_upserts
from storage.data.row_upserts import Condition
from storage.data.rows import Kind
from storage.db.database import upsert
from storage.schema.history_tables import ratings, replaced_ratings

_NAMES = [column.name for column in replaced_ratings.c]


def replaced_by(rows: sa.FromClause) -> Condition:
    """Return the condition that joins incoming ratings with the older stored ones. One of the same time is mended."""
    is_rating = rows.c.kind == Kind.RATING.value
    return sa.and_(is_rating, row_upserts.same_rating(rows), ratings.c.timestamp < rows.c.timestamp)


def keep(dialect: sa.Dialect, rows: sa.FromClause, wanted: Condition) -> sa.ClauseElement:
    """Return the statement that copies the stored ratings which the wanted rows are about to replace."""
    replaced = sa.select(*(ratings.c[name] for name in _NAMES)).where(replaced_by(rows), wanted)
    return upsert(dialect, replaced_ratings).from_select(_NAMES, replaced).on_conflict_do_nothing()


def copy(connection: sa.Connection, source: str, target: str) -> None:
    """Give one user the replaced ratings of another."""
    columns = [sa.literal(target), *list(replaced_ratings.c)[1:]]
    theirs = sa.select(*columns).where(replaced_ratings.c.user_id == source)
    connection.execute(
        upsert(connection.dialect, replaced_ratings).from_select(_NAMES, theirs).on_conflict_do_nothing()
    )
