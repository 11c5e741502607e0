"""What becomes of stored rows when a type of event stops being an impression."""

from collections.abc import Collection

import sqlalchemy as sa

from storage.data import newest_wins, rating_writes
from storage.data.merge_statements import Rules
from storage.data.rows import Kind
from storage.db.incoming import Incoming
from storage.schema.history_tables import column_of, impressions


def count_as_events(connection: sa.Connection, types: Collection[str]) -> None:
    """Move the impressions of these types into the users' histories."""
    stored = impressions.c
    of_types = sa.or_(*(stored.event == name for name in types))
    rows = sa.select(
        *(column for column in stored if column is not stored.timestamp),
        newest_wins.dated(stored.timestamp).label("timestamp"),
        sa.literal(Kind.EVENT.value).label("kind"),
        column_of(impressions, "rating"),
    )
    user_ids = connection.scalars(sa.select(stored.user_id).where(of_types).distinct()).all()
    item_ids = connection.scalars(sa.select(stored.item_id).where(of_types).distinct()).all()
    batch = rating_writes.Batch(Incoming(rows.where(of_types).subquery(), {}), user_ids, item_ids)
    rating_writes.merge(connection, batch, Rules(frozenset([Kind.EVENT])))
    connection.execute(impressions.delete().where(of_types))
