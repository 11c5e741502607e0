"""Dates as people and spreadsheets spell them."""

import re
from datetime import UTC, datetime, timedelta

import polars as pl

from cascade_errors import InvalidError
from storage.files.formats.table import Table
from storage.values.timestamps import SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_DAY = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (\d{1,4}|[a-z]+)(?:st|nd|rd|th)? [-/.\s]+ (\d\d?|[a-z]+)(?:st|nd|rd|th)? [-/.,\s]+ (\d{1,4})""",
    re.VERBOSE | re.ASCII,
)
_CLOCK = re.compile(
    r"""([01]?\d|2[0-3]):([0-5]\d) (?::([0-5]\d)(?:[.,](\d+))?)? \s*(?:([ap])\.?m\.?)?
    \s*(?:z|utc|gmt)? (?:([+-])([01]?\d|2[0-3]):?([0-5]\d)?)?""",
    re.VERBOSE | re.ASCII,
)
_FROM_THE_CLOCK = r"[Tt,\s]+([0-9]{1,2}:.*)$"


def are_dates(cells: pl.Series) -> bool:
    days = cells.str.replace(_FROM_THE_CLOCK, "").unique()
    return all(_day(text) != (None, None) for text in days) and not _clocks(cells).has_nulls()


def read_dates(table: Table, column: str, cells: pl.Series, order: str | None) -> pl.Series:
    """Microseconds since the epoch, null where a cell is no date. `cells` is the column, or part of it among nulls.

    Days and times of day are parsed apart, since even a long file has few distinct ones of either.
    """
    days = cells.str.replace(_FROM_THE_CLOCK, "")
    texts = days.drop_nulls().unique()
    both = pl.DataFrame(map(_day, texts), schema={"dmy": pl.Int64, "mdy": pl.Int64}, orient="row")

    def cite(where: pl.Series) -> str:
        return table.cite(column, days.is_in(texts.filter(where).implode()))

    if order is None:
        day_first = both["dmy"].is_not_null() & both["mdy"].is_null()
        month_first = both["mdy"].is_not_null() & both["dmy"].is_null()
        fix = "say which comes first with --date-order dmy or --date-order mdy"
        if day_first.any() and month_first.any():
            raise InvalidError(
                f"{cite(day_first)}, with the day first, but {cite(month_first)}, with the month first; {fix}", column
            )
        if not (day_first | month_first).any() and (in_doubt := both["dmy"] != both["mdy"]).any():
            raise InvalidError(f"day and month can't be told apart ({cite(in_doubt)}); {fix}", column)
        order = "mdy" if month_first.any() else "dmy"
    if both["dmy"].ne_missing(both["mdy"]).any():
        table.notes["date_order"] = order
    return days.replace_strict(texts, both[order], default=None, return_dtype=pl.Int64) + _clocks(cells)


def _day(text: str) -> tuple[int | None, int | None]:
    """Midnight if the day comes first, and if the month does. Most spellings give both alike."""
    match = _DAY.fullmatch(" ".join(text.lower().split()))
    if not match:
        return _compact_iso(text), _compact_iso(text)
    first, second, third = match.groups()
    if first.isdigit() and len(first) == 4:
        return _midnight(first, second, third), _midnight(first, second, third)
    day_first, month_first = _midnight(third, second, first), _midnight(third, first, second)
    if first.isalpha() or second.isalpha():
        return (month_first, month_first) if first.isalpha() else (day_first, day_first)
    return day_first, month_first


def _compact_iso(text: str) -> int | None:
    try:
        return _microseconds(datetime.fromisoformat(text))
    except ValueError:
        return None


def _midnight(year: str, month: str, day: str) -> int | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        return _microseconds(datetime(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day)))
    except ValueError:
        return None


def _clocks(cells: pl.Series) -> pl.Series:
    clocks = cells.str.extract(_FROM_THE_CLOCK).fill_null("0:00")
    texts = clocks.unique()
    return clocks.replace_strict(texts, pl.Series(map(_clock, texts), dtype=pl.Int64), return_dtype=pl.Int64)


def _clock(text: str) -> int | None:
    """Microseconds after midnight, UTC."""
    match = _CLOCK.fullmatch(" ".join(text.lower().split()))
    if not match:
        return None
    hour, minute, second, fraction, half, sign, zone_hours, zone_minutes = match.groups("0")
    hours = int(hour)
    if half in "ap":
        if hours > 12:
            return None
        hours = hours % 12 + 12 * (half == "p")
    offset = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return ((hours * 60 + int(minute) - offset) * 60 + int(second)) * SECOND + int(fraction[:6].ljust(6, "0"))


def _microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
