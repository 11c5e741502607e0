"""How similar two items seem to a user."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from storage.db.database import Row, upsert
from storage.schema.tables import similarity_reports as reports
from storage.values import timestamps


def add(connection: sa.Connection, user_id: str, by_pair: Mapping[tuple[str, str], float]) -> None:
    insert, now = upsert(connection.dialect, reports), timestamps.now()
    newer = {name: insert.excluded[name] for name in ("similarity", "timestamp")}
    rows = [dict(zip(reports.c.keys(), (user_id, *pair, value, now), strict=True)) for pair, value in by_pair.items()]
    connection.execute(insert.on_conflict_do_update(index_elements=reports.primary_key, set_=newer), rows)


def of_user(connection: sa.Connection, user_id: str, limit: int | None = None) -> Sequence[Row]:
    """Newest first."""
    theirs = sa.select(*list(reports.c)[1:]).where(reports.c.user_id == user_id).limit(limit)
    return connection.execute(
        theirs.order_by(reports.c.timestamp.desc(), reports.c.item_id, reports.c.other_item_id)
    ).all()


def reporters(connection: sa.Connection) -> Sequence[str]:
    return connection.scalars(sa.select(reports.c.user_id).distinct().order_by(reports.c.user_id)).all()
