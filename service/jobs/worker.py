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

from cascade_errors import CascadeError
from service.experiments import requests, retention
from service.jobs import job_process
from service.monitoring import ab_tests, days
from service.store import Store
from service.training import retrain_policy, versions
from storage.operations import jobs
from storage.values import timestamps

log = logging.getLogger(__name__)

_TICK = 0.25  # seconds


class _Chore:
    """Something to do every so often. A slow one runs less often, up to ten times less."""

    def __init__(self, seconds: float, work: Callable[[], object]) -> None:
        self._seconds, self._work, self._due = seconds, work, 0.0

    def __call__(self) -> None:
        if (started := time.monotonic()) >= self._due:
            self._due = started + self._seconds  # so that a chore which fails does not hold up the rest
            self._work()
            self._due = started + max(self._seconds, min(50 * (time.monotonic() - started), 10 * self._seconds))


class Worker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._running: dict[str, tuple[jobs.Claim, multiprocessing.process.BaseProcess]] = {}
        self._chores = (
            _Chore(min(2, store.settings.job_timeout_seconds / 20), self._beat),
            _Chore(1, self._consider_retrain),
            _Chore(1, lambda: requests.start_due(store)),
            _Chore(10, self._score_served_lists),
            _Chore(60, lambda: days.expire(store)),
            _Chore(60, lambda: retention.expire(store)),
            _Chore(600, self._expire),
        )

    def run(self, should_stop: Callable[[], bool]) -> None:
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
            chore()
        for kind in job_process.KINDS:
            if kind in self._running and not self._running[kind][1].is_alive():
                self._release(kind)
            if kind not in self._running and (claim := self._claim(kind)):
                log.info("job %d started: %s %s", claim.job_id, claim.kind, claim.request)
                process = multiprocessing.get_context("spawn").Process(
                    target=job_process.run, args=(self._store.settings, claim)
                )
                process.start()
                self._running[kind] = claim, process

    def _claim(self, kind: str) -> jobs.Claim | None:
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
        with self._store.write() as connection:
            # A shutdown is not the job's fault, so it does not count as an attempt.
            jobs.update(connection, claim, heartbeat_at=0, attempts=claim.attempt - interrupted)

    def _beat(self) -> None:
        with self._store.write() as connection:
            jobs.beat(connection, self._name)
            claims = [claim for claim, _ in self._running.values()]
            lost = [claim for claim in claims if not jobs.update(connection, claim, heartbeat_at=timestamps.now())]
        for claim in lost:
            self._release(claim.kind)

    def _consider_retrain(self) -> None:
        if "train" not in self._running:
            retrain_policy.retrain_if_due(self._store)

    def _score_served_lists(self) -> None:
        days.update(self._store)
        ab_tests.update(self._store)

    def _expire(self) -> None:
        versions.expire(self._store)
        with self._store.write() as connection:
            jobs.expire(connection, timestamps.now() - int(self._store.settings.keep_days * timestamps.DAY))
