"""Turn an audio file into an item's attributes.

The entries of a vector are compared as they are. So each has a fixed unit, such as an octave or a doubling, in which 1
is a difference that is plain to hear. No vector depends on the other files, and a new file changes no stored one.
"""

from pathlib import Path
from typing import Any, NamedTuple

from cascade_errors import InvalidError
from service.audio.pitch import pitch
from service.audio.rhythm import rhythm
from service.audio.spectrum import RATE, Spectrogram
from service.audio.timbre import timbre
from storage.files.audio.excerpt import read_excerpt
from storage.files.audio.tags import read_tags

VERSION = 1  # raise it when the vectors change, and the next import analyses every file again
VECTORS = ("timbre", "rhythm", "pitch")
_DECIMALS = 3


class Analysis(NamedTuple):
    """A file's attributes, or why it has none."""

    attributes: dict[str, Any]
    problem: str | None = None


def analyse(path: Path) -> Analysis:
    """Return the vectors of the file's sound, and its tags."""
    try:
        attributes = read_tags(path)  # first, as the decoder would report a file that cannot be opened as damaged
        samples = read_excerpt(path, RATE)
    except InvalidError as error:
        return Analysis({}, error.message)
    except OSError as error:
        return Analysis({}, f"cannot be read: {error.strerror}")
    spectrogram = Spectrogram.of(samples)
    vectors = (timbre(spectrogram), rhythm(spectrogram), pitch(samples))
    for name, vector in zip(VECTORS, vectors, strict=True):
        attributes[name] = [round(entry, _DECIMALS) for entry in vector.tolist()]
    return Analysis(attributes)
