"""The tables of users, items, versions and the running service. Times are microseconds since the epoch, UTC."""

from typing import Any

import orjson
import sqlalchemy as sa

metadata = sa.MetaData(naming_convention={"ix": "%(table_name)s_%(column_0_name)s"})

# Byte order on both databases: the same pages, the same lock order, and no locale to slow the indexes.
Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
# A key that the database numbers. SQLite does that only for a column declared as INTEGER.
Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Json(sa.TypeDecorator[Any]):
    """JSON as text with sorted keys, so that equal values are equal in an index."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        if value is None:
            return None
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS | orjson.OPT_SERIALIZE_NUMPY).decode()

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else orjson.loads(value)


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    """Return a column that is NOT NULL."""
    return sa.Column(name, kind, nullable=False, **options)


# One row. A writer that needs it locks it after any users, and before any other row.
state = sa.Table(
    "cascade_state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    required("generation", sa.BigInteger, server_default="0"),  # a restore changes it, and voids every other revision
    sa.Column("scale", Json),  # null until someone chooses one
    required("catalogue_revision", sa.BigInteger),
    required("keys_revision", sa.BigInteger),
    sa.Column("active_version", sa.BigInteger),
    required("held", sa.Boolean),  # rolled back by hand, so automatic retrains wait
    required("activations", sa.BigInteger, server_default="0"),  # by hand; each overrules the trainings asked before
    required("revocations_since", sa.BigInteger, server_default="0"),  # `revoked_keys` may lack earlier revocations
    required("placements_revision", sa.BigInteger, server_default="0"),  # A/B tests change it too
    sa.Column("list_secret", sa.Text),  # signs the ids of lists
)

users = sa.Table(
    "cascade_users",
    metadata,
    sa.Column("user_id", Id, primary_key=True),
    required("attributes", sa.Text),
    # Random, not counted: a user who is deleted and comes back must not meet an old revision again.
    required("revision", sa.BigInteger),
    required("changes", sa.BigInteger),  # rows that changed their data, for automatic retrains
    required("events", sa.BigInteger, server_default="0"),  # at least the number of their likes and events
    sqlite_with_rowid=False,
)

items = sa.Table(
    "cascade_items",
    metadata,
    sa.Column("item_id", Id, primary_key=True),
    required("attributes", sa.Text),
    required("hidden", sa.Boolean),
    required("missing", sa.Boolean),  # hidden by --hide-missing, until such an import lists it again
    required("deleted", sa.Boolean),
    required("first_revision", sa.BigInteger),  # the catalogue revision that created it
    required("revision", sa.BigInteger, index=True),  # the catalogue revision that last changed it
)

# One row for each attribute of the items, and of the users.
attribute_counts = sa.Table(
    "cascade_attribute_counts",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),  # "items" or "users"
    sa.Column("digest", sa.Text, primary_key=True),  # of the name, which may be too long for an index
    required("name", Json),  # as JSON, since PostgreSQL's text cannot hold every character
    required("counts", Json),  # the number of values of each type
)

# The audio file that an item was last imported from.
audio_files = sa.Table(
    "cascade_audio_files",
    metadata,
    sa.Column("item_id", Id, primary_key=True),
    required("fingerprint", sa.Text),  # changes with the file, and with the way in which it is analysed
    sqlite_with_rowid=False,
)

similarity_reports = sa.Table(
    "cascade_similarity_reports",
    metadata,
    sa.Column("user_id", sa.ForeignKey(users.c.user_id, ondelete="CASCADE"), primary_key=True),
    sa.Column("item_id", Id, primary_key=True),
    sa.Column("other_item_id", Id, primary_key=True),  # sorts after item_id
    required("similarity", sa.Double),
    required("timestamp", sa.BigInteger),
    sqlite_with_rowid=False,
)

versions = sa.Table(
    "cascade_versions",
    metadata,
    sa.Column("version", Serial, primary_key=True),
    required("method", sa.Text),
    required("params", Json),
    required("seed", sa.BigInteger),
    required("report", Json),
    sa.Column("note", sa.Text),  # why training did not activate it
    required("basis", Json, key="snapshot"),  # the state of the data that it was trained on
    required("format", sa.Integer),  # of the artifact, as are the checksum and the size
    required("checksum", sa.Text),
    required("size", sa.BigInteger),
    required("created_at", sa.BigInteger),
    sqlite_autoincrement=True,
)

# Each version's artifact, in pieces of a few megabytes.
artifact_chunks = sa.Table(
    "cascade_artifact_chunks",
    metadata,
    sa.Column("version", sa.ForeignKey(versions.c.version, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    required("data", sa.LargeBinary),
)

jobs = sa.Table(
    "cascade_jobs",
    metadata,
    sa.Column("job_id", Serial, primary_key=True),
    required("kind", sa.Text),
    required("request", Json),
    required("fingerprint", sa.Text),  # of the kind and the request, which may be too long for an index
    required("status", sa.Text, index=True),
    required("progress", sa.Double),
    sa.Column("stage", sa.Text),
    sa.Column("result", Json),
    sa.Column("error", sa.Text),
    required("attempts", sa.Integer),
    required("created_at", sa.BigInteger),
    sa.Column("started_at", sa.BigInteger),
    sa.Column("heartbeat_at", sa.BigInteger),
    sa.Column("finished_at", sa.BigInteger),
    sa.Index(
        "cascade_jobs_one_waiting",
        "fingerprint",
        unique=True,
        postgresql_where=sa.text("status = 'queued'"),
        sqlite_where=sa.text("status = 'queued'"),
    ),
    sqlite_autoincrement=True,
)

# The processes that run jobs.
workers = sa.Table(
    "cascade_workers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    required("heartbeat_at", sa.BigInteger),
)

# API keys.
keys = sa.Table(
    "cascade_keys",
    metadata,
    sa.Column("key_id", Serial, primary_key=True),
    required("digest", sa.Text, unique=True),
    required("role", sa.Text),
    required("name", sa.Text),
    required("created_at", sa.BigInteger),
    sqlite_autoincrement=True,
)

# The keys that were revoked, so that no backup can bring them back.
revoked_keys = sa.Table(
    "cascade_revoked_keys",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
)
