"""Read ratings, items and users from files as people save them, and write them back.

A read has three steps. `formats/` turns the bytes into a table of text cells. `columns/` finds each field's column
and reads its values. `parsed_file.py` then separates the good rows from the bad.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storage.files.options import ReadOptions

if TYPE_CHECKING:
    from storage.files.entities import read_entities
    from storage.files.export import write_entities, write_frames, write_ratings, write_rejects
    from storage.files.parsed_file import ParsedFile
    from storage.files.ratings import read_ratings

__all__ = [
    "ParsedFile",
    "ReadOptions",
    "read_entities",
    "read_ratings",
    "write_entities",
    "write_frames",
    "write_ratings",
    "write_rejects",
]

_MODULE_OF = {
    "ParsedFile": "parsed_file",
    "read_entities": "entities",
    "read_ratings": "ratings",
    "write_entities": "export",
    "write_frames": "export",
    "write_ratings": "export",
    "write_rejects": "export",
}


def __getattr__(name: str) -> Any:
    """Import a name on its first use."""
    # Every command declares the reading options. Loading the readers too would take 0.15 s in place of 0.05 s.
    if name not in _MODULE_OF:
        raise AttributeError(name)
    module = import_module(f"{__name__}.{_MODULE_OF[name]}")
    return getattr(module, name)
