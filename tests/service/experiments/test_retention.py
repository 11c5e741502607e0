from dataclasses import replace

from service.experiments import retention
from storage.values import timestamps
from tests.support import planted
from tests.support.clients import path
from tests.support.experiments import QUICK, exported, run_experiment

# What one quick experiment stores: each of three variants tests 840 ratings, and lists 600 items in each of two folds.
TEST_RATINGS = 3 * 840
LISTED_ITEMS = 3 * 2 * 600


def test_rows_expire_by_number_and_age_and_reports_stay(api, monkeypatch):
    api.store.settings = replace(api.store.settings, keep_result_rows=TEST_RATINGS + LISTED_ITEMS + 100)
    planted.load(api)
    first = run_experiment(api, QUICK)
    second = run_experiment(api, QUICK)
    assert exported(api, first, "ratings") == []
    assert len(exported(api, second, "ratings")) == TEST_RATINGS

    later = timestamps.now() + 31 * timestamps.DAY
    monkeypatch.setattr(timestamps, "now", lambda: later)
    retention.expire(api.store)
    assert exported(api, second, "ratings") == []

    popular = api.ok("GET", first)["results"][0]
    assert popular["batches"][1]["metrics"]["ndcg"] > 0
    api.ok("DELETE", first)
    assert api.call("GET", first).status == 404


def test_a_user_deleted_during_or_after_an_experiment_leaves_no_row(api):
    def delete_midway(share, stage):
        if stage == "trending half_life=0.01":
            api.call("DELETE", "/users/jazz-fan-0")

    planted.load(api)
    api.rate("=1+1", "jazz-1", 5)
    url = run_experiment(api, QUICK, progress=delete_midway)
    assert len(api.ok("GET", path("users", "jazz-fan-1", "export"))["experiment_results"]) == 6

    api.ok("DELETE", "/users/jazz-fan-1")
    user_ids = {row["user_id"] for row in exported(api, url, "users")}
    assert len(user_ids) == 59
    assert "jazz-fan-0" not in user_ids
    assert "jazz-fan-1" not in user_ids
    assert "=1+1" not in user_ids  # this user is there, but not as a formula that a spreadsheet would run
