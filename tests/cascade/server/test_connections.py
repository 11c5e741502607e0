import http.client
import signal
import socket
import time
from contextlib import ExitStack, closing

import pytest

from tests.support.machine import eventually

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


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
