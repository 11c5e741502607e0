"""The clock, and the rule for what a timestamp may be. Times are stored as microseconds since 1970, in UTC."""

import re
import time
from datetime import UTC, datetime, timedelta

from cascade_errors import InvalidError

MILLISECOND = 1000
SECOND = 1_000_000
DAY = 86_400 * SECOND

EARLIEST = -2_208_988_800 * SECOND
TOO_EARLY = "is before the year 1900"
MAX_AHEAD = DAY
TOO_LATE = "is more than a day ahead"

# A number counts seconds since 1970, with two exceptions. From this size on it counts milliseconds:
# as seconds it would be the year 5138, and as milliseconds it is 1973.
MILLISECONDS_FROM = 1e11
# And a whole number in one of these ranges is a compact date, such as 20240115 or 20240115093000.
COMPACT_DATES = (range(19_000_000, 21_000_000), range(19_000_000_000_000, 21_000_000_000_000))
COMPACT_FORMAT = "%Y%m%d%H%M%S"
COMPACT_DIGITS = 14

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


def now() -> int:
    """Return the current time."""
    return time.time_ns() // 1000


def today() -> int:
    """Return the number of the current day in UTC, counted from 1970."""
    return now() // DAY


def to_iso(timestamp: int) -> str:
    """Return a time as ISO 8601 text in UTC."""
    moment = _EPOCH + timedelta(microseconds=timestamp)
    return moment.isoformat().replace("+00:00", "Z")


def from_datetime(moment: datetime) -> int:
    """Return a datetime as a stored time. One without a zone is in UTC."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // timedelta(microseconds=1)


def from_iso(text: str) -> int | None:
    """Return the time that ISO 8601 text names, or None if the text is not ISO 8601."""
    try:
        return from_datetime(datetime.fromisoformat(text))
    except ValueError:
        return None


def parse_timestamp(value: object, future: bool = False) -> int:
    """Return the time that ISO 8601 text or a number names, or raise InvalidError.

    A number means the same whether or not it is written as text. The time must lie between 1900 and a day from now,
    or with `future` a year from now.
    """
    timestamp = _from_value(value)
    if timestamp is None:
        raise InvalidError("must be ISO 8601, epoch seconds or epoch milliseconds")
    if timestamp < EARLIEST:
        raise InvalidError(TOO_EARLY)
    ahead = timestamp - now()
    if future and ahead > 365 * DAY:
        raise InvalidError("is more than a year ahead")
    if not future and ahead > MAX_AHEAD:
        raise InvalidError(TOO_LATE)
    return timestamp


def _from_value(value: object) -> int | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return from_iso(value)
    try:
        return _from_number(float(value))
    except (ValueError, OverflowError):  # not finite, or a compact date that is in no calendar
        return None


def _from_number(number: float) -> int:
    if number.is_integer() and any(int(number) in dates for dates in COMPACT_DATES):
        digits = str(int(number)).ljust(COMPACT_DIGITS, "0")
        return from_datetime(datetime.strptime(digits, COMPACT_FORMAT))
    unit = MILLISECOND if abs(number) >= MILLISECONDS_FROM else SECOND
    return round(number * unit)
