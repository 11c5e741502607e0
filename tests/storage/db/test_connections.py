"""How many connections to PostgreSQL are open, and what happens when they stop being of use."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from api.resources import health
from service.settings import Settings
from service.store import open_store
from storage.db import watchdog
from tests.support.clients import KEY, LocalClient
from tests.support.machine import eventually
from tests.support.postgres import set_defaults, sql

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)

RATING = {"user_id": "ann", "item_id": "a"}


def backends(url):
    """Return the process ids of Cascade's sessions."""
    query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'cascade'"
    return [pid for (pid,) in sql(url, query)]


@contextmanager
def frozen(process_ids):
    for process_id in process_ids:
        os.kill(process_id, signal.SIGSTOP)
    try:
        yield
    finally:
        for process_id in process_ids:
            os.kill(process_id, signal.SIGCONT)


def test_a_burst_stays_within_the_budget_of_the_whole_server(serve, database_url):
    server = serve("--no-worker", CASCADE_DATABASE_CONNECTIONS="4")

    def visit(number):
        server.rate(number, f"item-{number % 7}")
        server.ok("PUT", f"/users/{number}", {"attributes": {"age": number}})
        server.ok("GET", f"/users/{number}/ratings")
        return server.top(number)

    with ThreadPoolExecutor(40) as threads:
        list(threads.map(visit, range(80)))

    assert 2 <= len(backends(database_url)) <= 4


def test_a_budget_that_is_too_small_for_the_workers_is_refused(serve):
    server = serve(wait=False, CASCADE_DATABASE_CONNECTIONS="8")
    assert server.process.wait(60) == 1
    assert "CASCADE_DATABASE_CONNECTIONS: must be at least 9 with --workers 2" in server.log.read_text()


def test_idle_connections_are_released_and_opened_again(api, database_url, monkeypatch):
    with api.store.connect(), api.store.connect(), api.store.connect():
        assert len(backends(database_url)) == 3
    monkeypatch.setattr(watchdog, "IDLE_SECONDS", 0.1)

    eventually(lambda: not backends(database_url), 10)

    with api.store.write() as connection:
        assert connection.exec_driver_sql("SELECT 1").scalar() == 1


def test_a_read_only_database_is_not_ready_and_recovers(api, database_url):
    set_defaults(database_url, default_transaction_read_only="on")
    api.store.close()

    refusal = api.call("POST", "/ratings", RATING)
    assert refusal.status == 503
    assert "read-only" in refusal.body["error"]["message"]
    assert api.call("GET", "/health/ready").status == 503
    assert api.call("GET", "/users/ann/recommendations").status == 200

    set_defaults(database_url, default_transaction_read_only="off")
    assert api.call("GET", "/health/ready").status == 200
    assert api.call("POST", "/ratings", RATING).status == 200


def test_a_server_that_asks_for_a_replica_is_ready_on_one(store, database_url, tmp_path):
    set_defaults(database_url, default_transaction_read_only="on")
    with closing(open_store(Settings(tmp_path, f"{database_url}?target_session_attrs=read-only", KEY))) as replica:
        assert LocalClient(replica).call("GET", "/health/ready").status == 200


def test_a_frozen_session_is_replaced(api, database_url, monkeypatch):
    monkeypatch.setattr(watchdog, "ANSWER_SECONDS", 1)
    with frozen(backends(database_url)):
        assert api.call("POST", "/ratings", RATING).status == 200


def test_readiness_does_not_wait_for_a_frozen_database(api, database_url, monkeypatch):
    monkeypatch.setattr(health, "_READY_SECONDS", 0.2)
    with frozen(backends(database_url)):
        assert api.call("GET", "/health/ready").status == 503
    eventually(lambda: api.call("GET", "/health/ready").status == 200, 10)
