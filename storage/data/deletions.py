"""What was deleted and when, so that a sync of older rows cannot bring it back."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from storage.db.database import Row
from storage.schema.tables import deletions, ratings
from storage.values import timestamps

_WHOLE_USER = ""


def remove_ratings(connection: sa.Connection, user_id: str, item_id: str = _WHOLE_USER) -> int:
    """Delete a pair's row, or all of a user's, and record it. Returns the number of rows."""
    rows, earlier = (
        table.delete().where(table.c.user_id == user_id, table.c.item_id == item_id if item_id else sa.true())
        for table in (ratings, deletions)
    )
    removed = connection.execute(rows.returning(ratings.c.timestamp, ratings.c.event_timestamp)).all()
    # A user's deletion replaces those of their pairs, which tell what they once rated.
    covered = connection.scalars(earlier.returning(deletions.c.covers)).all()
    now = timestamps.now()
    covers = max([now, *covered, *(time or now for row in removed for time in row)])  # a row may be dated ahead
    connection.execute(deletions.insert().values(user_id=user_id, item_id=item_id, deleted_at=now, covers=covers))
    return len(removed)


def of_whole_user(user_id: Any) -> sa.ColumnElement[bool]:
    return sa.exists().where(deletions.c.user_id == user_id, deletions.c.item_id == _WHOLE_USER)


def cover(dialect: sa.Dialect, user_id: Any, item_id: Any, timestamp: Any) -> sa.ColumnElement[bool]:
    """Whether a row is older than a deletion of its user or its pair. An undated row is."""
    covered = sa.exists().where(
        deletions.c.user_id == user_id,
        sa.or_(deletions.c.item_id == item_id, deletions.c.item_id == _WHOLE_USER),
        sa.or_(timestamp.is_(None), timestamp <= deletions.c.covers),
    )
    # PostgreSQL joins the two tables. SQLite searches once for each row, unless a cheaper test comes first.
    return sa.and_(user_id.in_(sa.select(deletions.c.user_id)), covered) if dialect.name == "sqlite" else covered


def count_since(connection: sa.Connection, moment: int) -> int:
    return connection.execute(sa.select(sa.func.count()).where(deletions.c.deleted_at > moment)).scalar_one()


def any_user_since(connection: sa.Connection, moment: int) -> bool:
    deleted = sa.exists().where(deletions.c.deleted_at >= moment, deletions.c.item_id == _WHOLE_USER)
    return bool(connection.scalar(sa.select(deleted)))


def users_since(connection: sa.Connection, moment: int) -> Sequence[str]:
    deleted = sa.select(deletions.c.user_id).where(deletions.c.deleted_at >= moment, deletions.c.item_id == _WHOLE_USER)
    return connection.scalars(deleted).all()


def of_user(connection: sa.Connection, user_id: str) -> Sequence[Row]:
    """(item id, or null for the whole user, and when)."""
    item_id = sa.func.nullif(deletions.c.item_id, _WHOLE_USER).label("item_id")
    return connection.execute(sa.select(item_id, deletions.c.deleted_at).where(deletions.c.user_id == user_id)).all()
