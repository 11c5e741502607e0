"""Run experiments through the API, without a job worker."""

import csv
import io

from service.jobs import job_process
from storage.operations import jobs

# Three variants on two folds.
QUICK = {"methods": ["popular", {"method": "trending", "params": {"half_life": [0.01, 1]}}], "folds": 2}


def run_queued(api, progress=lambda share, stage: None, kind="experiment"):
    """Run the oldest queued job of this kind now, as a job worker would."""
    with api.store.write() as connection:
        claim = jobs.claim(connection, kind, 0)
    job_process.carry_out(api.store, claim, progress)


def run_experiment(api, body, **options):
    """Ask for an experiment, run it, and return its URL."""
    queued = api.ok("POST", "/admin/experiments", body)
    run_queued(api, **options)
    return f"/admin/experiments/{queued['experiment_id']}"


def exported(api, url, table):
    """Return the rows of one of an experiment's tables."""
    text = api.ok("GET", f"{url}/export?table={table}")
    return list(csv.DictReader(io.StringIO(text)))
