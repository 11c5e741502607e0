import contextlib
import http.client
import itertools
import json
import os
import resource
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from storage.db import database
from tests.support import planted
from tests.support.clients import COMMAND, KEY
from tests.support.machine import eventually
from tests.support.postgres import Postgres

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


def test_a_killed_server_loses_no_acknowledged_rating_and_halves_no_batch(serve, api):
    server = serve("--no-worker")
    acknowledged = []
    numbers = itertools.count()

    def write():
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                batch = next(numbers)
                server.ok("POST", "/ratings", [{"user_id": user, "item_id": batch} for user in range(20)])
                acknowledged.append(str(batch))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(4)]
        try:
            eventually(lambda: len(acknowledged) > 60)
        finally:
            server.kill()
    assert [writer.exception() for writer in writers] == [None] * 4
    stored = Counter(item for user in range(20) for item in api.history(user))
    assert set(stored.values()) == {20}
    assert stored.keys() >= set(acknowledged)


@on_postgres
def test_the_service_rides_out_a_restart_of_postgres(serve, postgres):
    server = planted.load(serve())
    stop = threading.Event()
    eventually(lambda: server.answer("ann")["model_version"])

    def traffic():
        replies = set()
        while not stop.wait(0.01):
            read = server.call("GET", "/users/ann/recommendations")
            write = server.call("POST", "/ratings", {"user_id": "bob", "item_id": "jazz-1"})
            for reply in (read, write):
                replies.add((reply.status, "Retry-After" in reply.headers))
        return replies

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(traffic) for _ in range(2)]
        try:
            postgres.stop()
            assert server.call("GET", "/health/ready").status == 503
            assert server.call("GET", "/health/live").status == 200
            eventually(lambda: server.log.read_text().count("unavailable") > 10)
        finally:
            postgres.start()
            stop.set()
    replies = set()
    for client in clients:
        replies |= client.result()
    assert (503, True) in replies
    assert replies <= {(200, False), (503, True)}

    for item in range(10):
        server.rate("cy", item)
        assert server.top("cy")
    queued = server.ok("POST", "/admin/retrain", {"method": "popular"})
    assert server.finished_job(queued["job_id"])["status"] == "succeeded"
    log = server.log.read_text()
    assert Postgres.PASSWORD not in log
    assert KEY not in log


def test_batches_imports_retrains_and_rollbacks_overlap_without_an_error(serve, variables, cascade, api, tmp_path):
    planted.load(api).train("popular")
    server = serve("--no-worker")
    stop = threading.Event()
    file = tmp_path / "ratings.csv"
    file.write_text("user_id,item_id\n" + "".join(f"{user},{item}\n" for user in range(2000) for item in range(50)))

    def repeat(step):
        turn = 0
        while not stop.wait(0.01):
            step(turn)
            turn += 1

    def post_batches(turn, direction=1):
        ratings = [{"user_id": user, "item_id": item} for user in range(0, 2000, 40) for item in (1, f"new-{turn}")]
        users = [{"user_id": user, "attributes": {"turn": turn}} for user in (0, 40)]
        server.ok("POST", "/ratings", ratings[::direction])
        server.ok("POST", "/users", users[::direction])

    def post_batches_backwards(turn):
        """Two writers that locked their rows in the order given would deadlock."""
        post_batches(turn, direction=-1)

    def delete_a_user(turn):
        assert server.call("DELETE", "/users/80").status in (204, 404)

    def ask_for_a_list(turn):
        server.top(40)

    def activate_the_newest_version(turn):
        newest = server.ok("GET", "/admin/models")["items"][0]
        server.ok("POST", f"/admin/models/{newest['version']}/activate")

    steps = [post_batches, post_batches_backwards, delete_a_user, ask_for_a_list, activate_the_newest_version]
    with ThreadPoolExecutor(len(steps)) as pool:
        clients = [pool.submit(repeat, step) for step in steps]
        try:
            importing = subprocess.Popen([*COMMAND, "import", "ratings", file], env=os.environ | variables)
            cascade("train")
            server.ok("POST", "/admin/models/1/activate")
            assert importing.wait() == 0
        finally:
            stop.set()
    assert [client.exception() for client in clients] == [None] * len(steps)
    assert len(server.history(1999)) == 50


