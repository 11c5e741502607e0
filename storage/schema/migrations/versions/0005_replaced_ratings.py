"""Keep replaced ratings for live quality, and let a worker read only what a long history has gained."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "cascade_replaced_ratings",
        sa.Column("user_id", Id, primary_key=True),
        sa.Column("timestamp", sa.BigInteger(), primary_key=True),
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("rating", sa.Double(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("basket_id", sa.Text()),
        sa.Column("list_id", sa.Text()),
        sa.Column("origin", sa.SmallInteger(), nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_index("cascade_replaced_ratings_timestamp", "cascade_replaced_ratings", ["timestamp"])
    _rebuild_seen_items()


def _rebuild_seen_items() -> None:
    """Add `position`, and put the item before the type in the key, so that a withdrawal finds its rows at once."""
    op.execute("CREATE TABLE cascade_old_seen_items AS SELECT * FROM cascade_seen_items")
    op.drop_table("cascade_seen_items")
    op.create_table(
        "cascade_seen_items",
        sa.Column("user_id", Id, primary_key=True),
        sa.Column("item_id", Id, primary_key=True),
        sa.Column("event", Id, primary_key=True),
        sa.Column("timestamp", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False, server_default="0"),
        sqlite_with_rowid=False,
    )
    op.create_index("cascade_seen_items_position", "cascade_seen_items", ["user_id", "position"])
    op.execute("""
        INSERT INTO cascade_seen_items (user_id, item_id, event, timestamp)
        SELECT user_id, item_id, event, timestamp FROM cascade_old_seen_items
    """)
    op.drop_table("cascade_old_seen_items")
