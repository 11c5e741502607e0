"""Record a store as this release writes it, on both databases, with what the API says of it.

Run `python -m tests.releases.record NAME` once for each release that changes the schema, and never again for that name.
"""

import gzip
import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

from service.access import keys
from service.jobs import job_process
from service.monitoring import days
from service.settings import Settings
from service.store import open_store
from storage.operations import jobs
from tests.support.clients import KEY, LocalClient, path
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


def fill(api):
    api.ok("PATCH", "/admin/scale", {"low": 0.5, "high": 10, "like": 6.5, "events": {"view": 0.1}})
    attributes = {"title": 'Café "noir"', "tags": ["a", "b"], "live": True, "sound": [0.25, -1]}
    api.ok("POST", "/items", [{"item_id": item, "attributes": attributes | {"year": 1990 + item}} for item in range(9)])
    for place, user in enumerate(USERS):
        api.ok("PUT", path("users", user), {"attributes": {"age": 20 + place}})
        for item in range(place % 3, place % 3 + 6):
            api.rate(user, item, [None, 0.5, 7.3, 10][(item + place) % 4], timestamp=1_700_000_000.25 + item)
    api.rate("007", 8, event="cart")
    api.ok("POST", "/users/007/similarities", {"item_id": 1, "other_item_id": 2, "similarity": 0.75})
    api.ok("PATCH", "/items/1", {"hidden": True})
    for url in ("/items/2", "/users/gone", "/users/7/ratings/3"):
        api.ok("DELETE", url)
    api.train("popular")
    api.train("trending", half_life=0.5)
    api.ok("POST", "/admin/experiments", {"methods": ["baseline"], "split": "holdout"})
    with api.store.write() as connection:
        claim = jobs.claim(connection, "experiment", 0)
    job_process.carry_out(api.store, claim, lambda share, stage: None)
    api.ok("POST", "/admin/schedules", {"methods": ["popular"], "every_hours": 24})
    api.ok("POST", "/admin/ab-tests", {"challenger": 1})
    api.top("007")
    api.app.extensions["cascade"].recorder.flush()
    api.ok("POST", "/admin/ab-tests/1/stop")
    days.update(api.store)
    return {"key": keys.create(api.store, "read")["key"], "replies": {url: api.ok("GET", url) for url in URLS}}


def record(name, postgres):
    for kind, url in {"sqlite": None, "postgres": postgres.new_database()}.items():
        with tempfile.TemporaryDirectory() as home:
            api = LocalClient(open_store(Settings(Path(home), url, KEY)))
            content = fill(api)
            if url:
                command = [postgres.binaries / "pg_dump", "--no-owner", url]
                content["sql"] = subprocess.run(command, check=True, capture_output=True, text=True).stdout
            else:
                content["sql"] = "\n".join(sqlite3.connect(api.store.file).iterdump())
        Path(__file__).with_name(f"{name}.{kind}.json.gz").write_bytes(gzip.compress(json.dumps(content).encode()))


if __name__ == "__main__":
    server = Postgres(find_binaries())
    server.start()
    try:
        record(sys.argv[1], server)
    finally:
        server.remove()
