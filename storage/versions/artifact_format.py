"""An artifact: a pickle of builtins whose arrays lie after it, aligned, so that they can be memory-mapped.

The file is the magic text, the format number, the count of sections and each one's length, then the sections.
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
_ALLOWED = {("numpy", "dtype"), ("numpy._core.numeric", "_frombuffer")}


class ArtifactError(CascadeError):
    """The artifact is damaged, foreign, or in another format."""


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            # Only contiguous arrays go out of band, and read-only ones would make Numba compile its kernels again.
            return np.require(value, requirements=["C", "W", "E"]).__reduce_ex__(5)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise ArtifactError(f"the artifact asks for {module}.{name}, and only plain arrays are allowed")
        return super().find_class(module, name)


def dump(content: Any, file: IO[bytes]) -> None:
    stream, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
    pickler = _Pickler(stream, protocol=5, buffer_callback=buffers.append)
    pickler.fast = True  # without the memo, equal content gives equal bytes
    pickler.dump(content)
    sections = [stream.getbuffer(), *(buffer.raw() for buffer in buffers)]
    file.write(_HEADER.pack(_MAGIC, FORMAT, len(sections)))
    file.write(struct.pack(f"<{len(sections)}Q", *map(len, sections)))
    for section in sections:
        file.write(bytes(-file.tell() % _ALIGNMENT))
        file.write(section)


def load(data: memoryview) -> Any:
    """The content, with arrays that share `data`'s memory."""
    if data[: len(_MAGIC)] != _MAGIC:
        raise ArtifactError("the artifact is not Cascade's")
    try:
        _, found, count = _HEADER.unpack_from(data)
        if found != FORMAT:
            raise ArtifactError(f"the artifact has format {found}, and this release reads format {FORMAT}")
        sections, end = [], _HEADER.size + 8 * count
        for length in struct.unpack_from(f"<{count}Q", data, _HEADER.size):
            start = end + -end % _ALIGNMENT
            end = start + length
            sections.append(data[start:end])
        return _Unpickler(io.BytesIO(sections[0]), buffers=sections[1:]).load()
    except (pickle.UnpicklingError, struct.error, EOFError, IndexError, TypeError, ValueError) as error:
        raise ArtifactError(f"the artifact is damaged: {error}") from None
