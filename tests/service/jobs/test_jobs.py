import contextlib
import os
import signal
import subprocess

import psutil
import pytest

from storage.operations import state
from tests.support import planted
from tests.support.clients import COMMAND
from tests.support.machine import eventually


@pytest.fixture
def start_worker(variables):
    workers = []

    def start():
        settings = {"CASCADE_AUTO_RETRAIN": "false", "CASCADE_JOB_TIMEOUT_SECONDS": "3"}
        workers.append(psutil.Popen([*COMMAND, "worker"], env=os.environ | variables | settings))
        return workers[-1]

    yield start
    for worker in workers:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.kill()
        worker.wait()


def job_process(worker, besides=()):
    def find():
        for child in worker.children():
            try:
                if child not in besides and "spawn_main" in " ".join(child.cmdline()):
                    return child
            except psutil.Error:
                continue
        return None

    return eventually(find)


def wait_for(api, job_id, status):
    return eventually(lambda: (job := api.ok("GET", f"/admin/jobs/{job_id}"))["status"] == status and job)


def test_a_job_that_keeps_dying_fails_and_the_old_model_serves(api, start_worker):
    planted.load(api).train("popular")
    job_id, worker, killed = api.ok("POST", "/admin/retrain")["job_id"], start_worker(), []
    for _ in range(3):
        killed.append(job_process(worker, killed))
        killed[-1].kill()
    assert "died 3 times" in wait_for(api, job_id, "failed")["error"]
    api.sync()
    assert api.answer("ann")["model_version"] == 1


@pytest.mark.parametrize(
    ("database_url", "how"),
    [("postgres", signal.SIGKILL), ("sqlite", signal.SIGKILL), ("sqlite", signal.SIGTERM)],
    indirect=["database_url"],
)
def test_another_worker_finishes_the_job_of_one_that_was_stopped(api, start_worker, how):
    job_id, first = planted.load(api).ok("POST", "/admin/retrain", {"method": "popular"})["job_id"], start_worker()
    job_process(first)
    first.send_signal(how)
    start_worker()
    assert wait_for(api, job_id, "succeeded")["attempts"] == (2 if how == signal.SIGKILL else 1)
    assert api.ok("GET", "/admin/models")["total"] == 1


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_cancelled_job_stops_and_a_failing_one_says_why(api, start_worker):
    job_id, worker = planted.load(api).ok("POST", "/admin/retrain")["job_id"], start_worker()
    process = job_process(worker)
    api.ok("POST", f"/admin/jobs/{job_id}/cancel")
    eventually(lambda: not process.is_running())
    job_id = api.ok("POST", "/admin/retrain", {"method": "demographic"})["job_id"]
    assert "attributes" in wait_for(api, job_id, "failed")["error"]
    assert api.ok("GET", "/admin/models")["total"] == 0


KILLED_TRAINING = """
import os, sys
from importlib import import_module
from cascade.main import cli

module, name = import_module(sys.argv[1]), sys.argv[2]
step = getattr(module, name)
setattr(module, name, lambda *args, **kwargs: (step(*args, **kwargs), os.kill(os.getpid(), 9)))
cli(["train"])
"""


def test_a_training_killed_after_any_stage_leaves_nothing_behind(api, variables):
    planted.load(api).train("popular")
    files = set(api.store.home.rglob("*"))
    for stage in [
        "service.training.snapshot take",
        "storage.versions.artifact_format dump",
        "storage.operations.state update",
    ]:
        killed = subprocess.run([COMMAND[0], "-c", KILLED_TRAINING, *stage.split()], env=os.environ | variables)
        assert killed.returncode == -signal.SIGKILL
        assert (api.ok("GET", "/admin/models")["total"], state.revisions(api.store).active_version) == (1, 1)
        assert set(api.store.home.rglob("*")) == files
    assert api.train()["active"]


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_replicas_with_their_own_homes_share_writes_and_models(serve, tmp_path):
    one, other = (
        serve(*options, CASCADE_HOME=str(tmp_path / name)) for name, options in (("a", ()), ("b", ["--no-worker"]))
    )
    planted.load(other)
    eventually(lambda: one.answer("ann")["model_version"] and other.answer("ann")["model_version"])
    for writer, reader in ((one, other), (other, one)):
        first = reader.top("jazz-fan-0")[0]
        writer.rate("jazz-fan-0", first, 5)
        assert first not in reader.top("jazz-fan-0")
    version = other.finished_job(other.ok("POST", "/admin/retrain")["job_id"])["result"]["version"]
    eventually(lambda: {replica.answer("ann")["model_version"] for replica in (one, other) * 10} == {version})
    assert one.answer("jazz-fan-0") == other.answer("jazz-fan-0")
