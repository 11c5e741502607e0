"""Similarity reports: a user's word on how similar two items are."""

from collections.abc import Mapping, Sequence

import sqlalchemy as sa

from storage.db.database import Row, upsert
from storage.schema.tables import similarity_reports as reports
from storage.values import timestamps


def add(connection: sa.Connection, user_id: str, by_pair: Mapping[tuple[str, str], float]) -> None:
    """Store the user's similarity for each pair of item ids, in place of an earlier one."""
    now = timestamps.now()
    rows = [
        {"user_id": user_id, "item_id": item_id, "other_item_id": other_id, "similarity": similarity, "timestamp": now}
        for (item_id, other_id), similarity in by_pair.items()
    ]
    insert = upsert(connection.dialect, reports)
    replaced = {"similarity": insert.excluded.similarity, "timestamp": insert.excluded.timestamp}
    connection.execute(insert.on_conflict_do_update(index_elements=reports.primary_key, set_=replaced), rows)


def copy(connection: sa.Connection, source: str, target: str) -> None:
    """Give one user's reports to another, who keeps their own where both have reported on a pair."""
    columns = [sa.literal(target), *list(reports.c)[1:]]
    theirs = sa.select(*columns).where(reports.c.user_id == source)
    connection.execute(
        upsert(connection.dialect, reports).from_select(list(reports.c), theirs).on_conflict_do_nothing()
    )


def of_user(connection: sa.Connection, user_id: str, limit: int | None = None) -> Sequence[Row]:
    """Return the user's reports, newest first."""
    query = (
        sa.select(reports.c.item_id, reports.c.other_item_id, reports.c.similarity, reports.c.timestamp)
        .where(reports.c.user_id == user_id)
        .order_by(reports.c.timestamp.desc(), reports.c.item_id, reports.c.other_item_id)
        .limit(limit)
    )
    return connection.execute(query).all()


def reporters(connection: sa.Connection) -> Sequence[str]:
    """Return the ids of the users who have reported, in order."""
    return connection.scalars(sa.select(reports.c.user_id).distinct().order_by(reports.c.user_id)).all()
