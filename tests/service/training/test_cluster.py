import csv
import json
import threading

import psutil
import pytest
from distributed import Client, LocalCluster

from tests.support import planted
from tests.support.machine import eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def outcomes(cascade):
    version = json.loads(cascade("train", "--json").stdout)
    experiment = cascade("evaluate", "--method", "item-knn", "--split", "kfold", "--folds", 3, "--json")
    metrics = json.loads(experiment.stdout)["results"][0]["metrics"]
    rows = list(csv.DictReader(cascade("recommend", "--all").stdout.splitlines()))
    scores, ratings = ([float(row.pop(name)) for row in rows] for name in ("score", "predicted_rating"))
    return (version["checksum"], metrics["ndcg"], metrics["rmse"], rows), scores, ratings


def test_a_cluster_that_loses_a_worker_gives_the_results_of_one_machine(api, cascade, variables):
    planted.load(api)
    exact, scores, ratings = outcomes(cascade)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        scheduler, started = cluster.scheduler, set(client.nthreads())

        def kill_a_busy_worker():
            def busy():
                return [worker for worker in list(scheduler.workers.values()) if worker.processing]

            psutil.Process(eventually(busy)[0].pid).kill()

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        variables["CASCADE_SCHEDULER"] = cluster.scheduler_address
        # A kernel may round its last digit otherwise where it was just compiled than where it came from the cache.
        assert outcomes(cascade) == (exact, pytest.approx(scores, abs=2e-5), pytest.approx(ratings, abs=1.1e-3))
        killer.join()
        assert len(started - set(client.nthreads())) == 1
        assert {"fit_block", "block", "run_trial", "lists"} <= {name.strip("_") for name in scheduler.task_prefixes}
