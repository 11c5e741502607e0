"""gunicorn's threaded worker, with three changes that make it faster under load.

The figures are for cached lists on SQLite, with two workers and eight busy connections (`benchmarks/throughput.py`).
"""

import contextlib
import select
import threading
from typing import Any

from gunicorn.arbiter import Arbiter
from gunicorn.workers.gthread import ThreadWorker

from cascade.server import request_line
from cascade.server.balancing import Balancer

THREADS = 128  # they start on demand; there are many so that slow clients and waiting writes leave some for reads
_LINGER_MS = 20  # how long a thread waits for its connection's next request
_LONGEST_TURN_SECONDS = 0.02  # how long a read waits for the one before it, before it goes ahead anyway


class WebWorker(ThreadWorker):
    """A worker that shares the connections evenly with the others, and whose threads stay with a busy connection."""

    balancer: Balancer

    @staticmethod
    def pre_fork(arbiter: Arbiter, worker: "WebWorker") -> None:
        """gunicorn's hook, which runs in the master before it forks the worker."""
        worker.balancer = Balancer([other.balancer for other in arbiter.WORKERS.values()])

    @staticmethod
    def child_exit(arbiter: Arbiter, worker: "WebWorker") -> None:
        """gunicorn's hook, which runs in the master when the worker has exited."""
        worker.balancer.release()

    def notify(self) -> None:
        """Send the heartbeat and the number of connections. gunicorn calls this at each turn of its main loop."""
        super().notify()
        self.balancer.publish(self.nr_conns)

    def handle_request(self, req: Any, conn: Any) -> Any:
        if self.balancer.should_close_one(self.nr_conns):
            req.force_close()
        return super().handle_request(req, conn)

    def handle_error(self, req: Any, client: Any, addr: Any, exc: BaseException) -> None:
        if not request_line.is_too_long(exc):
            super().handle_error(req, client, addr, exc)
            return
        with contextlib.suppress(OSError):  # the client may be gone
            request_line.refuse(client)

    def handle(self, conn: Any) -> Any:
        """Answer a connection's requests for as long as they follow each other closely."""
        # gunicorn passes the connection through its main thread after each request, which costs a third of the rate.
        poller = select.poll()
        poller.register(conn.sock, select.POLLIN)
        while True:
            outcome = super().handle(conn)
            kept_open = outcome is True  # it may also be a marker for a client that has sent nothing yet
            threads_to_spare = self.nr_conns < THREADS / 2
            if not (kept_open and self.alive and threads_to_spare):
                return outcome
            if not poller.poll(_LINGER_MS):
                return outcome


class QueueingWebWorker(WebWorker):
    """A worker that also answers GET requests one at a time, in the order of their arrival.

    It is for SQLite. A read from PostgreSQL may wait for the network, and the whole queue would wait with it.
    """

    def init_process(self) -> None:
        self._last_in_line = threading.Lock()
        super().init_process()

    def handle_request(self, req: Any, conn: Any) -> Any:
        if req.method != "GET":
            return super().handle_request(req, conn)
        # Threads that run at once keep handing the interpreter to each other, and some starve. Without this queue the
        # rate is a sixth lower, and the 99th percentile is twice as high.
        own_turn = threading.Lock()
        with own_turn:
            # One statement, so that no other thread joins the line between the read and the write.
            previous_turn, self._last_in_line = self._last_in_line, own_turn
            previous_turn.acquire(timeout=_LONGEST_TURN_SECONDS)
            return super().handle_request(req, conn)
