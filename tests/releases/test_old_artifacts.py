"""Nobody is left on the popularity fallback because the format of artifacts has changed.

The recorded store has two versions in format 1: `trending` as 1, and `cascade` as 2, which is active.
"""

import json

import pytest

from service.jobs import job_process
from storage.operations import jobs
from storage.schema import tables
from tests.support import planted

RELEASE = "first-cascade"


def assert_personal(answer):
    assert answer["model_version"] == 3
    assert {item["source"] for item in answer["items"]} == {"cascade"}
    assert planted.genres(item["item_id"] for item in answer["items"]) == {"jazz"}


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_on_sqlite_any_command_retrains_first(old_store, cascade):
    old_store(RELEASE)
    result = cascade("recommend", "jazz-fan-0", "-n", 5, "--json")
    assert "Training it again" in result.stderr
    assert_personal(json.loads(result.stdout))


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_on_postgres_a_list_waits_for_migrate(old_store, cascade):
    old_store(RELEASE)
    assert "cascade migrate" in cascade("recommend", "jazz-fan-0", code=1).stderr
    assert "Version 3 is active" in cascade("migrate").stdout
    assert_personal(json.loads(cascade("recommend", "jazz-fan-0", "-n", 5, "--json").stdout))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_server_retrains_before_its_first_answer(old_store, serve):
    old_store(RELEASE)
    server = serve("--no-worker")
    assert_personal(server.answer("jazz-fan-0", n=5))


def test_the_command_that_activates_an_old_version_retrains_it_and_holds(old_store, cascade):
    old_store(RELEASE)
    cascade("migrate")
    active = json.loads(cascade("activate", 1, "--json").stdout)
    assert (active["version"], active["method"], active["params"]) == (4, "trending", {"half_life": 0.5})
    assert active["held"]


def test_the_call_that_activates_an_old_version_queues_its_training(old_store, cascade, open_api):
    old_store(RELEASE)
    cascade("migrate")
    api = open_api()
    refusal = api.call("GET", "/users/007/recommendations?model=1")
    assert refusal.fault == (422, "model")
    assert "activating it trains it again" in refusal.body["error"]["message"]

    reply = api.call("POST", "/admin/models/1/activate")
    assert reply.status == 202
    with api.store.write() as connection:
        claim = jobs.take(connection, reply.body["job_id"])
    job_process.carry_out(api.store, claim)
    active = api.ok("GET", "/admin/models")["items"][0]
    assert (active["method"], active["active"], active["held"]) == ("trending", True, True)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_version_that_cannot_be_retrained_locks_nobody_out(old_store, cascade, open_api):
    old_store(RELEASE)
    with open_api().store.write() as connection:
        connection.execute(tables.versions.update().values(method="demographic", params={}))
        connection.execute(tables.users.update().values(attributes="{}"))
    assert "cannot be trained again" in cascade("migrate", code=1).stderr
    assert "cannot be trained again" in cascade("keys", "list").stderr
    cascade("train", "--method", "popular")
    assert cascade("keys", "list").stderr == ""
