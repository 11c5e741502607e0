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
    return "".join("/" + quote(str(segment), safe="") for segment in segments)


class Reply(NamedTuple):
    status: int
    body: object
    headers: object

    @property
    def fault(self):
        return self.status, self.body["error"]["field"]


class Client:
    def call(self, method, url, body=None, key=KEY):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        status, content, headers = self.send(method, url, data, {"Authorization": f"Bearer {key}"} if key else {})
        is_json = content and "json" in headers.get("Content-Type", "")
        return Reply(status, json.loads(content) if is_json else content.decode(), headers)

    def ok(self, method, url, body=None):
        reply = self.call(method, url, body)
        assert reply.status < 300, reply
        return reply.body

    def rate(self, user, item, rating=None, **more):
        return self.ok("POST", "/ratings", {"user_id": user, "item_id": item, "rating": rating, **more})

    def history(self, user):
        return {
            row["item_id"]: row["rating"] for row in self.ok("GET", path("users", user, "ratings") + "?n=1000")["items"]
        }

    def answer(self, user, **options):
        return self.ok("GET", f"{path('users', user)}/recommendations?{urlencode(options, doseq=True)}")

    def top(self, user, **options):
        return [item["item_id"] for item in self.answer(user, **options)["items"]]


class LocalClient(Client):
    def __init__(self, store):
        self.store, self.app = store, create_app(store)
        self.sync()

    def send(self, method, url, data, headers):
        response = self.app.test_client().open(url, method=method, data=data, headers=headers, buffered=True)
        return response.status_code, response.data, response.headers

    def sync(self):
        """Do now what a web worker does four times a second."""
        self.app.extensions["cascade"].recommender.model_cache.sync()

    def train(self, method=None, **params):
        version = trainer.train(self.store, trainer.plan(self.store, method, params))
        self.sync()
        return version


class Server(Client):
    def __init__(self, environment, log, *options):
        self.port, self.log = free_port(), log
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
        def finished():
            job = self.ok("GET", f"/admin/jobs/{job_id}")
            return job["status"] not in ("queued", "running") and job

        return eventually(finished)

    def children(self):
        return psutil.Process(self.process.pid).children()

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
