"""Several catalogues share one PostgreSQL database, each in its own CASCADE_SCHEMA."""

from contextlib import closing

import pytest

from service.settings import Settings
from service.store import open_store
from storage.evaluation import user_records
from tests.support.clients import KEY, LocalClient
from tests.support.postgres import sql

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


@pytest.fixture
def shop(api, database_url):
    """A second catalogue, with the same database and home as `api`."""
    with closing(open_store(Settings(api.store.home, database_url, KEY, schema="My.Shop"))) as store:
        yield LocalClient(store)


@on_postgres
def test_each_schema_has_its_own_data_and_its_own_cached_models(api, shop):
    api.rate("ann", "film")
    api.train("popular")
    shop.rate("ann", "shoe")
    shop.train("popular")

    assert api.top("bob") == ["film"]
    assert shop.top("bob") == ["shoe"]
    assert len(list(api.store.home.glob("*/*.artifact"))) == 2


@on_postgres
def test_a_deletion_in_one_schema_does_not_wait_for_one_in_another(api, shop, database_url):
    with api.store.write() as first, shop.store.write() as second:
        second.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
        user_records.erase(first, "ann")
        user_records.erase(second, "ann")
        assert sql(database_url, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted") == [(2,)]


@on_postgres
@pytest.mark.parametrize("name", ["x" * 64, "pg_temp", "$user"])
def test_a_name_that_postgres_would_take_for_another_is_refused(cascade, variables, name):
    variables["CASCADE_SCHEMA"] = name
    assert "CASCADE_SCHEMA" in cascade("migrate", code=1).stderr


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_schema_is_refused_on_sqlite(cascade, variables):
    variables["CASCADE_SCHEMA"] = "shop"
    assert "needs CASCADE_DATABASE_URL" in cascade("migrate", code=1).stderr