@on_sqlite
def test_a_write_that_sqlite_cannot_take_gets_503_and_reads_go_on(api, monkeypatch):
    api.rate("ann", "a")
    monkeypatch.setattr(database, "WRITE_PATIENCE", 0.5)
    with database.Database(api.store.home).write(), ThreadPoolExecutor() as pool:
        writes = [pool.submit(api.call, "POST", "/ratings", {"user_id": "ann", "item_id": "b"}) for _ in range(3)]
        assert api.top("bob") == ["a"]
        for write in writes:
            assert write.result().status == 503
            assert "Retry-After" in write.result().headers
    api.rate("ann", "c")
    assert api.history("ann").keys() == {"a", "c"}


def test_processes_that_start_together_set_up_an_empty_store_once(variables):
    command = [*COMMAND, "keys", "create", "--role", "read", "--json"]
    processes = [subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) for _ in range(4)]
    key_ids = []
    for process in processes:
        printed, _ = process.communicate()
        key_ids.append(json.loads(printed)["key_id"])
    assert sorted(key_ids) == [1, 2, 3, 4]


@on_sqlite
def test_slow_clients_stall_nobody_and_sigterm_lets_their_requests_finish(serve, api):
    server = serve("--no-worker")
    body = b'{"user_id": "ann", "item_id": "a"}'
    head = f"POST /ratings HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n".encode()
    head += b"Content-Length: %d\r\n\r\n" % len(body)
    with contextlib.ExitStack() as stack:

        def connect_and_send(data):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(data)
            return connection

        idle = [connect_and_send(b"") for _ in range(20)]
        stalled_in_body = connect_and_send(head + body[:9])
        stalled_in_head = [connect_and_send(head[:30]) for _ in range(19)]
        for _ in range(10):
            assert server.top("bob") == []
        for connection in idle + stalled_in_head:
            connection.close()

        server.process.terminate()
        eventually(lambda: "Handling signal: term" in server.log.read_text())
        stalled_in_body.sendall(body[9:])
        assert stalled_in_body.recv(100).startswith(b"HTTP/1.1 200")
    assert server.process.wait(60) == 0
    assert api.history("ann") == {"a": None}


@on_sqlite
def test_input_past_a_limit_is_refused_under_a_memory_cap(serve):
    server = serve("--no-worker")
    if hasattr(resource, "prlimit"):
        for worker in server.children():
            cap = worker.memory_info().data + 600 * 2**20
            resource.prlimit(worker.pid, resource.RLIMIT_DATA, (cap, cap))
    user = {"user_id": "ann"}
    for url, body in [
        ("/ratings", b"[" + b"{}," * 5_000_000 + b"{}]"),
        ("/ratings", b'{"a":' * 1_000_000),
        ("/items", {"item_id": "a", "attributes": {"text": "x" * 10**7}}),
        ("/recommendations", user | {"n": 1001}),
        ("/recommendations", user | {"candidates": [1] * 10**6}),
        ("/recommendations", user | {"filter": "(" * 10**6}),
        ("/groups/recommendations", {"user_ids": [1] * 10**6}),
        ("/predictions", {"pairs": [{}] * 10**6}),
    ]:
        assert server.call("POST", url, body).body["error"]["status"] in (400, 422)
    assert server.call("GET", f"/users/ann/recommendations?filter={'%C3%A9' * 2001}").fault == (422, "filter")
    assert server.call("POST", "/ratings", b" " * 2**25).fault == (413, "body")
    chunks = iter([b"[]", *[b" " * 2**20] * 16])
    assert server.send("POST", "/ratings", chunks, {"Authorization": f"Bearer {KEY}"})[0] == 413


@on_sqlite
def test_a_disk_without_room_gives_a_clear_error_and_stores_nothing(api, variables, tmp_path):
    api.rate("ann", "a")
    file = tmp_path / "ratings.csv"
    file.write_text("user_id,item_id\n" + "".join(f"{user},a\n" for user in range(50_000)))
    done = subprocess.run(
        [*COMMAND, "import", "ratings", file],
        env=os.environ | variables,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "disk" in done.stderr
    assert api.ok("GET", "/users")["total"] == 1
