"""The tables of experiments, live monitoring, placements and the dashboard."""

from typing import Any

import sqlalchemy as sa

from storage.schema.tables import Id, Json, Serial, metadata, required

# Experiments that start later, once or at intervals.
schedules = sa.Table(
    "cascade_schedules",
    metadata,
    sa.Column("schedule_id", Serial, primary_key=True),
    required("name", sa.Text),
    required("design", Json),
    required("next_at", sa.BigInteger),
    sa.Column("every_hours", sa.Double),  # null for a single run
    sqlite_autoincrement=True,
)

experiments = sa.Table(
    "cascade_experiments",
    metadata,
    sa.Column("experiment_id", Serial, primary_key=True),
    required("name", sa.Text),
    required("design", Json),
    sa.Column("job_id", sa.BigInteger),  # an experiment outlives its job's row
    sa.Column("schedule_id", sa.BigInteger),
    sa.Column("basis", Json, key="snapshot"),  # the data and its batches, once a run has read them
    required("created_at", sa.BigInteger),
    sa.Column("finished_at", sa.BigInteger),
    sqlite_autoincrement=True,
)


def _result_key() -> list[sa.Column[Any]]:
    """Return the columns that name one batch of one variant of an experiment."""
    return [
        sa.Column("experiment_id", sa.ForeignKey(experiments.c.experiment_id, ondelete="CASCADE"), primary_key=True),
        sa.Column("variant", sa.Integer, primary_key=True),
        sa.Column("batch", sa.Integer, primary_key=True),
    ]


# Variants and batches count from 1. Batch 0 is the whole data set.
results = sa.Table(
    "cascade_results",
    metadata,
    *_result_key(),
    required("report", Json),
    required("kept_rows", sa.BigInteger),  # test ratings and listed items in `user_results`
)

user_results = sa.Table(
    "cascade_user_results",
    metadata,
    *_result_key(),
    sa.Column("user_id", Id, primary_key=True, index=True),
    required("ratings", Json),  # [item id, rating, predicted rating, liked, accepted] for each test row
    required("recommended", Json),
    required("metrics", Json),
)

# Lists that users were given, to be compared with what they rated afterwards.
served_lists = sa.Table(
    "cascade_served_lists",
    metadata,
    sa.Column("day", sa.Integer, primary_key=True),  # since the epoch, UTC
    sa.Column("lot", sa.Integer, primary_key=True),  # a hash of the user, so that a day's first rows are a sample
    sa.Column("user_id", Id, primary_key=True, index=True),
    sa.Column("served_at", sa.BigInteger, primary_key=True),
    required("version", sa.BigInteger),  # 0 before there is a model
    required("predictions", Json),  # [item id, predicted rating] for the start of the list
)

# Each day's figures for each model version.
live_days = sa.Table(
    "cascade_live_days",
    metadata,
    sa.Column("day", sa.Integer, primary_key=True),
    sa.Column("version", sa.BigInteger, primary_key=True),
    required("lists", sa.BigInteger),
    required("fallbacks", sa.BigInteger),
    sa.Column("report", Json),
    required("settled", sa.Boolean),  # no later rating can count for it
)

ab_tests = sa.Table(
    "cascade_ab_tests",
    metadata,
    sa.Column("test_id", Serial, primary_key=True),
    required("control", sa.BigInteger),
    required("challenger", sa.BigInteger),
    required("share", sa.Double),
    required("started_at", sa.BigInteger),
    required("ends_at", sa.BigInteger),
    required("stopped", sa.Boolean),
    sa.Column("report", Json),
    required("settled", sa.Boolean),
    required("metric", sa.Text, server_default="hit_rate"),  # that it is judged by
    # A test of options has these, and 0 for both versions.
    sa.Column("placement", sa.Text),
    sa.Column("control_options", Json),
    sa.Column("challenger_options", Json),
    sqlite_autoincrement=True,
)

placements = sa.Table(
    "cascade_placements",
    metadata,
    sa.Column("name", Id, primary_key=True),
    required("options", Json),
)

# The names that lists were served under lately, with stored options or without.
placement_labels = sa.Table(
    "cascade_placement_labels",
    metadata,
    sa.Column("name", Id, primary_key=True),
    required("last_day", sa.Integer),
)

# How many lists were served. The key is an `attribution.Cell`.
placement_counts = sa.Table(
    "cascade_placement_counts",
    metadata,
    sa.Column("placement", Id, primary_key=True),
    sa.Column("day", sa.Integer, primary_key=True, index=True),
    sa.Column("test_id", sa.BigInteger, primary_key=True),
    sa.Column("arm", sa.SmallInteger, primary_key=True),
    sa.Column("bucket", sa.SmallInteger, primary_key=True),
    required("lists", sa.BigInteger),
    sqlite_with_rowid=False,
)

# The dashboard's signed-in browsers.
sessions = sa.Table(
    "cascade_sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),  # of the cookie and the key together
    required("expires_at", sa.BigInteger),
)
