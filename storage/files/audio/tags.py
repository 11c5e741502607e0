"""Read an audio file's tags as attributes."""

import re
from pathlib import Path
from typing import Any

from tinytag import TinyTag, TinyTagException

MAX_TAG_LENGTH = 1000
_TEXT_TAGS = ("title", "artist", "album", "genre")
_YEAR = re.compile(r"[12][0-9]{3}")  # the tag may hold a whole date


def read_tags(path: Path) -> dict[str, Any]:
    """Return those of title, artist, album, genre and year that the file has. Damaged tags count as none."""
    try:
        tags = TinyTag.get(path, duration=False)
    except TinyTagException:
        return {}
    attributes: dict[str, Any] = {}
    for name in _TEXT_TAGS:
        if text := (getattr(tags, name) or "").strip():
            attributes[name] = text[:MAX_TAG_LENGTH]
    if year := _YEAR.search(tags.year or ""):
        attributes["year"] = int(year[0])
    return attributes
