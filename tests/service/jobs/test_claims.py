"""A job's record and its work agree, whenever its claim ends."""

import pytest

from service.experiments.result_writer import ResultWriter
from service.jobs import job_process
from service.training import versions
from storage.operations import jobs
from storage.schema import evaluation_tables
from storage.values import timestamps
from storage.versions import artifact_format
from tests.support import planted


def claim_next(store, kind="train"):
    """Claim a job as a worker does that takes every other worker for dead."""
    with store.write() as connection:
        return jobs.claim(connection, kind, silent_since=timestamps.now() + timestamps.DAY)


def before(monkeypatch, module, name, action):
    step = getattr(module, name)

    def act_first(*arguments):
        action()
        return step(*arguments)

    monkeypatch.setattr(module, name, act_first)


@pytest.mark.parametrize("status", ["cancelled", "running"], ids=["cancelled", "given to another worker"])
def test_a_job_that_loses_its_claim_while_it_saves_stores_nothing(api, store, monkeypatch, status):
    job_id = api.ok("POST", "/admin/retrain", {"method": "popular"})["job_id"]

    def end_claim():
        if status == "cancelled":
            api.ok("POST", f"/admin/jobs/{job_id}/cancel")
        else:
            claim_next(store)

    before(monkeypatch, artifact_format, "dump", end_claim)
    job_process.carry_out(store, claim_next(store))
    assert api.ok("GET", f"/admin/jobs/{job_id}")["status"] == status
    assert versions.listed(store) == []


def test_a_job_that_has_activated_its_model_is_neither_cancelled_nor_run_again(api, store, monkeypatch):
    job_id = api.ok("POST", "/admin/retrain", {"method": "popular"})["job_id"]

    def cancel_and_die():
        assert claim_next(store) is None
        api.ok("POST", f"/admin/jobs/{job_id}/cancel")
        raise SystemExit

    before(monkeypatch, versions, "expire", cancel_and_die)
    with pytest.raises(SystemExit):
        job_process.carry_out(store, claim_next(store))
    job = api.ok("GET", f"/admin/jobs/{job_id}")
    assert (job["status"], job["result"]) == ("succeeded", {"version": 1, "active": True, "note": None})


def test_an_experiment_that_was_given_to_another_worker_stores_nothing(api, store, monkeypatch):
    planted.load(api).ok("POST", "/admin/experiments", {"methods": ["popular"]})
    before(monkeypatch, ResultWriter, "save_trial", lambda: claim_next(store, "experiment"))
    job_process.carry_out(store, claim_next(store, "experiment"))
    with store.connect() as connection:
        assert connection.execute(evaluation_tables.results.select()).all() == []
