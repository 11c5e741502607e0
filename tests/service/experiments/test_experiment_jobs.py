import pytest

from tests.support import planted
from tests.support.machine import eventually


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_training_passes_a_long_experiment_and_a_cancellation_makes_way_for_the_next(api, serve):
    def experiment(number):
        return server.call("GET", f"/admin/experiments/{number}").body

    planted.load(api)
    server = serve("--workers", "1", CASCADE_AUTO_RETRAIN="false")
    grid = {"method": "trending", "params": {"half_life": [step / 100 for step in range(1, 101)]}}
    long = server.ok("POST", "/admin/experiments", {"methods": [grid], "split": "holdout", "folds": 100})
    server.ok("POST", "/admin/schedules", {"methods": ["popular"], "every_hours": 1})
    eventually(lambda: experiment(1)["progress"] > 0)
    training = server.finished_job(server.ok("POST", "/admin/retrain", {"method": "popular"})["job_id"])
    assert (training["status"], experiment(1)["status"], experiment(2)["status"]) == ("succeeded", "running", "queued")
    server.ok("POST", f"/admin/jobs/{long['job_id']}/cancel")
    eventually(lambda: experiment(2)["status"] == "succeeded")
    assert experiment(1)["status"] == "cancelled"
