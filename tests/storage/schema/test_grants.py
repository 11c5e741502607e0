"""Who may use Cascade's tables on PostgreSQL, and what a role that lacks a grant is told."""

import gzip
import json
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
import sqlalchemy as sa

from storage.schema import tables, upgrade
from tests.support.postgres import as_role, database_name, sql

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)

RATINGS = "user_id,item_id\nann,a\n"


@pytest.fixture
def anonymous(database_url, postgres):
    """A role that gets every new table and sequence, as does PUBLIC."""
    role = postgres.new_role()
    for kind in ("TABLES", "SEQUENCES"):
        sql(database_url, f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON {kind} TO {role}")
        sql(database_url, f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON {kind} TO PUBLIC")
    return role


@pytest.fixture
def released_store(anonymous, database_url, postgres):
    recorded = Path(__file__).parents[2] / "releases/first.postgres.json.gz"
    dump = json.loads(gzip.decompress(recorded.read_bytes()))["sql"]
    command = [postgres.binaries / "psql", "--quiet", "--set=ON_ERROR_STOP=1", database_url]
    subprocess.run(command, input=dump, text=True, check=True, stdout=subprocess.DEVNULL)


def open_to(url, role):
    """Return the names of the tables and sequences that the role can do anything with."""
    query = f"""
        SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND CASE relkind
            WHEN 'r' THEN has_table_privilege('{role}', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER')
            WHEN 'S' THEN has_sequence_privilege('{role}', oid, 'SELECT, USAGE, UPDATE')
        END"""
    return {name for (name,) in sql(url, query)}


def grant_everything(url, role):
    sql(url, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
    sql(url, f"GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO {role}")


def test_a_new_store_inherits_no_grants(anonymous, cascade, database_url):
    sql(database_url, "CREATE TABLE cascade_of_the_application (id int)")
    cascade("models")
    assert open_to(database_url, anonymous) == {"cascade_of_the_application"}


def test_an_upgrade_revokes_inherited_grants_and_keeps_deliberate_ones(
    released_store, anonymous, cascade, variables, database_url, postgres
):
    runtime = postgres.new_role()
    grant_everything(database_url, runtime)
    assert "cascade_keys" in open_to(database_url, anonymous)

    cascade("migrate")

    assert open_to(database_url, anonymous) == set()
    variables["CASCADE_DATABASE_URL"] = as_role(database_url, runtime)
    cascade("migrate")
    cascade("import", "ratings", "-", stdin=RATINGS)
    cascade("train", "--method", "popular")


def test_a_role_that_is_running_cascade_keeps_its_inherited_grants(released_store, anonymous, cascade, database_url):
    with closing(psycopg2.connect(as_role(database_url, anonymous), application_name="cascade")):
        cascade("migrate")
    assert open_to(database_url, anonymous) >= set(tables.metadata.tables)


def test_a_grant_that_is_made_again_after_the_upgrade_stays(released_store, anonymous, cascade, database_url):
    cascade("migrate")
    grant_everything(database_url, anonymous)
    cascade("migrate")
    assert open_to(database_url, anonymous) >= set(tables.metadata.tables)


def test_a_later_table_is_for_the_runtime_role_alone(anonymous, store, database_url, postgres, monkeypatch):
    runtime = postgres.new_role()
    grant_everything(database_url, runtime)
    later = sa.Table("cascade_later", tables.metadata, sa.Column("id", sa.Integer, primary_key=True))
    monkeypatch.setattr(upgrade, "_run_migrations", later.create)
    try:
        upgrade.migrate(store)
    finally:
        tables.metadata.remove(later)

    assert open_to(database_url, anonymous) == set()
    assert sql(as_role(database_url, runtime), "INSERT INTO cascade_later DEFAULT VALUES RETURNING id") == [(1,)]


@pytest.mark.parametrize("schema", ["", "shop"])
def test_a_missing_create_grant_is_named_in_a_line(cascade, variables, database_url, postgres, schema):
    sql(database_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    variables["CASCADE_DATABASE_URL"] = as_role(database_url, postgres.new_role())
    variables["CASCADE_SCHEMA"] = schema
    (line,) = cascade("migrate", code=1).stderr.splitlines()
    assert "CREATE grant" in line


def test_a_role_with_one_schema_needs_only_temp_besides(cascade, variables, database_url, postgres):
    role = postgres.new_role()
    sql(database_url, f"CREATE SCHEMA shop AUTHORIZATION {role}")
    sql(database_url, f"REVOKE TEMP ON DATABASE {database_name(database_url)} FROM PUBLIC")
    variables["CASCADE_DATABASE_URL"] = as_role(database_url, role)
    variables["CASCADE_SCHEMA"] = "shop"
    cascade("migrate")

    (line,) = cascade("import", "ratings", "-", stdin=RATINGS, code=1).stderr.splitlines()
    assert "TEMP grant" in line
