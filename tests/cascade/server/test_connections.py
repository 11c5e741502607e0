import http.client
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.support import planted
from tests.support.clients import KEY
from tests.support.machine import eventually

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def connect(server, **options):
    return closing(http.client.HTTPConnection("127.0.0.1", server.port, **options))


def two_workers(server, other_than=()):
    """Wait until the server has exactly two workers, neither of them in `other_than`, and return them."""

    def started():
        workers = server.children()
        if len(workers) == 2 and set(workers).isdisjoint(other_than):
            return workers
        return None

    return eventually(started)


def open_connections(worker):
    return sum(connection.status == "ESTABLISHED" for connection in worker.net_connections())


def ask(connection, body=None):
    connection.request("GET", "/health/live", body)
    response = connection.getresponse()
    response.read()
    assert response.status == 200


@on_sqlite
def test_busy_connections_spread_over_the_workers_and_then_stay_open_also_after_a_reload(serve):
    server = serve("--no-worker")
    first = two_workers(server)
    server.process.send_signal(signal.SIGHUP)
    workers = two_workers(server, other_than=first)
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(server)) for _ in range(6)]
        workers[0].suspend()  # so that the other accepts them all
        for client in clients:
            client.connect()
        ask(clients[-1])
        workers[0].resume()

        def shared_evenly():
            for client in clients:
                ask(client)
            return [open_connections(worker) for worker in workers] == [3, 3]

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
        client = stack.enter_context(connect(server, timeout=4))
        for body in (None, b"x" * 3000, None):
            ask(client, body)


@on_sqlite
def test_busy_connections_get_the_answers_that_the_application_gives_without_a_server(api, serve):
    planted.load(api).train("ease")
    server = serve("--no-worker")
    users = [f"{genre}-fan-{number}" for genre in planted.GENRES for number in range(4)]
    sizes = range(1, 41)

    def ask_on_one_connection(user):
        answers = []
        with connect(server) as connection:
            for n in sizes:
                connection.request(
                    "GET", f"/users/{user}/recommendations?n={n}", headers={"Authorization": f"Bearer {KEY}"}
                )
                answers.append(json.load(connection.getresponse()))
        return answers

    with ThreadPoolExecutor(len(users)) as pool:
        answers_by_user = list(pool.map(ask_on_one_connection, users))
    for user, answers in zip(users, answers_by_user, strict=True):
        assert len({answer.pop("list_id") for answer in answers}) == len(sizes)
        assert answers == [api.answer(user, n=n) for n in sizes]
