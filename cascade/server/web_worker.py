"""gunicorn's threaded worker, with its connections shared out evenly and its reads taken in turn."""

import mmap
import select
import threading
import time
from typing import Any

from gunicorn.arbiter import Arbiter
from gunicorn.workers.gthread import ThreadWorker

THREADS = 128  # they start on demand; there are many so that slow clients and waiting writes leave some for reads
_LINGER_MS = 20
_PATIENCE = 0.02  # seconds that a read waits for its turn, before it goes ahead anyway
_SHED_EVERY = 0.02  # seconds
_SEATS = 256

# For each worker, 1 + its number of connections; 0 in a free seat. Made before the fork, so that all of them see it.
_loads = memoryview(mmap.mmap(-1, 4 * _SEATS)).cast("i")


class WebWorker(ThreadWorker):
    takes_turns = True

    @staticmethod
    def pre_fork(arbiter: Arbiter, worker: "WebWorker") -> None:
        taken = {other.seat for other in arbiter.WORKERS.values()}
        worker.seat = min(set(range(len(taken) + 1)) - taken) % _SEATS

    @staticmethod
    def child_exit(arbiter: Arbiter, worker: "WebWorker") -> None:
        _loads[worker.seat] = 0

    def init_process(self) -> None:
        self._last_in_line, self._shed_at = threading.Lock(), 0.0
        # A request reads twenty settings, each through a slow lookup.
        self.cfg.__dict__.update({name: setting.get() for name, setting in self.cfg.settings.items()})
        super().init_process()

    def notify(self) -> None:
        super().notify()
        _loads[self.seat] = 1 + self.nr_conns

    def handle(self, conn: Any) -> Any:
        """A thread stays with a busy connection. Passing it through the poller takes as long as a cached answer."""
        poller = select.poll()
        poller.register(conn.sock, select.POLLIN)
        while True:
            kept_open = super().handle(conn)
            threads_to_spare = self.nr_conns < THREADS / 2
            if not (kept_open is True and self.alive and threads_to_spare and poller.poll(_LINGER_MS)):
                return kept_open

    def handle_request(self, req: Any, conn: Any) -> Any:
        if self._has_too_many():
            req.force_close()
        if req.method != "GET" or not self.takes_turns:
            return super().handle_request(req, conn)
        # Threads that run at once hand the interpreter to each other at every array operation, and some starve.
        with (mine := threading.Lock()):
            ahead, self._last_in_line = self._last_in_line, mine
            ahead.acquire(timeout=_PATIENCE)
            return super().handle_request(req, conn)

    def _has_too_many(self) -> bool:
        """One worker often accepts a whole burst of connections. A client whose connection ends opens another."""
        if self.nr_conns < 2 or (now := time.monotonic()) < self._shed_at:
            return False
        self._shed_at = now + _SHED_EVERY
        return bool(self.nr_conns > min(filter(None, _loads), default=self.nr_conns))

    def _keepalive_after(self, conn: Any, keepalive: bool) -> bool:
        """Looking for the unread rest of a body takes several system calls, even where there is no body."""
        has_body = getattr(conn.parser.mesg.body.reader, "length", True)
        return bool(super()._keepalive_after(conn, keepalive)) if has_body else keepalive
