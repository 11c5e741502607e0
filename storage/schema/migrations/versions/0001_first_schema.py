"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "cascade_ab_tests",
        sa.Column("test_id", Serial, nullable=False),
        sa.Column("control", sa.BigInteger(), nullable=False),
        sa.Column("challenger", sa.BigInteger(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.Column("report", sa.Text(), nullable=True),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("test_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cascade_deletions",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("item_id", Id, nullable=False),
        sa.Column("deleted_at", sa.BigInteger(), nullable=False),
        sa.Column("covers", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "item_id"),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("cascade_deletions_deleted_at"), "cascade_deletions", ["deleted_at"], unique=False)
    op.create_table(
        "cascade_experiments",
        sa.Column("experiment_id", Serial, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("design", sa.Text(), nullable=False),
        sa.Column("job_id", sa.BigInteger(), nullable=True),
        sa.Column("schedule_id", sa.BigInteger(), nullable=True),
        sa.Column("basis", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("experiment_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cascade_items",
        sa.Column("item_id", Id, nullable=False),
        sa.Column("attributes", sa.Text(), nullable=False),
        sa.Column("hidden", sa.Boolean(), nullable=False),
        sa.Column("missing", sa.Boolean(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("first_revision", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("item_id"),
    )
    op.create_index(op.f("cascade_items_revision"), "cascade_items", ["revision"], unique=False)
    op.create_table(
        "cascade_jobs",
        sa.Column("job_id", Serial, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("heartbeat_at", sa.BigInteger(), nullable=True),
        sa.Column("finished_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("job_id"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "cascade_jobs_one_waiting",
        "cascade_jobs",
        ["fingerprint"],
        unique=True,
        postgresql_where=sa.text("status = 'queued'"),
        sqlite_where=sa.text("status = 'queued'"),
    )
    op.create_index(op.f("cascade_jobs_status"), "cascade_jobs", ["status"], unique=False)
    op.create_table(
        "cascade_keys",
        sa.Column("key_id", Serial, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key_id"),
        sa.UniqueConstraint("digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cascade_live_days",
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("lists", sa.BigInteger(), nullable=False),
        sa.Column("fallbacks", sa.BigInteger(), nullable=False),
        sa.Column("report", sa.Text(), nullable=True),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("day", "version"),
    )
    op.create_table(
        "cascade_ratings",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("item_id", Id, nullable=False),
        sa.Column("explicit", sa.Boolean(), nullable=False),
        sa.Column("rating", sa.Double(), nullable=True),
        sa.Column("timestamp", sa.BigInteger(), nullable=True),
        sa.Column("events", sa.SmallInteger(), server_default="0", nullable=False),
        sa.Column("event_timestamp", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("user_id", "item_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cascade_schedules",
        sa.Column("schedule_id", Serial, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("design", sa.Text(), nullable=False),
        sa.Column("next_at", sa.BigInteger(), nullable=False),
        sa.Column("every_hours", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("schedule_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cascade_served_lists",
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("lot", sa.Integer(), nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("served_at", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("predictions", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("day", "lot", "user_id", "served_at"),
    )
    op.create_index(op.f("cascade_served_lists_user_id"), "cascade_served_lists", ["user_id"], unique=False)
    op.create_table(
        "cascade_sessions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "cascade_state",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("generation", sa.BigInteger(), server_default="0", nullable=False),
        sa.Column("scale", sa.Text(), nullable=True),
        sa.Column("catalogue_revision", sa.BigInteger(), nullable=False),
        sa.Column("keys_revision", sa.BigInteger(), nullable=False),
        sa.Column("active_version", sa.BigInteger(), nullable=True),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "cascade_users",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("attributes", sa.Text(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("changes", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cascade_versions",
        sa.Column("version", Serial, nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("params", sa.Text(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cascade_workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("heartbeat_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "cascade_artifact_chunks",
        sa.Column("version", Serial, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["version"], ["cascade_versions.version"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("version", "position"),
    )
    op.create_table(
        "cascade_results",
        sa.Column("experiment_id", Serial, nullable=False),
        sa.Column("variant", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("report", sa.Text(), nullable=False),
        sa.Column("kept_rows", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["experiment_id"], ["cascade_experiments.experiment_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("experiment_id", "variant", "batch"),
    )
    op.create_table(
        "cascade_similarity_reports",
        sa.Column("user_id", Id, nullable=False),
        sa.Column("item_id", Id, nullable=False),
        sa.Column("other_item_id", Id, nullable=False),
        sa.Column("similarity", sa.Double(), nullable=False),
        sa.Column("timestamp", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["cascade_users.user_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "item_id", "other_item_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "cascade_user_results",
        sa.Column("experiment_id", Serial, nullable=False),
        sa.Column("variant", sa.Integer(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("ratings", sa.Text(), nullable=False),
        sa.Column("recommended", sa.Text(), nullable=False),
        sa.Column("metrics", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["experiment_id"], ["cascade_experiments.experiment_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("experiment_id", "variant", "batch", "user_id"),
    )
    op.create_index(op.f("cascade_user_results_user_id"), "cascade_user_results", ["user_id"], unique=False)
    op.execute("INSERT INTO cascade_state (id, catalogue_revision, keys_revision, held) VALUES (1, 0, 0, false)")
