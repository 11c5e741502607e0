"""The API as an application calls it: in this process, or on a real server."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
from typing import NamedTuple
from urllib.parse import quote, urlencode

import psutil

from api.app import create_app
from service.training import trainer
from tests.support.machine import eventually, free_port

KEY = "the-admin-key"
COMMAND = [sys.executable, "-P", "-m", "cascade"]


def path(*segments):
    """Join segments into a path, with each one percent-encoded."""
    return "".join("/" + quote(str(segment), safe="") for segment in segments)


class Reply(NamedTuple):
    status: int
    body: object
    headers: object

    @property
    def fault(self):
        """The status of an error, and the field that it names."""
        return self.status, self.body["error"]["field"]


class Client:
    """The calls that tests share. A subclass provides `send`."""

    def call(self, method, url, body=None, key=KEY):
        """Return the reply to a request. A body of bytes is sent as it is, and any other as JSON."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        status, content, headers = self.send(method, url, body, authorization)
        if content and "json" in headers.get("Content-Type", ""):
            return Reply(status, json.loads(content), headers)
        return Reply(status, content.decode(), headers)

    def ok(self, method, url, body=None):
        """Return the body of the reply to a request that must succeed."""
        reply = self.call(method, url, body)
        assert reply.status < 300, reply
        return reply.body

    def rate(self, user, item, rating=None, **more):
        return self.ok("POST", "/ratings", {"user_id": user, "item_id": item, "rating": rating, **more})

    def history(self, user):
        """Return a user's ratings by item id."""
        page = self.ok("GET", path("users", user, "ratings") + "?n=1000")
        return {row["item_id"]: row["rating"] for row in page["items"]}

    def events(self, user):
        """Return a user's likes and events as (item id, event, count), newest first."""
        page = self.ok("GET", path("users", user, "events") + "?n=1000")
        return [(row["item_id"], row["event"], row["count"]) for row in page["items"]]

    def answer(self, user, **options):
        """Return the reply to a request for a user's list, without the `list_id` in which any two replies differ."""
        query = urlencode(options, doseq=True)
        reply = self.ok("GET", path("users", user, "recommendations") + f"?{query}")
        del reply["list_id"]
        return reply

    def top(self, user, **options):
        """Return the item ids of a user's list."""
        return [item["item_id"] for item in self.answer(user, **options)["items"]]


class LocalClient(Client):
    """An application in this process. Two of them on one store are like two web workers."""

    def __init__(self, store):
        self.store = store
        self.app = create_app(store)
        self.sync()

    def send(self, method, url, data, headers):
        response = self.app.test_client().open(url, method=method, data=data, headers=headers, buffered=True)
        return response.status_code, response.data, response.headers

    def sync(self):
        """Load the active model version, as a web worker does four times a second."""
        self.app.extensions["cascade"].recommender.model_cache.sync()

    def train(self, method=None, **params):
        """Train and load a version, and return it."""
        plan = trainer.plan(self.store, method, params)
        version = trainer.train(self.store, plan)
        self.sync()
        return version


class Server(Client):
    """`cascade serve` with two web workers, in a process group of its own. Its output goes to the file `log`."""

    def __init__(self, environment, log, *options):
        self.port = free_port()
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*COMMAND, "serve", "--port", str(self.port), "--workers", "2", *options],
                env=environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def send(self, method, url, data, headers):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, url, data, headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(OSError):
                return self.call("GET", "/health/ready").status == 200

        eventually(ready)
        return self

    def finished_job(self, job_id):
        """Wait for a job to end, and return it."""

        def finished():
            job = self.ok("GET", f"/admin/jobs/{job_id}")
            return None if job["status"] in ("queued", "running") else job

        return eventually(finished)

    def children(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
