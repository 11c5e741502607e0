"""Read dates as people and spreadsheets spell them: `14.03.2024 09:30`, `3/14/24 9:30 AM`, `March 14, 2024`."""

import re
from datetime import datetime
from typing import NamedTuple

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.cells import map_distinct
from storage.files.formats.table import Table
from storage.values import timestamps

_MONTHS = "january february march april may june july august september october november december"
# A month is known by its first three letters, its first four ("sept"), or its whole name.
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, None)}
_DAY = re.compile(
    r"""(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?
    (?P<first>\d{1,4}|[a-z]+) (?:st|nd|rd|th)? [-/.\s]+
    (?P<second>\d\d?|[a-z]+) (?:st|nd|rd|th)? [-/.,\s]+
    (?P<third>\d{1,4})""",
    re.VERBOSE | re.ASCII,
)
_CLOCK = re.compile(
    r"""(?P<hour>[01]?\d|2[0-3]) : (?P<minute>[0-5]\d)
    (?: : (?P<second>[0-5]\d) (?:[.,](?P<fraction>\d+))? )?
    \s* (?:(?P<half>[ap])\.?m\.?)?
    \s* (?:z|utc|gmt)?
    (?: (?P<sign>[+-]) (?P<zone_hours>[01]?\d|2[0-3]) :? (?P<zone_minutes>[0-5]\d)?
        (?: \s+ (?:[a-z]{3,5}|[+-]\d{2,4}) )? )?  # the zone's name adds nothing to its offset""",
    re.VERBOSE | re.ASCII,
)
_CLOCK_PART = r"[Tt,\s]+([0-9]{1,2}:.*)$"  # from the time of day to the end of the cell


class _Day(NamedTuple):
    """A day's midnight if the day comes before the month, and if it comes after. None where that gives no date."""

    dmy: int | None
    mdy: int | None


def are_dates(cells: pl.Series) -> bool:
    """Return whether every cell is a date, in one order of day and month or the other."""
    days = cells.str.replace(_CLOCK_PART, "").unique()
    if any(_parse_day(text) == _Day(None, None) for text in days):
        return False
    return not _times_of_day(cells).has_nulls()


def read_dates(table: Table, column: str, cells: pl.Series, order: str | None) -> pl.Series:
    """Return each cell's time, or null where it is no date. `cells` is the column, with null in the rows to skip.

    Without `order`, the cells must show whether the day or the month comes first. Days and times of day are parsed
    apart, since even a long file has few distinct ones of either.
    """
    days = cells.str.replace(_CLOCK_PART, "")
    texts = days.drop_nulls().unique()
    midnights = pl.DataFrame(map(_parse_day, texts), schema={"dmy": pl.Int64, "mdy": pl.Int64}, orient="row")
    if order is None:
        order = _infer_order(table, column, days, midnights.with_columns(text=texts))
    if midnights["dmy"].ne_missing(midnights["mdy"]).any():
        table.notes["date_order"] = order
    midnight = days.replace_strict(texts, midnights[order], default=None, return_dtype=pl.Int64)
    return midnight + _times_of_day(cells)


def _infer_order(table: Table, column: str, days: pl.Series, midnights: pl.DataFrame) -> str:
    """Return "dmy" or "mdy", as the days over 12 show. Raise InvalidError if they conflict, or if none shows it."""

    def cite(where: pl.Series) -> str:
        texts = midnights["text"].filter(where)
        return table.cite(column, days.is_in(texts.implode()))

    day_first = midnights["dmy"].is_not_null() & midnights["mdy"].is_null()
    month_first = midnights["mdy"].is_not_null() & midnights["dmy"].is_null()
    fix = "say which comes first with --date-order dmy or --date-order mdy"
    if day_first.any() and month_first.any():
        raise InvalidError(
            f"{cite(day_first)}, with the day first, but {cite(month_first)}, with the month first; {fix}", column
        )
    if month_first.any():
        return "mdy"
    in_doubt = midnights["dmy"] != midnights["mdy"]
    if in_doubt.any() and not day_first.any():
        raise InvalidError(f"day and month can't be told apart ({cite(in_doubt)}); {fix}", column)
    return "dmy"


def _parse_day(text: str) -> _Day:
    match = _DAY.fullmatch(_tidy(text))
    if not match:
        midnight = timestamps.from_iso(text)
        return _Day(midnight, midnight)
    first, second, third = match.groups()
    if first.isdigit() and len(first) == 4:
        midnight = _midnight(year=first, month=second, day=third)
        return _Day(midnight, midnight)
    day_first = _midnight(year=third, month=second, day=first)
    month_first = _midnight(year=third, month=first, day=second)
    # A month's name leaves no doubt.
    if first.isalpha():
        return _Day(month_first, month_first)
    if second.isalpha():
        return _Day(day_first, day_first)
    return _Day(day_first, month_first)


def _midnight(year: str, month: str, day: str) -> int | None:
    if len(year) == 4:
        century = 0
    elif len(year) == 2:
        century = 1900 if int(year) >= 69 else 2000  # as POSIX has it
    else:
        return None
    try:
        month_number = _MONTH_NUMBERS.get(month) or int(month)
        moment = datetime(century + int(year), month_number, int(day))
    except ValueError:
        return None
    return timestamps.from_datetime(moment)


def _times_of_day(cells: pl.Series) -> pl.Series:
    clocks = cells.str.extract(_CLOCK_PART).fill_null("0:00")
    return map_distinct(clocks, _parse_clock, pl.Int64)


def _parse_clock(text: str) -> int | None:
    """Return a time of day as microseconds after midnight in UTC, or None if the text is none."""
    match = _CLOCK.fullmatch(_tidy(text))
    if not match:
        return None
    parts = match.groupdict(default="0")
    hour = int(parts["hour"])
    if match["half"]:
        if hour > 12:
            return None
        hour %= 12
    if match["half"] == "p":
        hour += 12
    zone_minutes = int(parts["zone_hours"]) * 60 + int(parts["zone_minutes"])
    if match["sign"] == "-":
        zone_minutes = -zone_minutes
    minutes = hour * 60 + int(parts["minute"]) - zone_minutes
    seconds = minutes * 60 + int(parts["second"])
    microseconds = int(parts["fraction"][:6].ljust(6, "0"))
    return seconds * timestamps.SECOND + microseconds


def _tidy(text: str) -> str:
    """Return the text in lower case, with single spaces."""
    return " ".join(text.lower().split())
