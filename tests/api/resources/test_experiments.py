import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from models import registry
from models.core.method import Method
from service.experiments import requests, retention
from service.jobs import job_process
from storage.operations import jobs
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import path

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
QUICK = {"methods": ["popular", {"method": "trending", "params": {"half_life": [0.01, 1]}}], "folds": 2}


def work(api, kind="experiment", progress=lambda share, stage: None):
    """Do now what a job worker would."""
    with api.store.write() as connection:
        claim = jobs.claim(connection, kind, 0)
    job_process.carry_out(api.store, claim, progress)


def run(api, body, **options):
    url = f"/admin/experiments/{api.ok('POST', '/admin/experiments', body)['experiment_id']}"
    work(api, **options)
    return url, api.ok("GET", url)


def table(api, url, name):
    return list(csv.DictReader(io.StringIO(api.ok("GET", f"{url}/export?table={name}"))))


def test_the_three_levels_agree(api):
    planted.load(api)
    url, experiment = run(api, {"methods": ["popular", "cascade"], "split": "kfold", "folds": 2})
    popular, default = experiment["results"]
    assert (experiment["status"], experiment["winner"], popular["metrics"]["rmse"]) == ("succeeded", 2, None)
    assert popular["versus_best"]["ndcg"]["interval"][1] < 0
    assert default["intervals"]["ndcg"][0] < default["metrics"]["ndcg"] < default["intervals"]["ndcg"][1]
    assert popular["wins"]["ndcg"] < default["wins"]["ndcg"] <= 60 - popular["wins"]["ndcg"]

    rows = [row for row in table(api, url, "ratings") if row["method"] == "cascade"]
    assert sorted((row["user_id"], row["item_id"], float(row["rating"])) for row in rows) == sorted(
        (row["user_id"], row["item_id"], row["rating"]) for row in planted.ratings()
    )
    errors = np.array([abs(float(row["rating"]) - float(row["predicted_rating"])) for row in rows])
    second = np.array([row["batch"] == "2" for row in rows])
    assert default["metrics"]["mae"] == pytest.approx(errors.mean(), abs=1e-4)
    assert default["batches"][1]["metrics"]["mae"] == pytest.approx(errors[second].mean(), abs=1e-4)
    users = api.ok("GET", f"{url}/users?variant=2&batch=2")["items"]
    for user in users:
        liked = {row["item_id"] for row in user["ratings"] if row["liked"]}
        assert user["metrics"]["precision"] == len(liked & set(user["recommended"])) / 10
    ndcg = np.mean([user["metrics"]["ndcg"] for user in users])
    assert default["batches"][1]["metrics"]["ndcg"] == pytest.approx(ndcg, abs=1e-4)
    assert (len(table(api, url, "users")), len(table(api, url, "lists"))) == (2 * 2 * 60, 2 * 2 * 60 * 10)


def test_the_command_prints_what_the_api_returns_and_activates_the_winner(api, cascade, tmp_path):
    planted.load(api)
    options = "--method", "popular", "--method", "trending", "--param", "half_life=0.01,1", "--folds", 2
    printed = json.loads(cascade("evaluate", *options, "--json", "--activate", "--export", tmp_path / "rows").stdout)
    assert printed == api.ok("GET", f"/admin/experiments/{printed['experiment_id']}")
    assert [result["params"] for result in printed["results"]] == [{}, {"half_life": 0.01}, {"half_life": 1}]
    winner, active = printed["results"][printed["winner"] - 1], api.ok("GET", "/admin/models")["items"][0]
    assert (active["method"], active["params"], active["active"]) == (winner["method"], winner["params"], True)
    assert len((tmp_path / "rows" / "ratings.csv").read_text().splitlines()) == 1 + 3 * len(planted.ratings())
    again = run(api, QUICK)[1]
    assert [result["metrics"] for result in again["results"]] == [result["metrics"] for result in printed["results"]]
    assert "Best by nDCG" in cascade("evaluate", *options).stdout


@on_sqlite
def test_one_methods_failure_keeps_the_others_results(api, monkeypatch):
    monkeypatch.setitem(registry.METHODS, "broken", Method("broken", "", lambda data, params, run: 1 / 0))
    assert "no ratings" in run(api, QUICK)[1]["error"]
    planted.load(api)
    url, experiment = run(api, {"methods": ["broken", "popular"]})
    assert (experiment["status"], experiment["winner"]) == ("succeeded", 2)
    assert "ZeroDivisionError" in experiment["results"][0]["error"]
    refusal = api.call("POST", f"{url}/promote", {"variant": 1})
    assert refusal.fault == (422, "variant")
    assert "broken failed" in refusal.body["error"]["message"]
    job_id = api.ok("POST", f"{url}/promote")["job_id"]
    assert api.ok("GET", f"/admin/jobs/{job_id}")["request"]["method"] == "popular"
    url, experiment = run(api, {"methods": ["broken"]})
    assert experiment["status"] == "failed"
    assert api.call("POST", f"{url}/promote").fault == (422, "variant")


