import json

import numpy as np
import pytest

from models import registry
from models.core.method import Method
from tests.support import planted
from tests.support.experiments import QUICK, exported, run_experiment

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
N_USERS = 60


def mean_error(rows):
    return np.mean([abs(float(row["rating"]) - float(row["predicted_rating"])) for row in rows])


def sorted_ratings(rows):
    return sorted((row["user_id"], row["item_id"], float(row["rating"])) for row in rows)


def test_the_results_for_the_data_set_its_batches_and_their_users_agree(api):
    planted.load(api)
    url = run_experiment(api, {"methods": ["popular", "cascade"], "split": "kfold", "folds": 2})
    experiment = api.ok("GET", url)
    popular, default = experiment["results"]
    assert experiment["status"] == "succeeded"
    assert experiment["winner"] == 2
    assert popular["metrics"]["rmse"] is None
    _, high = popular["versus_best"]["ndcg"]["interval"]
    assert high < 0
    low, high = default["intervals"]["ndcg"]
    assert low < default["metrics"]["ndcg"] < high
    assert popular["wins"]["ndcg"] < default["wins"]["ndcg"]
    assert popular["wins"]["ndcg"] + default["wins"]["ndcg"] <= N_USERS

    rows = [row for row in exported(api, url, "ratings") if row["method"] == "cascade"]
    assert sorted_ratings(rows) == sorted_ratings(planted.ratings())
    assert default["metrics"]["mae"] == pytest.approx(mean_error(rows), abs=1e-4)
    second_batch = default["batches"][1]["metrics"]
    second_rows = [row for row in rows if row["batch"] == "2"]
    assert second_batch["mae"] == pytest.approx(mean_error(second_rows), abs=1e-4)

    users = api.ok("GET", f"{url}/users?variant=2&batch=2")["items"]
    for user in users:
        liked = {row["item_id"] for row in user["ratings"] if row["liked"]}
        hits = liked & set(user["recommended"])
        assert user["metrics"]["precision"] == len(hits) / 10
    ndcg = np.mean([user["metrics"]["ndcg"] for user in users])
    assert second_batch["ndcg"] == pytest.approx(ndcg, abs=1e-4)

    n_lists = 2 * 2 * N_USERS  # for two variants and two batches
    assert len(exported(api, url, "users")) == n_lists
    assert len(exported(api, url, "lists")) == n_lists * 10


def test_the_command_prints_what_the_api_returns_and_activates_the_winner(api, cascade, tmp_path):
    planted.load(api)
    options = ["--method", "popular", "--method", "trending", "--param", "half_life=0.01,1", "--folds", 2]
    output = cascade("evaluate", *options, "--json", "--activate", "--export", tmp_path / "rows").stdout
    printed = json.loads(output)
    results = printed["results"]
    assert printed == api.ok("GET", f"/admin/experiments/{printed['experiment_id']}")
    assert [result["params"] for result in results] == [{}, {"half_life": 0.01}, {"half_life": 1}]

    winner = results[printed["winner"] - 1]
    newest = api.ok("GET", "/admin/models")["items"][0]
    assert newest["active"] is True
    assert newest["method"] == winner["method"]
    assert newest["params"] == winner["params"]

    lines = (tmp_path / "rows" / "ratings.csv").read_text().splitlines()
    assert len(lines) == 1 + 3 * len(planted.ratings())

    through_api = api.ok("GET", run_experiment(api, QUICK))["results"]
    assert [result["metrics"] for result in through_api] == [result["metrics"] for result in results]
    assert "Best by nDCG" in cascade("evaluate", *options).stdout


@pytest.fixture
def broken_method(monkeypatch):
    monkeypatch.setitem(registry.METHODS, "broken", Method("broken", "", lambda data, params, run: 1 / 0))


@on_sqlite
def test_an_experiment_without_ratings_says_so(api):
    url = run_experiment(api, QUICK)
    assert "no ratings" in api.ok("GET", url)["error"]


@on_sqlite
def test_one_methods_failure_keeps_the_others_results(api, broken_method):
    planted.load(api)
    url = run_experiment(api, {"methods": ["broken", "popular"]})
    experiment = api.ok("GET", url)
    assert experiment["status"] == "succeeded"
    assert experiment["winner"] == 2
    assert "ZeroDivisionError" in experiment["results"][0]["error"]

    refusal = api.call("POST", f"{url}/promote", {"variant": 1})
    assert refusal.fault == (422, "variant")
    assert "broken failed" in refusal.body["error"]["message"]
    job_id = api.ok("POST", f"{url}/promote")["job_id"]
    assert api.ok("GET", f"/admin/jobs/{job_id}")["request"]["method"] == "popular"


@on_sqlite
def test_an_experiment_fails_if_every_method_does(api, broken_method):
    planted.load(api)
    url = run_experiment(api, {"methods": ["broken"]})
    assert api.ok("GET", url)["status"] == "failed"
    assert api.call("POST", f"{url}/promote").fault == (422, "variant")


@on_sqlite
def test_a_cancelled_experiment_keeps_what_had_finished(api):
    def cancel_midway(share, stage):
        if stage.startswith("trending"):
            api.ok("POST", "/admin/jobs/1/cancel")

    planted.load(api)
    url = run_experiment(api, QUICK, progress=cancel_midway)
    experiment = api.ok("GET", url)
    assert experiment["status"] == "cancelled"
    assert [bool(result["metrics"]) for result in experiment["results"]] == [True, False, False]


def trending_with(params):
    return {"methods": [{"method": "trending", "params": params}]}


@on_sqlite
def test_with_repeats_lists_offer_the_users_own_items(api, cascade):
    planted.load(api)
    rated = {(row["user_id"], row["item_id"]) for row in planted.ratings()}

    def listed_own_items(url):
        listed = {(row["user_id"], row["item_id"]) for row in exported(api, url, "lists")}
        held_out = {(row["user_id"], row["item_id"]) for row in exported(api, url, "ratings")}
        return listed & (rated - held_out)

    body = {"methods": ["popular"], "split": "next-item"}
    plain = run_experiment(api, body)
    with_repeats = run_experiment(api, body | {"repeats": True})
    assert api.ok("GET", plain)["repeats"] is False
    assert api.ok("GET", with_repeats)["repeats"] is True
    assert not listed_own_items(plain)
    assert listed_own_items(with_repeats)

    assert "with repeats" in cascade("evaluate", "--method", "popular", "--split", "newcomers", "--repeats").stdout
    assert listed_own_items("/admin/experiments/3")
    assert "needs a user who has" in cascade("evaluate", "--split", "next-basket", code=1).stderr


@on_sqlite
def test_bad_designs_are_refused_at_once(api, cascade):
    huge_grid = {name: list(range(999)) for name in "abcdef"}
    cases = [
        ({"methods": ["magic"]}, "method"),
        (trending_with({"half_life": []}), "params.half_life"),
        (trending_with({"half_life": [1, -1]}), "params.half_life"),
        (trending_with(huge_grid), "methods"),
        ({"split": "sideways"}, "split"),
        ({"split": "kfold", "folds": 1}, "folds"),
        ({"repeats": "often"}, "repeats"),
        ({"name": "a\0b"}, "name"),
    ]
    for body, field in cases:
        assert api.call("POST", "/admin/experiments", body).fault == (422, field)
    assert "half_life" in cascade("evaluate", "--method", "trending", "--param", "speed=1", code=1).stderr
    assert "prequential" in cascade("evaluate", "--split", "sideways", code=1).stderr
    assert api.ok("GET", "/admin/experiments")["total"] == 0
