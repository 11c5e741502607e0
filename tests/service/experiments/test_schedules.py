from service.experiments import schedules
from storage.values import timestamps
from tests.support import planted
from tests.support.experiments import QUICK, run_queued

HOUR = 3600 * timestamps.SECOND


def test_a_schedule_runs_when_due_and_runs_do_not_pile_up(api, monkeypatch):
    start = timestamps.now()

    def at_hour(hour):
        return timestamps.to_iso(start + hour * HOUR)

    def experiments_by_hour(hour):
        monkeypatch.setattr(timestamps, "now", lambda: start + hour * HOUR)
        schedules.start_due(api.store)
        return api.ok("GET", "/admin/experiments")["total"]

    api.ok("POST", "/admin/schedules", QUICK | {"start_at": at_hour(48), "every_hours": 24})
    assert experiments_by_hour(0) == 0
    assert experiments_by_hour(49) == 1
    assert experiments_by_hour(49) == 1
    assert experiments_by_hour(80) == 1  # the second is due, but the first has not run yet

    planted.load(api)
    run_queued(api)
    assert experiments_by_hour(80) == 2
    assert api.ok("GET", "/admin/schedules")["items"][0]["next_at"] == at_hour(96)

    api.ok("DELETE", "/admin/schedules/1")
    api.ok("POST", "/admin/schedules", QUICK | {"start_at": at_hour(0)})  # runs once
    assert experiments_by_hour(81) == 3
    assert api.ok("GET", "/admin/schedules")["total"] == 0
