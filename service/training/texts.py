"""Many texts in two arrays, which an artifact can hold and workers can share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from models.core.data import Ints
from models.core.parts import Part


class Texts(Part):
    """A read-only list of texts. Text `t` is the UTF-8 in `encoded[starts[t]:starts[t + 1]]`."""

    encoded: Ints
    starts: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        pieces = [text.encode() for text in texts]
        encoded = np.frombuffer(b"".join(pieces), np.uint8)
        starts = np.cumsum([0, *map(len, pieces)])
        return cls(encoded, starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> str:
        return self.encoded[self.starts.item(position) : self.starts.item(position + 1)].tobytes().decode()

    def to_list(self) -> list[str]:
        encoded = self.encoded.tobytes()
        return [encoded[start:end].decode() for start, end in pairwise(self.starts.tolist())]