@on_sqlite
def test_a_cancelled_experiment_keeps_what_had_finished(api):
    def cancel_midway(share, stage):
        if stage.startswith("trending"):
            api.ok("POST", "/admin/jobs/1/cancel")

    _, experiment = run(planted.load(api), QUICK, progress=cancel_midway)
    assert experiment["status"] == "cancelled"
    assert [bool(result["metrics"]) for result in experiment["results"]] == [True, False, False]


@on_sqlite
def test_bad_designs_are_refused_at_once(api, cascade):
    for body, field in [
        ({"methods": ["magic"]}, "method"),
        ({"methods": [{"method": "trending", "params": {"half_life": []}}]}, "params.half_life"),
        ({"methods": [{"method": "trending", "params": {"half_life": [1, -1]}}]}, "params.half_life"),
        ({"methods": [{"method": "trending", "params": {name: list(range(999)) for name in "abcdef"}}]}, "methods"),
        ({"split": "sideways"}, "split"),
        ({"split": "kfold", "folds": 1}, "folds"),
        ({"name": "a\0b"}, "name"),
    ]:
        assert api.call("POST", "/admin/experiments", body).fault == (422, field)
    assert "half_life" in cascade("evaluate", "--method", "trending", "--param", "speed=1", code=1).stderr
    assert "prequential" in cascade("evaluate", "--split", "sideways", code=1).stderr
    assert api.ok("GET", "/admin/experiments")["total"] == 0


def test_a_schedule_runs_when_due_and_runs_do_not_pile_up(api, monkeypatch):
    def started_by(hours):
        monkeypatch.setattr(timestamps, "now", lambda: start + int(hours * 3600 * timestamps.SECOND))
        requests.start_due(api.store)
        return api.ok("GET", "/admin/experiments")["total"]

    start = timestamps.now()
    api.ok(
        "POST",
        "/admin/schedules",
        QUICK | {"start_at": timestamps.to_iso(start + 2 * timestamps.DAY), "every_hours": 24},
    )
    assert [started_by(hours) for hours in (0, 49, 49, 80)] == [0, 1, 1, 1]
    work(planted.load(api))
    assert started_by(80) == 2
    assert api.ok("GET", "/admin/schedules")["items"][0]["next_at"] == timestamps.to_iso(start + 4 * timestamps.DAY)
    api.ok("DELETE", "/admin/schedules/1")
    api.ok("POST", "/admin/schedules", QUICK | {"start_at": timestamps.to_iso(start)})
    assert (started_by(81), api.ok("GET", "/admin/schedules")["total"]) == (3, 0)


def test_rows_expire_by_number_and_age_and_reports_stay(api, monkeypatch):
    api.store.settings = replace(api.store.settings, keep_result_rows=3 * (840 + 2 * 600) + 100)
    first, second = run(planted.load(api), QUICK)[0], run(api, QUICK)[0]
    assert (len(table(api, first, "ratings")), len(table(api, second, "ratings"))) == (0, 3 * 840)
    later = timestamps.now() + 31 * timestamps.DAY
    monkeypatch.setattr(timestamps, "now", lambda: later)
    retention.expire(api.store)
    assert table(api, second, "ratings") == []
    assert api.ok("GET", first)["results"][0]["batches"][1]["metrics"]["ndcg"] > 0
    api.ok("DELETE", first)
    assert api.call("GET", first).status == 404


def test_a_user_deleted_during_or_after_an_experiment_leaves_no_row(api):
    def delete_midway(share, stage):
        if stage == "trending half_life=0.01":
            api.call("DELETE", "/users/jazz-fan-0")

    planted.load(api).rate("=1+1", "jazz-1", 5)
    url, _ = run(api, QUICK, progress=delete_midway)
    assert len(api.ok("GET", path("users", "jazz-fan-1", "export"))["experiment_results"]) == 6
    api.ok("DELETE", "/users/jazz-fan-1")
    users = {row["user_id"] for row in table(api, url, "users")}
    assert len(users) == 59
    assert not users & {"jazz-fan-0", "jazz-fan-1", "=1+1"}  # the last is there, but not as a formula
