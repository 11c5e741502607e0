"""Set up an empty store and upgrade an older one."""

from pathlib import Path

import sqlalchemy as sa

from cascade_errors import InvalidError
from storage.db.database import Database
from storage.db.locks import advisory_key, file_lock
from storage.schema import (
    evaluation_tables,  # noqa: F401  (whoever opens a store finds every table on the metadata)
    grants,
    history_tables,  # noqa: F401
)

HEAD = "0007"  # the revision of the newest migration
VERSION_TABLE = "cascade_alembic_version"
_ADVISORY_LOCK = advisory_key(int.from_bytes(b"cascade"))
_WITH_DEFAULT_GRANTS = "0001"  # a store at this revision may hold the grants that its tables inherited


def prepare(db: Database) -> None:
    """Make the store usable. Other releases may share a PostgreSQL database, so it is not upgraded unasked."""
    found = revision(db)
    if found is not None and found < HEAD and db.is_postgres:
        raise InvalidError(f"the database has schema {found} and this release needs {HEAD}; run `cascade migrate`")
    if found != HEAD:
        migrate(db)


def migrate(db: Database) -> str | None:
    """Upgrade in one transaction, once however many processes ask. Returns the revision that it found."""
    found = revision(db)
    if found is not None and found > HEAD:
        raise InvalidError(f"the database has schema {found}, from a newer release than this one; upgrade Cascade")
    if db.is_postgres:
        with db.write() as connection:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
            _migrate_postgres(connection, db.schema)
    else:
        # SQLite does not wait for other connections when it changes its journal mode.
        with file_lock(db.home / "migrate.lock"):
            with db.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            with db.write() as connection:
                _run_migrations(connection)
    return found


def _migrate_postgres(connection: sa.Connection, schema: str | None) -> None:
    """Run the migrations in the schema, and keep the database's default grants off the tables."""
    # CREATE SCHEMA IF NOT EXISTS would need the right to create one even if it exists.
    if schema and not sa.inspect(connection).has_schema(schema):
        connection.execute(sa.schema.CreateSchema(sa.quoted_name(schema, quote=True)))

    existing = grants.relations(connection, VERSION_TABLE)
    if _read_revision(connection) == _WITH_DEFAULT_GRANTS:
        grants.revoke_inherited(connection, existing)
    runtime_roles = grants.runtime_roles(connection, existing)

    _run_migrations(connection)

    old_oids = {relation.oid for relation in existing}
    created = [relation for relation in grants.relations(connection, VERSION_TABLE) if relation.oid not in old_oids]
    grants.restrict(connection, created, runtime_roles)


def _run_migrations(connection: sa.Connection) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    # Alembic commits by itself unless SQLAlchemy knows of a transaction, and `Database.write` begins on the driver.
    if not connection.in_transaction():
        connection.begin()
    folder = str(Path(__file__).with_name("migrations"))
    settings = config.Config()
    settings.set_main_option("script_location", folder.replace("%", "%%"))  # Alembic interpolates its options
    settings.attributes["connection"] = connection
    command.upgrade(settings, HEAD)


def revision(db: Database) -> str | None:
    """Return the revision of the store's schema, or None if the store is not set up."""
    with db.connect() as connection:
        return _read_revision(connection)


def _read_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
