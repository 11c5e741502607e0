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
    """Train, evaluate and recommend. Return the results."""
    version = json.loads(cascade("train", "--json").stdout)
    experiment = cascade("evaluate", "--method", "item-knn", "--split", "kfold", "--folds", 3, "--json")
    metrics = json.loads(experiment.stdout)["results"][0]["metrics"]
    rows = list(csv.DictReader(cascade("recommend", "--all").stdout.splitlines()))
    return {"checksum": version["checksum"], "ndcg": metrics["ndcg"], "rmse": metrics["rmse"], "rows": rows}


def kill_a_busy_worker(scheduler):
    def busy_workers():
        return [worker for worker in list(scheduler.workers.values()) if worker.processing]

    worker = eventually(busy_workers)[0]
    psutil.Process(worker.pid).kill()


def test_a_cluster_that_loses_a_worker_gives_the_results_of_one_machine(api, cascade, variables):
    planted.load(api)
    on_one_machine = outcomes(cascade)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        first_workers = set(client.nthreads())
        killer = threading.Thread(target=kill_a_busy_worker, args=[cluster.scheduler])
        killer.start()
        variables["CASCADE_SCHEDULER"] = cluster.scheduler_address
        assert outcomes(cascade) == on_one_machine
        killer.join()
        lost_workers = first_workers - set(client.nthreads())
        assert len(lost_workers) == 1
        ran_on_cluster = {name.strip("_") for name in cluster.scheduler.task_prefixes}
        assert {"fit_users", "sequence_block", "product_block", "run_trial", "recommend_block"} <= ran_on_cluster
