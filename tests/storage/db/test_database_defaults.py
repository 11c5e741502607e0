"""Cascade works whatever settings a PostgreSQL database starts its sessions with."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import psycopg2
import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient
from tests.support.postgres import set_defaults

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)

AWKWARD_DEFAULTS = {
    "default_transaction_isolation": "repeatable read",
    "statement_timeout": "200ms",
    "lock_timeout": "10ms",
    "idle_in_transaction_session_timeout": "200ms",
    "bytea_output": "escape",
    "extra_float_digits": "-14",
    "standard_conforming_strings": "off",
    "datestyle": "German",
}


@pytest.fixture(params=["direct", "pooled"])
def awkward(request, database_url, postgres, variables, tmp_path):
    """The API on a database with awkward defaults. Commands go to it as well."""
    set_defaults(database_url, **AWKWARD_DEFAULTS)
    route = postgres.pooler(database_url) if request.param == "pooled" else nullcontext(database_url)
    with route as url, closing(open_store(Settings(tmp_path / "home", url, KEY))) as store:
        variables["CASCADE_DATABASE_URL"] = url
        yield LocalClient(store)


def test_concurrent_writes_to_one_row_all_succeed(awkward):
    def post(number):
        return awkward.call("POST", "/items", {"item_id": "a", "attributes": {"turn": number}}).status

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(post, range(40))) == {200}


def test_long_work_is_not_timed_out(awkward):
    with awkward.store.snapshot() as connection:
        time.sleep(0.3)
        connection.exec_driver_sql("SELECT pg_sleep(0.3)")
    with awkward.store.connect() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(0.3)").scalar() == 1


def test_a_write_waits_for_a_lock(awkward, database_url):
    with closing(psycopg2.connect(database_url)) as other, ThreadPoolExecutor() as threads:
        other.cursor().execute("SET idle_in_transaction_session_timeout = 0; LOCK cascade_state IN EXCLUSIVE MODE")
        posted = threads.submit(awkward.call, "POST", "/items", {"item_id": "a"})
        time.sleep(0.3)
        other.commit()
        assert posted.result().status == 200


def test_text_numbers_and_models_survive_a_backup(awkward, cascade, tmp_path):
    odd = "back\\slash's \\'"
    awkward.rate(odd, odd, 3.123456789)
    awkward.rate("bob", "b", 5)
    awkward.train("popular")

    cascade("backup", tmp_path / "backup")
    cascade("restore", tmp_path / "backup", "--replace")
    for cached in (tmp_path / "home").glob("cache/*.artifact"):
        cached.unlink()

    assert awkward.history(odd) == {odd: 3.123456789}
    assert awkward.answer("bob")["model_version"] == 1
    assert awkward.top("bob") == [odd]


def test_an_idle_session_is_not_ended(database_url, tmp_path):
    set_defaults(database_url, idle_session_timeout="200ms")
    with closing(open_store(Settings(tmp_path, database_url))) as store:
        time.sleep(0.3)
        with store.write() as connection:
            assert connection.exec_driver_sql("SELECT 1").scalar() == 1
