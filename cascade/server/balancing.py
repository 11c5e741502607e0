"""Keep the open connections evenly spread over the web workers.

One worker often accepts a whole burst of connections, and clients keep them open. So a worker that holds more than the
least busy one closes a connection now and then, and its client opens a new one, which any worker may accept.

Without this, half of the benchmark's runs left one of two workers idle, and lost three fifths of the rate of cached
lists. gunicorn's `reuse_port` spreads connections only by chance, and left their 99th percentile a fifth higher.
"""

import mmap
import time
from collections.abc import Collection

_SLOTS = 256  # the most workers that `cascade serve` takes
_CHECK_EVERY_SECONDS = 0.02

# A slot for each worker: 1 + its number of connections, or 0 while the slot is free. The memory is mapped before the
# fork, so all workers share it.
_loads = memoryview(mmap.mmap(-1, 4 * _SLOTS)).cast("i")


class Balancer:
    """One worker's slot in the shared table of connection counts."""

    def __init__(self, others: Collection["Balancer"]) -> None:
        taken = {other._slot for other in others}
        free = set(range(_SLOTS)) - taken
        self._slot: int = min(free, default=0)  # a reload doubles the workers for a while, so some may share
        self._next_check = 0.0

    def publish(self, connections: int) -> None:
        """Tell the other workers how many connections this one holds."""
        _loads[self._slot] = 1 + connections

    def release(self) -> None:
        """Free the slot of a worker that has exited."""
        _loads[self._slot] = 0

    def should_close_one(self, connections: int) -> bool:
        """Return whether this worker holds at least two connections more than another, and should close one now."""
        now = time.monotonic()
        if connections < 2 or now < self._next_check:
            return False
        self._next_check = now + _CHECK_EVERY_SECONDS
        counts = [load - 1 for load in _loads if load]
        return connections - min(counts, default=connections) >= 2
