"""Ratings, items and users, read from files as people save them and written back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from storage.files.options import ReadOptions

if TYPE_CHECKING:
    from storage.files.entities import read_entities
    from storage.files.export import write_entities, write_frames, write_ratings, write_rejects
    from storage.files.ratings import read_ratings
    from storage.files.reading import ParsedFile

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
_MODULES = {"ParsedFile": "reading", "read_entities": "entities", "read_ratings": "ratings"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a command which only declares the options does not load Polars."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'export')}"), name)
