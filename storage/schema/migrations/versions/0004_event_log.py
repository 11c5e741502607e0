"""Move likes and events out of the pairs' rows into a log, and let deletions and aliases cover it."""

import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

UNDATED = -2_208_988_800_000_001
EVENT_BITS = {"view": 1, "cart": 2, "purchase": 4, "play": 8}
MIGRATED = 2
LONG_HISTORY = 5000


def upgrade() -> None:
    _create_tables()
    _move_likes_and_events()
    _index_long_histories()
    _rebuild_deletions()


def _details() -> list[sa.Column[Any]]:
    return [
        sa.Column("value", sa.Double()),
        sa.Column("basket_id", sa.Text()),
        sa.Column("list_id", sa.Text()),
        sa.Column("origin", sa.SmallInteger(), nullable=False, server_default="0"),
    ]


def _create_tables() -> None:
    for name in ("cascade_events", "cascade_impressions"):
        op.create_table(
            name,
            sa.Column("user_id", Id, primary_key=True),
            sa.Column("timestamp", sa.BigInteger(), primary_key=True),
            sa.Column("item_id", Id, primary_key=True),
            sa.Column("event", Id, primary_key=True),
            sa.Column("count", sa.BigInteger(), nullable=False, server_default="1"),
            *_details(),
            sqlite_with_rowid=False,
        )
    is_migrated = sa.text(f"origin = {MIGRATED}")
    op.create_index(
        "cascade_events_migrated",
        "cascade_events",
        ["origin", "user_id", "item_id", "event"],
        postgresql_where=is_migrated,
        sqlite_where=is_migrated,
    )
    op.create_index("cascade_impressions_timestamp", "cascade_impressions", ["timestamp"])
    op.create_table(
        "cascade_seen_items",
        sa.Column("user_id", Id, primary_key=True),
        sa.Column("event", Id, primary_key=True),
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("timestamp", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cascade_aliases",
        sa.Column("alias_id", Id, primary_key=True),
        sa.Column("user_id", Id, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("cascade_aliases_user_id", "cascade_aliases", ["user_id"])


def _move_likes_and_events() -> None:
    op.execute(f"""
        INSERT INTO cascade_events (user_id, timestamp, item_id, event)
        SELECT user_id, coalesce(timestamp, {UNDATED}), item_id, 'like'
        FROM cascade_ratings WHERE explicit AND rating IS NULL
    """)
    for name, bit in EVENT_BITS.items():
        op.execute(f"""
            INSERT INTO cascade_events (user_id, timestamp, item_id, event, origin)
            SELECT user_id, coalesce(event_timestamp, {UNDATED}), item_id, '{name}', {MIGRATED}
            FROM cascade_ratings WHERE events & {bit} <> 0
        """)
    op.execute("DELETE FROM cascade_ratings WHERE rating IS NULL")
    for name in ("explicit", "events", "event_timestamp"):
        op.drop_column("cascade_ratings", name)
    for column in _details():
        op.add_column("cascade_ratings", column)


def _index_long_histories() -> None:
    op.add_column("cascade_users", sa.Column("events", sa.BigInteger(), nullable=False, server_default="0"))
    op.execute("""
        UPDATE cascade_users
        SET events = (SELECT count(*) FROM cascade_events WHERE cascade_events.user_id = cascade_users.user_id)
        WHERE user_id IN (SELECT user_id FROM cascade_events)
    """)
    op.execute(f"""
        INSERT INTO cascade_seen_items (user_id, event, item_id, timestamp)
        SELECT user_id, event, item_id, timestamp FROM cascade_events
        WHERE user_id IN (SELECT user_id FROM cascade_users WHERE events > {LONG_HISTORY})
    """)


def _rebuild_deletions() -> None:
    """Give the table its wider key. A deletion that reaches into the future keeps only its last moment there."""
    op.execute("CREATE TABLE cascade_old_deletions AS SELECT * FROM cascade_deletions")
    op.drop_table("cascade_deletions")
    op.create_table(
        "cascade_deletions",
        sa.Column("user_id", Id, primary_key=True),
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("event", Id, primary_key=True),
        sa.Column("covers_from", sa.BigInteger(), primary_key=True),
        sa.Column("covers", sa.BigInteger(), nullable=False),
        sa.Column("deleted_at", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("cascade_deletions_deleted_at", "cascade_deletions", ["deleted_at"])
    now = time.time_ns() // 1000
    op.execute(f"""
        INSERT INTO cascade_deletions (user_id, item_id, event, covers_from, covers, deleted_at)
        SELECT user_id, item_id, '', {UNDATED}, CASE WHEN covers > {now} THEN {now} ELSE covers END, deleted_at
        FROM cascade_old_deletions
        UNION ALL
        SELECT user_id, item_id, '', covers, covers, deleted_at
        FROM cascade_old_deletions WHERE covers > {now}
    """)
    op.drop_table("cascade_old_deletions")
