"""Close PostgreSQL connections that have been idle for a while, and cut those whose answer is overdue.

SQLAlchemy's pool keeps an idle connection for good, and psycopg2 waits for good on a server that has frozen.
"""

import os
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import psycopg2
import sqlalchemy as sa

IDLE_SECONDS = 5.0
ANSWER_SECONDS = 5.0
_TICK_SECONDS = 0.25


class Watchdog:
    """Watches one pool's connections from a thread, which runs only while there is something to watch."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle_since: dict[Any, float] = {}  # by the driver's connection
        self._asked_at: dict[Any, float] = {}
        self._thread: threading.Thread | None = None

    def watch(self, engine: sa.Engine) -> None:
        """Follow which of the engine's connections are idle."""
        sa.event.listen(engine, "checkout", self._on_checkout)
        sa.event.listen(engine, "checkin", self._on_checkin)

    def expect_answer(self, connection: Any) -> None:
        """Make the connection's statement fail unless `answered` is called within `ANSWER_SECONDS`."""
        with self._lock:
            self._asked_at[connection] = time.monotonic()
            self._start()

    def answered(self, connection: Any) -> None:
        with self._lock:
            self._asked_at.pop(connection, None)

    def close_idle(self) -> None:
        """Close all idle connections now. The pool opens new ones in their place when it needs them."""
        with self._lock:
            self._close_idle_since(time.monotonic())

    def wait_until_stopped(self) -> None:
        """Wait for the thread to end, which it does within a tick once no connection is open."""
        thread = self._thread
        if thread:
            thread.join(4 * _TICK_SECONDS)

    def _on_checkout(self, connection: Any, record: object, proxy: object) -> None:
        with self._lock:
            self._idle_since.pop(connection, None)
        if connection.closed:
            raise sa.exc.DisconnectionError  # the pool then connects again

    def _on_checkin(self, connection: Any, record: object) -> None:
        if connection is not None:
            with self._lock:
                self._idle_since[connection] = time.monotonic()
                self._start()

    def _start(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._run, name="database watchdog", daemon=True)
            self._thread.start()

    def _run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                now = time.monotonic()
                self._close_idle_since(now - IDLE_SECONDS)
                for connection in _take_until(self._asked_at, now - ANSWER_SECONDS):
                    _cut(connection)
                if not (self._idle_since or self._asked_at):
                    self._thread = None
                    return

    def _close_idle_since(self, moment: float) -> None:
        for connection in _take_until(self._idle_since, moment):
            connection.close()


def _take_until(times: dict[Any, float], moment: float) -> list[Any]:
    """Remove and return the connections whose time is no later than `moment`."""
    taken = [connection for connection, since in times.items() if since <= moment]
    for connection in taken:
        del times[connection]
    return taken


def _cut(connection: Any) -> None:
    """End the connection under the thread that waits on it. The driver's `close` would wait for that thread."""
    with suppress(OSError, psycopg2.Error), socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
        duplicate.shutdown(socket.SHUT_RDWR)
