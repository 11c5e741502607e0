"""The job worker: claims jobs, watches over them, and does the store's upkeep.

It runs one job of each kind at a time, so that a long experiment holds up no training.
"""

import contextlib
import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from cascade_errors import CascadeError
from service.experiments import retention, schedules
from service.jobs import job_process
from service.monitoring import ab_reports, days
from service.placements import counter
from service.store import Store
from service.training import retrain_policy, versions
from storage.operations import jobs
from storage.values import timestamps

log = logging.getLogger(__name__)

_TICK = 0.25  # seconds


class _Chore:
    """Upkeep to do every so many seconds. A slow one runs up to ten times less often, to keep to 2% of the time."""

    def __init__(self, seconds: float, work: Callable[[], object]) -> None:
        self._seconds = seconds
        self._work = work
        self._due = 0.0

    def run_if_due(self) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        self._due = started + self._seconds  # so that a chore which fails does not hold up the rest
        self._work()
        took = time.monotonic() - started
        pause = min(50 * took, 10 * self._seconds)
        self._due = started + max(self._seconds, pause)


class _RunningJob(NamedTuple):
    claim: jobs.Claim
    process: multiprocessing.process.BaseProcess


class Worker:
    """The loop of `cascade worker`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._running: dict[str, _RunningJob] = {}  # by kind
        self._chores = (
            _Chore(min(2, store.settings.job_timeout_seconds / 20), self._beat),
            _Chore(1, self._consider_retrain),
            _Chore(1, lambda: schedules.start_due(store)),
            _Chore(10, self._score_served_lists),
            _Chore(60, lambda: days.expire(store)),
            _Chore(60, lambda: retention.expire(store)),
            _Chore(600, self._expire),
        )

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Work until `should_stop` says so. Running jobs then go back to the queue."""
        log.info("worker %s started", self._name)
        while not should_stop():
            try:
                self._tick()
            except Exception as error:
                log.warning("%s", error, exc_info=not isinstance(error, CascadeError | OSError))
                time.sleep(1)
            time.sleep(_TICK)
        for kind in list(self._running):
            with contextlib.suppress(CascadeError):
                self._release(kind, interrupted=True)

    def _tick(self) -> None:
        for chore in self._chores:
            chore.run_if_due()
        for kind in job_process.KINDS:
            if kind in self._running and not self._running[kind].process.is_alive():
                self._release(kind)
            if kind not in self._running:
                self._start_next(kind)

    def _start_next(self, kind: str) -> None:
        claim = self._claim(kind)
        if claim is None:
            return
        log.info("job %d started: %s %s", claim.job_id, claim.kind, claim.request)
        spawner = multiprocessing.get_context("spawn")
        process = spawner.Process(target=job_process.run, args=(self._store.settings, claim))
        process.start()
        self._running[kind] = _RunningJob(claim, process)

    def _claim(self, kind: str) -> jobs.Claim | None:
        """Take the next job of this kind. It looks before it writes, as an idle worker asks four times a second."""
        silent_since = timestamps.now() - int(self._store.settings.job_timeout_seconds * timestamps.SECOND)
        with self._store.connect() as connection:
            if not jobs.any_due(connection, kind, silent_since):
                return None
        with self._store.write() as connection:
            return jobs.claim(connection, kind, silent_since)

    def _release(self, kind: str, interrupted: bool = False) -> None:
        """End the job's process. If the job did not finish, any worker may take it up again at once."""
        claim, process = self._running.pop(kind)
        process.kill()
        with contextlib.suppress(ProcessLookupError):
            if process.pid:
                os.killpg(process.pid, signal.SIGKILL)
        process.join()
        # A shutdown is not the job's fault, so it does not count as an attempt.
        attempts = claim.attempt - 1 if interrupted else claim.attempt
        with self._store.write() as connection:
            jobs.update(connection, claim, heartbeat_at=0, attempts=attempts)

    def _beat(self) -> None:
        """Show that this worker and its jobs are alive, and end the jobs that were cancelled or given to another."""
        with self._store.write() as connection:
            jobs.beat(connection, self._name)
            claims = [job.claim for job in self._running.values()]
            lost = [claim for claim in claims if not _renew(connection, claim)]
        for claim in lost:
            self._release(claim.kind)

    def _consider_retrain(self) -> None:
        if "train" not in self._running:
            retrain_policy.retrain_if_due(self._store)

    def _score_served_lists(self) -> None:
        days.update(self._store)
        ab_reports.update(self._store)

    def _expire(self) -> None:
        versions.expire(self._store)
        counter.expire(self._store)
        oldest_kept = timestamps.now() - int(self._store.settings.keep_days * timestamps.DAY)
        with self._store.write() as connection:
            jobs.expire(connection, oldest_kept)


def _renew(connection: Any, claim: jobs.Claim) -> bool:
    """Keep the job's heartbeat, and return whether its process may go on. One that has succeeded still tidies up."""
    return jobs.update(connection, claim, heartbeat_at=timestamps.now()) or jobs.has_succeeded(connection, claim)
