"""A clock for the service in this process."""

from storage.values import timestamps


class Clock:
    """Runs like the real one, but can be put forward. It starts at noon, so that no test straddles two days."""

    def __init__(self):
        self._real_now = timestamps.now
        time_of_day = self._real_now() % timestamps.DAY
        self._offset = timestamps.DAY // 2 - time_of_day

    def now(self):
        return self._real_now() + self._offset

    def advance(self, days=0, seconds=0):
        self._offset += int(days * timestamps.DAY + seconds * timestamps.SECOND)
