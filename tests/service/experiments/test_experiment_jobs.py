import pytest

from tests.support import planted
from tests.support.machine import eventually


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_training_passes_a_long_experiment_and_a_cancellation_makes_way_for_the_next(api, serve):
    planted.load(api)
    server = serve("--workers", "1", CASCADE_AUTO_RETRAIN="false")

    def long_experiment():
        return server.call("GET", "/admin/experiments/1").body

    def next_experiment():
        return server.call("GET", "/admin/experiments/2").body

    grid = {"method": "trending", "params": {"half_life": [step / 100 for step in range(1, 101)]}}
    queued = server.ok("POST", "/admin/experiments", {"methods": [grid], "split": "holdout", "folds": 100})
    server.ok("POST", "/admin/schedules", {"methods": ["popular"], "every_hours": 1})
    eventually(lambda: long_experiment()["progress"] > 0)

    training_id = server.ok("POST", "/admin/retrain", {"method": "popular"})["job_id"]
    assert server.finished_job(training_id)["status"] == "succeeded"
    assert long_experiment()["status"] == "running"
    assert next_experiment()["status"] == "queued"

    server.ok("POST", f"/admin/jobs/{queued['job_id']}/cancel")
    eventually(lambda: next_experiment()["status"] == "succeeded")
    assert long_experiment()["status"] == "cancelled"
