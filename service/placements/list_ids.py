"""The signed id of a list. It says where and to whom the list was served, so attribution needs no stored list.

An id reads `PLACEMENT~TIME` and then the rest in Base64. The ids of one placement and day are thus a range of an index.
"""

import base64
import hashlib
import hmac
import random
import re
import struct
from typing import NamedTuple

from storage.evaluation.attribution import Cell
from storage.values import timestamps

BUCKETS = 64  # that users are hashed into. Lists are counted by bucket, which is enough for an interval over users.
NO_TEST = 0

_FIELDS = struct.Struct(">IIB?8sH")  # version, test, arm, whether anyone's, hash of the user, a random number
_HASH_BYTES = 8
_SIGNATURE_BYTES = 10
_SHAPE = re.compile(r"([\w.-]*)~([0-9a-f]{14})([\w-]{40})", re.ASCII)


class ListId(NamedTuple):
    """What a list's id says."""

    placement: str  # empty if the request named none
    served_at: int
    version: int  # 0 before there is a model
    test_id: int
    arm: int  # 1 for a test's challenger
    is_anonymous: bool
    user_hash: bytes  # random for an anonymous list
    nonce: int  # tells one user's lists apart if they come in the same microsecond

    @property
    def cell(self) -> Cell:
        """Where the list is counted."""
        day = self.served_at // timestamps.DAY
        return Cell(self.placement, day, self.test_id, self.arm, self.user_hash[0] % BUCKETS)


class Signer:
    """Writes and reads list ids with a store's secret."""

    def __init__(self, secret: str) -> None:
        self._key = bytes.fromhex(secret)

    def new(self, placement: str, user_id: str | None, version: int | None, test_id: int, arm: int) -> ListId:
        """Describe a list that is being served now."""
        user_hash = random.randbytes(_HASH_BYTES) if user_id is None else self.hash_user(user_id)
        nonce = random.getrandbits(16)
        return ListId(placement, timestamps.now(), version or 0, test_id, arm, user_id is None, user_hash, nonce)

    def hash_user(self, user_id: str) -> bytes:
        """Return a hash from which nobody without the secret can tell the user."""
        return hashlib.blake2b(user_id.encode(), key=self._key, person=b"user", digest_size=_HASH_BYTES).digest()

    def write(self, list_id: ListId) -> str:
        """Return the id as text, which is safe in JSON, in a URL and in a spreadsheet."""
        placement, served_at, *others = list_id
        start = _start(placement, served_at)
        packed = _FIELDS.pack(*others)
        return start + base64.urlsafe_b64encode(packed + self._sign(start, packed)).decode()

    def read(self, text: str) -> ListId | None:
        """Return what the id says, or None unless it was written with this secret."""
        parts = _SHAPE.fullmatch(text)
        if parts is None:
            return None
        placement, time, encoded = parts.groups()
        decoded = base64.urlsafe_b64decode(encoded)
        packed = decoded[: _FIELDS.size]
        if not hmac.compare_digest(decoded[_FIELDS.size :], self._sign(text[: parts.start(3)], packed)):
            return None
        return ListId(placement, int(time, 16), *_FIELDS.unpack(packed))

    def _sign(self, start: str, packed: bytes) -> bytes:
        message = start.encode() + packed
        return hashlib.blake2b(message, key=self._key, person=b"list", digest_size=_SIGNATURE_BYTES).digest()


def range_of(placement: str, day: int) -> tuple[str, str]:
    """Return two texts between which lie the ids of a placement's lists of this day."""
    return _start(placement, day * timestamps.DAY), _start(placement, (day + 1) * timestamps.DAY)


def _start(placement: str, served_at: int) -> str:
    return f"{placement}~{served_at:014x}"
