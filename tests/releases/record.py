"""Record a store as a release writes it, on both databases, with a backup and with what the API says of it.

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python -m tests.releases.record NAME

The release is driven from outside, through its command line and its API. Record each release that changes the schema
or the artifact format once, and never again under that name.
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support import planted
from tests.support.clients import COMMAND, KEY, Server, path
from tests.support.machine import eventually
from tests.support.postgres import Postgres, find_binaries

USERS = ["007", "7", "a/b", "Zoë", "gone", *(f"user-{number}" for number in range(4))]
URLS = [
    "/items",
    "/users",
    "/admin/scale",
    "/admin/jobs",
    "/admin/schedules",
    "/admin/models",
    "/admin/experiments/1",
    "/admin/experiments/1/users?variant=1&batch=1",
    "/admin/ab-tests/1",
    *(path("users", user, "export") for user in USERS),
]


def add_data(api):
    api.ok("PATCH", "/admin/scale", {"low": 0.5, "high": 10, "like": 3.5, "events": {"view": 0.1}})
    planted.load(api)
    attributes = {"title": 'Café "noir"', "tags": ["a", "b"], "live": True, "sound": [0.25, -1]}
    api.ok("POST", "/items", [{"item_id": item, "attributes": attributes | {"year": 1990 + item}} for item in range(9)])
    for place, user in enumerate(USERS):
        api.ok("PUT", path("users", user), {"attributes": {"age": 20 + place}})
        for item in range(place % 3, place % 3 + 6):
            rating = [None, 0.5, 7.3, 10][(item + place) % 4]
            api.rate(user, item, rating, timestamp=1_700_000_000.25 + item)
    api.rate("007", 8, event="cart")
    api.ok("POST", "/users/007/similarities", {"item_id": 1, "other_item_id": 2, "similarity": 0.75})
    api.ok("PATCH", "/items/1", {"hidden": True})
    for url in ("/items/2", "/users/gone", "/users/7/ratings/3"):
        api.ok("DELETE", url)


def add_versions_and_results(api):
    def run_job(url, body):
        job = api.finished_job(api.ok("POST", url, body)["job_id"])
        assert job["status"] == "succeeded", job

    run_job("/admin/retrain", {"method": "trending", "params": {"half_life": 0.5}})
    run_job("/admin/retrain", {"method": "cascade", "params": {"nu": 0.2}, "seed": 7})
    run_job("/admin/experiments", {"methods": ["baseline"], "split": "holdout"})
    api.ok("POST", "/admin/schedules", {"methods": ["popular"], "every_hours": 24})
    eventually(lambda: api.ok("GET", "/admin/experiments")["total"] == 2)
    api.finished_job(api.ok("GET", "/admin/experiments/2")["job_id"])
    api.ok("POST", "/admin/ab-tests", {"challenger": 1})
    api.top("007")
    eventually(lambda: api.ok("GET", "/users/007/export")["served_lists"])
    api.ok("POST", "/admin/ab-tests/1/stop")


@contextmanager
def serving(environment, *options):
    server = Server(environment, Path(environment["CASCADE_HOME"], "log"), *options)
    try:
        yield server.wait_until_ready()
    finally:
        server.kill()


def output_of(command, environment=None):
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def save(name, content):
    Path(__file__).with_name(f"{name}.gz").write_bytes(gzip.compress(content))


def record(name, home, postgres=None):
    url = postgres.new_database() if postgres else ""
    settings = {"HOME": str(home), "DATABASE_URL": url, "ADMIN_KEY": KEY, "AUTO_RETRAIN": "false"}
    environment = os.environ | {f"CASCADE_{setting}": value for setting, value in settings.items()}
    with serving(environment) as api:
        add_data(api)
        add_versions_and_results(api)
    key = output_of([*COMMAND, "keys", "create", "--role", "read"], environment).strip()
    with serving(environment, "--no-worker") as api:  # without a worker, nothing changes any more
        replies = {url: api.ok("GET", url) for url in URLS}
    if postgres:
        sql = output_of([postgres.binaries / "pg_dump", "--no-owner", url])
    else:
        with closing(sqlite3.connect(home / "cascade.db")) as connection:
            sql = "\n".join(connection.iterdump())
        output_of([*COMMAND, "backup", home / "backup"], environment)
        save(f"{name}.backup", (home / "backup").read_bytes())
    kind = "postgres" if postgres else "sqlite"
    save(f"{name}.{kind}.json", json.dumps({"key": key, "replies": replies, "sql": sql}).encode())


def main(name):
    postgres = Postgres(find_binaries())
    postgres.start()
    try:
        for server in (None, postgres):
            with tempfile.TemporaryDirectory() as home:
                record(name, Path(home), server)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main(sys.argv[1])
