import importlib.util
import os
import socket
import uuid

import pytest

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

LIMIT = 2**20


@pytest.fixture(params=["python", "c"])
def server(request, serve, tmp_path):
    """A server with each of gunicorn's HTTP parsers. It takes the one in C if it can import it."""
    search_path = os.environ.get("PYTHONPATH", "")
    if request.param == "python":
        (tmp_path / "gunicorn_h1c.py").write_text("raise ImportError")
        search_path = os.pathsep.join([str(tmp_path), search_path])
    elif not importlib.util.find_spec("gunicorn_h1c"):
        pytest.skip("the optional `fast` extra is not installed")
    return serve("--no-worker", "--workers", "1", PYTHONPATH=search_path)


def url_for_line_of(length):
    padding = length - len("GET /health/live? HTTP/1.1")
    return "/health/live?" + "&" * padding


def test_the_longest_options_fit_and_a_longer_line_is_refused(server):
    ids = [str(uuid.UUID(int=number)) for number in range(5001)]
    server.ok("POST", "/items", [{"item_id": item, "attributes": {"title": "a"}} for item in (ids[0], ids[-1])])
    condition = "title != '" + "🎷" * 1989 + "'"
    assert len(condition) == 2000
    assert server.top("ann", filter=condition, boost=condition, exclude=ids[:-1]) == ids[-1:]

    assert server.call("GET", url_for_line_of(LIMIT)).status == 200
    for length in (LIMIT + 1, 16 * LIMIT):
        reply = server.call("GET", url_for_line_of(length))
        assert reply.fault == (414, "query")
        assert "1,048,576 bytes" in reply.body["error"]["message"]

    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as unfinished:
        unfinished.sendall(b"GET /" + b"x" * 2 * LIMIT)
        assert unfinished.recv(12) == b"HTTP/1.1 414"
