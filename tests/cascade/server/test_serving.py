import json
import os
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import planted
from tests.support.clients import COMMAND
from tests.support.machine import eventually, free_port, require

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def versions_in_use(server):
    """Return the versions that answer, from enough requests to reach both workers."""
    return {server.answer("ann")["model_version"] for _ in range(30)}


def read_metrics(server):
    """Return the Prometheus samples by their names with labels."""
    samples = {}
    for line in server.ok("GET", "/metrics").splitlines():
        if not line.startswith("#"):
            name, value = line.rsplit(" ", 1)
            samples[name] = float(value)
    return samples


def test_a_service_trains_itself_and_swaps_models_under_load(serve):
    server = planted.load(serve())
    stop = threading.Event()

    def traffic(user):
        """Rate and withdraw, check that each shows at once, and return the versions that answered."""
        versions = set()
        count = 0
        while not stop.wait(0.02):
            item = f"jazz-{count % 20}"
            server.rate(user, item, 5)
            answer = server.answer(user, n=60)
            assert item not in [row["item_id"] for row in answer["items"]]
            server.ok("DELETE", f"/users/{user}/ratings/{item}")
            assert item in server.top(user, n=60)
            versions.add(answer["model_version"])
            count += 1
        return versions

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(traffic, f"busy-{number}") for number in range(2)]
        try:
            eventually(lambda: server.answer("ann")["model_version"])
            queued = server.ok("POST", "/admin/retrain", {"method": "trending"})
            job = server.finished_job(queued["job_id"])
            assert job["status"] == "succeeded"
            assert job["progress"] == 1
            eventually(lambda: versions_in_use(server) == {job["result"]["version"]})
        finally:
            stop.set()
    assert all(len(client.result()) >= 2 for client in clients)

    for _ in range(40):
        server.ok("GET", "/items/jazz-1")
    metrics = read_metrics(server)
    assert metrics['cascade_request_seconds_count{route="items.get",status="200"}'] == 40
    assert metrics["cascade_last_job_succeeded"] == 1
    assert 0 < metrics["cascade_fallback_share"] < 1
    assert {"cascade_model_age_seconds", "cascade_worker_heartbeat_age_seconds"} <= metrics.keys()

    server.process.terminate()
    assert server.process.wait(60) == 0
    assert {json.loads(line)["level"] for line in server.log.read_text().splitlines()} == {"info"}


@on_sqlite
def test_the_first_key_is_printed_once(serve):
    first = serve("--no-worker", CASCADE_ADMIN_KEY="")
    (key,) = re.findall(r"cascade_[0-9a-f]+", first.log.read_text())
    second = serve("--no-worker", CASCADE_ADMIN_KEY="")
    assert "Admin key" not in second.log.read_text()
    assert second.call("PUT", "/items/a%2Fb", {}, key=key).body["item_id"] == "a/b"


@on_sqlite
def test_a_fresh_process_loads_a_version_that_another_trained(trained, variables):
    def run(*arguments):
        printed = subprocess.check_output([*COMMAND, *arguments, "--json"], env=os.environ | variables)
        return json.loads(printed)

    assert run("activate", "1")["active"]
    assert run("recommend", "jazz-fan-0") == trained.answer("jazz-fan-0")


@on_sqlite
def test_lists_and_metrics_outlive_a_cleaner_of_the_temporary_folder(serve, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    server = serve("--no-worker", TMPDIR=str(temporary))

    def assert_counts_from_zero():
        for _ in range(20):
            server.answer("ann")
        assert read_metrics(server)['cascade_lists_total{kind="fallback"}'] == 20

    (folder,) = temporary.iterdir()
    shutil.rmtree(folder)
    assert_counts_from_zero()
    for file in folder.iterdir():
        file.unlink()
    assert_counts_from_zero()
    shutil.rmtree(temporary)
    assert read_metrics(server)["cascade_fallback_share"] == 0
    shutil.rmtree(temporary)
    server.process.terminate()
    assert server.process.wait(60) == 0


@on_sqlite
def test_the_default_number_of_workers_follows_the_cores_that_the_server_may_use(variables):
    taskset = require(shutil.which("taskset"), "taskset")
    core = min(os.sched_getaffinity(0))
    port = free_port()
    command = [taskset, "--cpu-list", str(core), *COMMAND, "serve", "--no-worker", "--port", str(port)]
    with subprocess.Popen(command, env=os.environ | variables, stderr=subprocess.PIPE, text=True) as server:
        next(line for line in server.stderr if "Booting worker" in line)
        server.terminate()  # gunicorn starts all its workers before it heeds a signal
        assert "Booting worker" not in server.stderr.read()
