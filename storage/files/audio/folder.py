"""Find the audio files in a folder and its subfolders, and give each its item's id."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cascade_errors import InvalidError
from storage.values.ids import parse_id

EXTENSIONS = (".flac", ".wav", ".ogg", ".oga", ".opus", ".mp3")  # of files that share an id, the first here is read
_MACOS_METADATA = "._"  # begins the name of a file that macOS puts beside each real one


class AudioFile(NamedTuple):
    item_id: str
    path: Path
    fingerprint: str  # changes when the file does


@dataclass
class AudioFolder:
    """The audio files in a folder, and what else was found there."""

    root: Path
    files: dict[str, AudioFile] = field(default_factory=dict)  # by item id
    problems: dict[str, str] = field(default_factory=dict)  # why a file cannot be used, by its path in the folder
    other_files: int = 0

    def reject(self, path: Path, reason: str) -> None:
        """Note why a file cannot be used, under a name that can be printed."""
        name = os.fsencode(path.relative_to(self.root).as_posix())
        self.problems[name.decode(errors="backslashreplace")] = reason


def scan(root: Path) -> AudioFolder:
    """List the folder without opening any file. Links to folders are not followed."""
    folder = AudioFolder(root.resolve())

    def reject_unreadable(error: OSError) -> None:
        folder.reject(Path(error.filename), f"cannot be read: {error.strerror}")

    walk = os.walk(folder.root, onerror=reject_unreadable)
    paths = [Path(parent, name) for parent, _, names in walk for name in names]
    audio = [path for path in paths if path.suffix.lower() in EXTENSIONS and not path.name.startswith(_MACOS_METADATA)]
    folder.other_files = len(paths) - len(audio)
    for path in sorted(audio, key=lambda path: (EXTENSIONS.index(path.suffix.lower()), path)):
        try:
            _add(folder, path)
        except InvalidError as error:
            folder.reject(path, error.message)
        except OSError as error:
            reject_unreadable(error)
    return folder


def _add(folder: AudioFolder, path: Path) -> None:
    item_id = _item_id(path.relative_to(folder.root))
    if item_id in folder.files:
        raise InvalidError(f"{folder.files[item_id].path.name} has the same id")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # reading a pipe would wait for ever
        raise InvalidError("not a regular file")
    folder.files[item_id] = AudioFile(item_id, path, f"{status.st_size}:{status.st_mtime_ns}")


def _item_id(relative_path: Path) -> str:
    name = os.fsencode(relative_path.with_suffix("").as_posix())
    try:
        return parse_id(name.decode())
    except UnicodeDecodeError:
        raise InvalidError("its name is not UTF-8") from None
