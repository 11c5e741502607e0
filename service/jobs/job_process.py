"""One job, in a process of its own: it can be killed, and its memory goes back to the system when it ends."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable

from cascade_errors import CascadeError, UnavailableError
from service.experiments import running
from service.jobs import claims
from service.jobs.progress import Progress, no_progress
from service.monitoring import logs
from service.settings import Settings
from service.store import Store
from service.training import trainer
from storage.operations import jobs
from storage.values import timestamps

log = logging.getLogger(__name__)


def _train(store: Store, claim: jobs.Claim, progress: Progress) -> None:
    trainer.train(store, claim.request, progress, claim)


# Each kind of job, and the function that carries it out. That function ends its last write with `claims.succeed`.
KINDS: dict[str, Callable[[Store, jobs.Claim, Progress], None]] = {
    "train": _train,
    "experiment": running.run,
}


def run(settings: Settings, claim: jobs.Claim) -> None:
    """The main function of a job's process."""
    os.setsid()  # so that the job and any processes that it starts can be ended together
    threading.Thread(target=_end_with_worker, daemon=True).start()
    logs.start(settings.log_level)
    store = Store(settings)
    carry_out(store, claim)
    with contextlib.suppress(CascadeError), store.connect() as connection:
        job = jobs.get(connection, claim.job_id)
        log.info("job %d %s: %s", job.job_id, job.status, job.error or job.result)


def carry_out(store: Store, claim: jobs.Claim, progress: Progress = no_progress) -> None:
    """Do the job, and record its outcome unless the claim has ended meanwhile."""
    work = KINDS[claim.kind]
    try:
        work(store, claim, _reporter(store, claim, progress))
    except claims.ClaimEndedError:
        return
    except (CascadeError, OSError) as error:
        _fail(store, claim, str(error))
    except Exception as error:
        log.exception("job %d failed", claim.job_id)
        _fail(store, claim, f"{type(error).__name__}: {error}")


def _fail(store: Store, claim: jobs.Claim, error: str) -> None:
    """Record the failure. If that cannot be done, the job counts as abandoned and runs again."""
    with contextlib.suppress(UnavailableError), store.write() as connection:
        jobs.update(connection, claim, status="failed", error=error, stage=None, finished_at=timestamps.now())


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
            claims.confirm(connection, claim, progress=float(share), stage=stage)
        last_stage = stage
        last_written = time.monotonic()

    return report


def _end_with_worker() -> None:
    """Wait until the worker is gone, however it ended, and then kill this process and its children."""
    worker = multiprocessing.parent_process()
    if worker:
        worker.join()
        os.killpg(0, signal.SIGKILL)
