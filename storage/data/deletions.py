"""What was deleted and when, so that older rows that are sent again cannot bring it back."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from storage.db.database import Row
from storage.schema.tables import deletions, ratings
from storage.values import timestamps

_WHOLE_USER = ""  # in place of an item id


def remove_ratings(connection: sa.Connection, user_id: str, item_id: str = _WHOLE_USER) -> int:
    """Delete a pair's row, or all of a user's rows, and record the deletion. Returns the number of rows."""
    delete_rows = ratings.delete().where(ratings.c.user_id == user_id)
    # A user's deletion replaces those of their pairs, which tell what they once rated.
    delete_earlier = deletions.delete().where(deletions.c.user_id == user_id)
    if item_id != _WHOLE_USER:
        delete_rows = delete_rows.where(ratings.c.item_id == item_id)
        delete_earlier = delete_earlier.where(deletions.c.item_id == item_id)
    removed = connection.execute(delete_rows.returning(ratings.c.timestamp, ratings.c.event_timestamp)).all()
    covered_earlier = connection.scalars(delete_earlier.returning(deletions.c.covers)).all()

    now = timestamps.now()
    row_times = [time for row in removed for time in row if time is not None]
    covers = max([now, *covered_earlier, *row_times])  # a row may be dated ahead
    connection.execute(deletions.insert().values(user_id=user_id, item_id=item_id, deleted_at=now, covers=covers))
    return len(removed)


def of_whole_user(user_id: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that this user was once deleted."""
    return sa.exists().where(deletions.c.user_id == user_id, deletions.c.item_id == _WHOLE_USER)


def covers_row(dialect: sa.Dialect, user_id: Any, item_id: Any, timestamp: Any) -> sa.ColumnElement[bool]:
    """Return the SQL condition that a row is no newer than a deletion of its user or its pair, or is undated."""
    covered = sa.exists().where(
        deletions.c.user_id == user_id,
        sa.or_(deletions.c.item_id == item_id, deletions.c.item_id == _WHOLE_USER),
        sa.or_(timestamp.is_(None), timestamp <= deletions.c.covers),
    )
    # PostgreSQL joins the two tables. SQLite searches once for each row, unless a cheaper test comes first.
    if dialect.name == "sqlite":
        has_deletions = user_id.in_(sa.select(deletions.c.user_id))
        return sa.and_(has_deletions, covered)
    return covered


def count_since(connection: sa.Connection, moment: int) -> int:
    """Return the number of deletions after this moment."""
    return connection.execute(sa.select(sa.func.count()).where(deletions.c.deleted_at > moment)).scalar_one()


def any_user_since(connection: sa.Connection, moment: int) -> bool:
    """Return whether a user was deleted at or after this moment."""
    deleted = sa.exists().where(deletions.c.deleted_at >= moment, deletions.c.item_id == _WHOLE_USER)
    return bool(connection.scalar(sa.select(deleted)))


def users_since(connection: sa.Connection, moment: int) -> Sequence[str]:
    """Return the ids of the users who were deleted at or after this moment."""
    deleted = sa.select(deletions.c.user_id).where(deletions.c.deleted_at >= moment, deletions.c.item_id == _WHOLE_USER)
    return connection.scalars(deleted).all()


def of_user(connection: sa.Connection, user_id: str) -> Sequence[Row]:
    """Return the user's deletions as (item_id, deleted_at). `item_id` is None where the whole user was deleted."""
    item_id = sa.func.nullif(deletions.c.item_id, _WHOLE_USER).label("item_id")
    query = sa.select(item_id, deletions.c.deleted_at).where(deletions.c.user_id == user_id)
    return connection.execute(query).all()
