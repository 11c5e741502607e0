"""The clock, and what a timestamp may be."""

import re
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from cascade_errors import InvalidError

# Times are stored as microseconds since the epoch, UTC.
SECOND = 1_000_000
DAY = 86_400 * SECOND
MAX_AHEAD = DAY
EARLIEST = -2_208_988_800 * SECOND  # 1900
MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138; as milliseconds, 1973

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_TIME = re.compile(r"(?!\d{8}$)-?\d+(\.\d*)?")  # eight digits are a date: 20240115


def now() -> int:
    return time.time_ns() // 1000


def to_iso(timestamp: int) -> str:
    return (_EPOCH + timedelta(microseconds=timestamp)).isoformat().replace("+00:00", "Z")


def parse_timestamp(value: object, future: bool = False) -> int:
    """From ISO 8601 (UTC unless it names a zone), epoch seconds or epoch milliseconds."""
    try:
        timestamp = _microseconds(value)
    except (TypeError, ValueError, OverflowError):
        raise InvalidError("must be ISO 8601, epoch seconds or epoch milliseconds") from None
    if timestamp > now() + (365 * DAY if future else MAX_AHEAD):
        raise InvalidError(f"is more than a {'year' if future else 'day'} ahead")
    if timestamp < EARLIEST:
        raise InvalidError("is before the year 1900")
    return timestamp


def _microseconds(value: Any) -> int:
    if isinstance(value, bool) or (isinstance(value, str) and not _EPOCH_TIME.fullmatch(value)):
        moment = datetime.fromisoformat(value)  # type: ignore[arg-type]
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    number = float(value)
    return round(number * (1000 if abs(number) >= MILLISECONDS_FROM else SECOND))
