"""Store placements, count their lists, find events by their list, and let an A/B test compare options."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_tables()
    _index_list_ids()

    op.add_column(
        "cascade_state", sa.Column("placements_revision", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("cascade_state", sa.Column("list_secret", sa.Text()))
    op.execute(f"UPDATE cascade_state SET list_secret = '{secrets.token_hex(32)}'")

    op.add_column("cascade_ab_tests", sa.Column("metric", sa.Text(), nullable=False, server_default="hit_rate"))
    for name in ("placement", "control_options", "challenger_options"):
        op.add_column("cascade_ab_tests", sa.Column(name, sa.Text()))


def _create_tables() -> None:
    op.create_table(
        "cascade_placements",
        sa.Column("name", Id, primary_key=True),
        sa.Column("options", sa.Text(), nullable=False),
    )
    op.create_table(
        "cascade_placement_labels",
        sa.Column("name", Id, primary_key=True),
        sa.Column("last_day", sa.Integer(), nullable=False),
    )
    op.create_table(
        "cascade_placement_counts",
        sa.Column("placement", Id, primary_key=True),
        sa.Column("day", sa.Integer(), primary_key=True),
        sa.Column("test_id", sa.BigInteger(), primary_key=True),
        sa.Column("arm", sa.SmallInteger(), primary_key=True),
        sa.Column("bucket", sa.SmallInteger(), primary_key=True),
        sa.Column("lists", sa.BigInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("cascade_placement_counts_day", "cascade_placement_counts", ["day"])


def _index_list_ids() -> None:
    has_one = sa.text("list_id IS NOT NULL")
    for table in ("cascade_ratings", "cascade_replaced_ratings", "cascade_events", "cascade_impressions"):
        if op.get_bind().dialect.name == "postgresql":
            op.alter_column(table, "list_id", type_=Id)
        op.create_index(f"{table}_list_id", table, ["list_id"], postgresql_where=has_one, sqlite_where=has_one)
