"""Alembic's entry point. `storage.schema.upgrade.migrate` supplies the connection and holds the transaction."""

from alembic import context

from storage.schema.upgrade import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
