"""Keep the store's files from the machine's other users, whatever the folder and the umask allow."""

import stat
from contextlib import suppress
from pathlib import Path


def create(path: Path) -> None:
    """Make an empty file for its owner alone, unless the file exists."""
    # An existing file is not opened, as closing it would release the locks that SQLite holds on it in this process.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


def shut_out_others(path: Path) -> None:
    """Take all access away from users outside the group of a file or folder, if it exists and is this user's."""
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & stat.S_IRWXO:
            path.chmod(mode & ~stat.S_IRWXO)
