from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from storage.schema import tables, upgrade


def test_the_migrations_build_the_declared_schema(store):
    with store.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": upgrade.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []


def test_every_table_has_the_prefix(store):
    with store.connect() as connection:
        names = sa.inspect(connection).get_table_names()
    assert {name.partition("_")[0] for name in names} == {"cascade"}


def test_head_names_the_newest_migration():
    folder = Path(upgrade.__file__).with_name("migrations")
    assert ScriptDirectory(str(folder)).get_current_head() == upgrade.HEAD


def test_a_schema_from_a_newer_release_is_refused(store, cascade):
    with store.write() as connection:
        connection.execute(sa.text(f"UPDATE {upgrade.VERSION_TABLE} SET version_num = '9999'"))
    assert "newer release" in cascade("models", code=1).stderr


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2"])
def test_every_spelling_of_the_url_works(cascade, variables, scheme):
    variables["CASCADE_DATABASE_URL"] = variables["CASCADE_DATABASE_URL"].replace("postgresql", scheme)
    assert "is now at revision" in cascade("migrate").stdout
