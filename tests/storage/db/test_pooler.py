import os
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient
from tests.support.machine import eventually, free_port, require

pytestmark = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)

PGBOUNCER_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port} user=cascade

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled_url(database_url, postgres):
    """The test's database behind PgBouncer, which hands each transaction to another of two sessions."""
    program = require(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "PgBouncer")
    port = free_port()
    settings = postgres.folder / "pgbouncer.ini"
    settings.write_text(PGBOUNCER_SETTINGS.format(server_port=postgres.port, port=port))
    with subprocess.Popen([program, "--quiet", settings], user=postgres.user) as pooler:
        try:
            eventually(lambda: is_listening(port), 10)
            yield database_url.replace(f":{postgres.port}/", f":{port}/")
        finally:
            pooler.terminate()


def test_ratings_and_lists_pass_through_a_transaction_pooler(trained, pooled_url, tmp_path):
    with closing(open_store(Settings(tmp_path / "pooled", pooled_url, KEY))) as store:
        api = LocalClient(store)

        def rate_and_ask(number):
            api.rate(f"new-{number}", "jazz-1", 5)
            return api.top(f"new-{number}", n=60)

        with ThreadPoolExecutor(6) as threads:
            lists = list(threads.map(rate_and_ask, range(60)))

    for top in lists:
        assert "jazz-2" in top
        assert "jazz-1" not in top


def test_every_import_through_a_transaction_pooler_is_stored(cascade, variables, pooled_url, api):
    with closing(psycopg2.connect(pooled_url)) as first, closing(psycopg2.connect(pooled_url)) as second:
        for connection in (first, second):  # two open transactions make the pooler start both of its sessions
            connection.cursor().execute("SELECT 1")
        first.commit()
        second.commit()
    variables["CASCADE_DATABASE_URL"] = pooled_url

    for number in range(3):
        cascade("import", "items", "-", stdin=f"item_id,price\nitem-{number},3\n")
        cascade("import", "ratings", "-", stdin=f"user_id,item_id,rating\nann,item-{number},5\n")

    assert api.ok("GET", "/users/ann/ratings")["total"] == 3
    assert api.ok("GET", "/items/item-2")["attributes"] == {"price": 3}
