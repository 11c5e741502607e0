"""One job, in a process of its own: it can be killed, and its memory goes back to the system when it ends."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from cascade_errors import CascadeError, UnavailableError
from service.experiments import running
from service.jobs.progress import Progress, no_progress
from service.monitoring import logs
from service.settings import Settings
from service.store import Store
from service.training import trainer
from storage.operations import jobs
from storage.values import timestamps

log = logging.getLogger(__name__)


def _train(store: Store, request: Mapping[str, Any], progress: Progress) -> dict[str, Any]:
    version = trainer.train(store, request, progress)
    return {name: version[name] for name in ("version", "active", "note")}


# Each kind of job, and the function that carries out its request.
KINDS: dict[str, Callable[[Store, Mapping[str, Any], Progress], dict[str, Any]]] = {
    "train": _train,
    "experiment": running.run,
}


class _ClaimEndedError(Exception):
    """The job was cancelled, or given to another worker."""


def run(settings: Settings, claim: jobs.Claim) -> None:
    """The main function of a job's process."""
    os.setsid()  # so that the job and any processes that it starts can be ended together
    threading.Thread(target=_end_with_worker, daemon=True).start()
    logs.start(settings.log_level)
    outcome = carry_out(Store(settings), claim)
    if outcome:
        log.info("job %d %s: %s", claim.job_id, outcome["status"], outcome.get("error") or outcome["result"])


def carry_out(store: Store, claim: jobs.Claim, progress: Progress = no_progress) -> dict[str, Any] | None:
    """Do the job, and record and return its outcome. Returns None if the claim ended meanwhile."""
    work = KINDS[claim.kind]
    try:
        result = work(store, claim.request, _reporter(store, claim, progress))
        outcome = {"status": "succeeded", "progress": 1, "result": result}
    except _ClaimEndedError:
        return None
    except (CascadeError, OSError) as error:
        outcome = {"status": "failed", "error": str(error)}
    except Exception as error:
        log.exception("job %d failed", claim.job_id)
        outcome = {"status": "failed", "error": f"{type(error).__name__}: {error}"}
    # If the outcome cannot be recorded, the job counts as abandoned and runs again.
    with contextlib.suppress(UnavailableError), store.write() as connection:
        jobs.update(connection, claim, stage=None, finished_at=timestamps.now(), **outcome)
    return outcome


def _reporter(store: Store, claim: jobs.Claim, progress: Progress) -> Progress:
    """Return a callback that also writes the progress to the job's row: at each new stage, and once a second."""
    last_stage = ""
    last_written = 0.0

    def report(share: float, stage: str) -> None:
        nonlocal last_stage, last_written
        progress(share, stage)
        if stage == last_stage and time.monotonic() - last_written < 1:
            return
        with contextlib.suppress(UnavailableError), store.write() as connection:
            if not jobs.update(connection, claim, progress=float(share), stage=stage):
                raise _ClaimEndedError
        last_stage = stage
        last_written = time.monotonic()

    return report


def _end_with_worker() -> None:
    """Wait until the worker is gone, however it ended, and then kill this process and its children."""
    worker = multiprocessing.parent_process()
    if worker:
        worker.join()
        os.killpg(0, signal.SIGKILL)
