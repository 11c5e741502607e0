"""The file format of an artifact, which holds a trained model as built-in values and NumPy arrays.

A header gives the magic text, the format number, the number of sections and the length of each. The first section is
a pickle. Each further one holds the bytes of one array, aligned so that the array can be memory-mapped.
"""

import io
import pickle
import struct
from typing import IO, Any

import numpy as np

from cascade_errors import CascadeError

FORMAT = 2
_MAGIC = b"CASCADE\0"
_HEADER = struct.Struct("<8sII")
_ALIGNMENT = 64
_PROTOCOL = 5  # the first with out-of-band buffers
_ALLOWED_GLOBALS = {("numpy", "dtype"), ("numpy._core.numeric", "_frombuffer")}


class ArtifactError(CascadeError):
    """The artifact is damaged, foreign, or in another format."""


class _Pickler(pickle.Pickler):
    """Leaves the bytes of every array out of the pickle, as a buffer of its own."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            # Only contiguous arrays go out of band, and read-only ones would make Numba compile its kernels again.
            array = np.require(value, requirements=["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"])
            return array.__reduce_ex__(_PROTOCOL)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    """Builds nothing but built-in values and arrays, so that loading an artifact cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED_GLOBALS:
            raise ArtifactError(f"the artifact asks for {module}.{name}, and only plain arrays are allowed")
        return super().find_class(module, name)


def dump(content: Any, file: IO[bytes]) -> None:
    """Write the content to the file as an artifact."""
    pickled = io.BytesIO()
    arrays: list[pickle.PickleBuffer] = []
    pickler = _Pickler(pickled, protocol=_PROTOCOL, buffer_callback=arrays.append)
    pickler.fast = True  # without the memo, equal content gives equal bytes
    pickler.dump(content)

    sections = [pickled.getbuffer(), *(array.raw() for array in arrays)]
    lengths = [len(section) for section in sections]
    file.write(_HEADER.pack(_MAGIC, FORMAT, len(sections)))
    file.write(_lengths_layout(len(sections)).pack(*lengths))
    for section in sections:
        file.write(bytes(_padding(file.tell())))
        file.write(section)


def load(data: memoryview) -> Any:
    """Return an artifact's content, with arrays that share `data`'s memory. Raises ArtifactError."""
    if data[: len(_MAGIC)] != _MAGIC:
        raise ArtifactError("the artifact is not Cascade's")
    try:
        pickled, *arrays = _sections(data)
        return _Unpickler(io.BytesIO(pickled), buffers=arrays).load()
    except (pickle.UnpicklingError, struct.error, EOFError, IndexError, TypeError, ValueError) as error:
        raise ArtifactError(f"the artifact is damaged: {error}") from None


def _sections(data: memoryview) -> list[memoryview]:
    _, found_format, count = _HEADER.unpack_from(data)
    if found_format != FORMAT:
        raise ArtifactError(f"the artifact has format {found_format}, and this release reads format {FORMAT}")
    layout = _lengths_layout(count)
    sections = []
    end = _HEADER.size + layout.size
    for length in layout.unpack_from(data, _HEADER.size):
        start = end + _padding(end)
        end = start + length
        sections.append(data[start:end])
    return sections


def _lengths_layout(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}Q")


def _padding(offset: int) -> int:
    """Return the number of bytes from this offset to the next aligned one."""
    return -offset % _ALIGNMENT
