import http.client
import os
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from service.settings import Settings
from service.store import open_store
from tests.support.clients import KEY, LocalClient
from tests.support.machine import eventually, free_port, require

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


def ask(connection, body=None):
    connection.request("GET", "/health/live", body)
    response = connection.getresponse()
    response.read()
    assert response.status == 200


@on_sqlite
def test_busy_connections_spread_over_the_workers_and_then_stay_open_also_after_a_reload(serve):
    server = serve("--no-worker")
    first = set(eventually(lambda: len(server.children()) == 2 and server.children()))
    server.process.send_signal(signal.SIGHUP)
    workers = eventually(lambda: len(now := server.children()) == 2 and not first & set(now) and now)
    with ExitStack() as stack:
        clients = [stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", server.port))) for _ in range(6)]
        workers[0].suspend()
        for client in clients:
            client.connect()
        ask(clients[-1])
        workers[0].resume()

        def shared_evenly():
            for client in clients:
                ask(client)
            return [sum(c.status == "ESTABLISHED" for c in worker.net_connections()) for worker in workers] == [3, 3]

        eventually(shared_evenly, 30)
        time.sleep(0.1)
        sockets = [client.sock for client in clients]
        for _ in range(100):
            assert shared_evenly()
        assert [client.sock for client in clients] == sockets


@on_sqlite
def test_reads_that_stall_hold_up_no_others_and_an_unread_body_is_skipped(serve):
    server = serve("--no-worker", "--workers", "1")
    with ExitStack() as stack:
        for _ in range(3):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            stalled.sendall(b"GET /health/live HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n")
        client = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=4)))
        for body in (None, b"x" * 3000, None):
            ask(client, body)


@on_postgres
def test_text_with_sql_and_percent_signs_stays_text(api):
    odd = "100%s %(rows)s $1'); --\\"
    for _ in range(2):  # the first rating makes the item, and the second finds it
        api.rate(odd, odd, 5)
    assert [row["user_id"] for row in api.ok("GET", "/users")["items"]] == [odd]
    assert api.ok("POST", "/recommendations", {"user_id": odd, "include_seen": True})["items"][0]["item_id"] == odd


@on_postgres
def test_ratings_and_lists_pass_through_a_transaction_pooler(trained, database_url, postgres, tmp_path):
    program = require(shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin"), "PgBouncer")
    port, settings = free_port(), postgres.folder / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=cascade\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    with subprocess.Popen([program, "--quiet", settings], user=postgres.user) as pooler, ExitStack() as stack:
        stack.callback(pooler.terminate)
        eventually(lambda: stack.enter_context(socket.socket()).connect_ex(("127.0.0.1", port)) == 0, 10)
        pooled_url = database_url.replace(f":{postgres.port}/", f":{port}/")
        api = LocalClient(stack.enter_context(closing(open_store(Settings(tmp_path / "pooled", pooled_url, KEY)))))

        def rate_and_ask(number):
            api.rate(f"new-{number}", "jazz-1", 5)
            return api.top(f"new-{number}", n=60)

        with ThreadPoolExecutor(6) as threads:
            assert all("jazz-2" in top and "jazz-1" not in top for top in threads.map(rate_and_ask, range(60)))
