"""Run an experiment in this process. It is a job like any other: it shows its progress, and can be cancelled."""

import contextlib
import threading
from collections.abc import Mapping
from typing import Any

from cascade_errors import UnavailableError
from service.experiments import reports, requests
from service.jobs import job_process
from service.jobs.progress import Progress
from service.store import Store
from storage.operations import jobs
from storage.values import timestamps


def run(store: Store, planned: Mapping[str, Any], progress: Progress = lambda share, stage: None) -> dict[str, Any]:
    """Run a planned experiment to its end, and return its report, whether it succeeded, failed or was cancelled."""
    with store.write() as connection:  # in one transaction, so that no worker takes it
        queued = requests.enqueue(connection, planned)
        claim = jobs.take(connection, queued["job_id"])
    ended = threading.Event()
    heartbeat = threading.Thread(target=_send_heartbeats, args=(store, claim, ended), daemon=True)
    heartbeat.start()
    try:
        job_process.carry_out(store, claim, progress)
    except KeyboardInterrupt:
        requests.cancel(store, queued["experiment_id"])
        raise
    finally:
        ended.set()
        heartbeat.join()
    return reports.get(store, queued["experiment_id"])


def _send_heartbeats(store: Store, claim: jobs.Claim, ended: threading.Event) -> None:
    """Show that the job is alive until it has ended, so that no worker takes it over."""
    pause_seconds = store.settings.job_timeout_seconds / 20
    while not ended.wait(pause_seconds):
        with contextlib.suppress(UnavailableError), store.write() as connection:
            jobs.update(connection, claim, heartbeat_at=timestamps.now())
