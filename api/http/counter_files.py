"""The files in which the web workers of `cascade serve` keep their Prometheus counters.

They are in the system's temporary folder, where a cleaner may remove them at any time. A worker would then count into
files that nobody can read, or fail to open new ones. So it notices the loss, and starts again from zero in new files.
"""

import os
import secrets
from pathlib import Path

from prometheus_client import values


class CounterFiles:
    """One process's files. Make it before any counter.

    prometheus_client names the files after the process's identity, and opens new ones whenever that changes. An empty
    marker file stands for them. It is older than they are, so a cleaner that goes by age removes it no later.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._generation = ""
        values.ValueClass = values.MultiProcessValue(self._identity)

    def restore(self) -> None:
        """Make sure that what this process counts next goes to files that exist. Raises OSError if it cannot."""
        if os.access(self._marker(), os.F_OK):
            return
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._folder.lstat().st_uid != os.geteuid():  # anyone may take a name that has become free
            raise PermissionError(f"{self._folder} belongs to another user")
        self._generation = secrets.token_hex(4)
        Path(self._marker()).touch()

    def _identity(self) -> str:
        return f"{os.getpid()}-{self._generation}"

    def _marker(self) -> str:
        return f"{self._folder}/{self._identity()}.marker"
