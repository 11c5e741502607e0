"""Read a column of timestamps.

Whatever a request may hold means the same here; storage/values/timestamps.py has that rule. A file may also spell
dates as people do (dates.py), and count in the unit that --time-unit names.
"""

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.cells import keep_where, map_distinct
from storage.files.columns.dates import are_dates, read_dates
from storage.files.faults import Fault
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.values import timestamps

_MICROSECONDS_IN = {"s": timestamps.SECOND, "ms": timestamps.MILLISECOND, "us": 1, "ns": 0.001}
_EXCEL_1970 = 25_569  # spreadsheets count days from the end of 1899
_EXCEL_DAYS = (32_874, 55_153)  # 1990 to 2050
_RECENT_EPOCH_TIME = r"^(?:[89]|1\d)\d{8}(?:\d{3}|\.\d+)?$"  # 1995 to 2033, in seconds or milliseconds
_MAY_BE_ISO = r"(?s)^[0-9]{4}[-0-9W].*[0-9Z]$"

# The usual ISO 8601 forms, each as a pattern and its format. The patterns keep out what Polars alone would
# accept, such as a two-digit year or a 60th second.
_MINUTE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}"
_SECOND = rf"{_MINUTE}:[0-5][0-9]"
_FRACTION = r"\.[0-9]{1,9}"
_OFFSET = r"[+-](?:[01][0-9]|2[0-3])(?::?[0-5][0-9])?"
_USUAL_ISO = {
    _MINUTE: "%Y-%m-%dT%H:%M",
    _SECOND: "%Y-%m-%dT%H:%M:%S",
    f"{_SECOND}Z": "%Y-%m-%dT%H:%M:%SZ",
    f"{_SECOND}{_FRACTION}Z": "%Y-%m-%dT%H:%M:%S%.fZ",
    f"{_SECOND}{_FRACTION}": "%Y-%m-%dT%H:%M:%S%.f",
    f"{_SECOND}(?:{_FRACTION})?{_OFFSET}": "%Y-%m-%dT%H:%M:%S%.f%#z",
}


def read_times(table: Table, column: str, options: ReadOptions) -> tuple[pl.Series, list[Fault]]:
    """Return each row's time, null where it is undated, and the faults of the rows whose time is bad."""
    cells = table.rows[column]
    numbers = _as_numbers(cells, options.time_unit)
    if options.time_unit is None:
        _refuse_doubtful_numbers(table, column, numbers)

    # Numbers and the usual ISO forms are read a column at a time. With `parse_timestamp` for each distinct cell,
    # an import of 2 million ratings takes 7.9 s (epoch times) or 8.5 s (ISO) in place of 4.8 s.
    times = _from_numbers(numbers, options.time_unit)
    unread = keep_where(cells, numbers.is_null())
    if unread.count():
        times = times.fill_null(_from_usual_iso(unread))
        unread = keep_where(unread, times.is_null())
    if unread.count():
        other_iso = keep_where(unread, unread.str.contains(_MAY_BE_ISO))
        times = times.fill_null(map_distinct(other_iso, timestamps.from_iso, pl.Int64))
        unread = keep_where(unread, times.is_null())
    if unread.count():
        times = times.fill_null(read_dates(table, column, unread, options.date_order))

    unreadable = (cells != "") & times.is_null()
    too_late = times > timestamps.now() + timestamps.MAX_AHEAD
    unit_hint = "if it counts in another unit, name that with --time-unit"
    return times, [
        Fault(unreadable, "is not a date, epoch seconds or epoch milliseconds", "timestamp", column),
        Fault(too_late & numbers.is_not_null(), f"{timestamps.TOO_LATE}; {unit_hint}", "timestamp", column),
        Fault(too_late, timestamps.TOO_LATE, "timestamp", column),
        Fault(times < timestamps.EARLIEST, timestamps.TOO_EARLY, "timestamp", column),
    ]


def look_like_times(cells: pl.Series) -> bool:
    """Return whether a column's first cells are all dates, or all epoch times of recent decades."""
    sample = cells.drop_nulls().head(20)
    if sample.is_empty():
        return False
    return sample.str.contains(_RECENT_EPOCH_TIME).all() or are_dates(sample)


def _as_numbers(cells: pl.Series, unit: str | None) -> pl.Series:
    """Return the cells as numbers, null where they are none. A spreadsheet's days may have a decimal comma."""
    if unit == "excel":
        cells = cells.str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def _refuse_doubtful_numbers(table: Table, column: str, numbers: pl.Series) -> None:
    """Raise InvalidError if the column as a whole suggests that its numbers count something else."""
    cells = table.rows[column]
    days = _as_numbers(cells.drop_nulls().head(1000), "excel").drop_nulls()
    if len(days) and days.is_between(*_EXCEL_DAYS).all():
        example = table.cite(column, _as_numbers(cells, "excel").is_not_null())
        raise InvalidError(
            f"{example}, which may count a spreadsheet's days or seconds; "
            "say which with --time-unit excel or --time-unit s",
            column,
        )
    # Seconds that are counted from some start of their own pass through the range of compact dates.
    is_compact = _are_compact_dates(numbers)
    is_small_count = numbers.is_between(1, 99_999_999) & ~is_compact
    if is_compact.any() and is_small_count.any():
        raise InvalidError(
            f"{table.cite(column, is_compact)}, which looks like a date, but {table.cite(column, is_small_count)}; "
            "mend that, or pass --time-unit s if they all count seconds",
            column,
        )


def _are_compact_dates(numbers: pl.Series) -> pl.Series:
    in_range = [numbers.is_between(dates.start, dates.stop, closed="left") for dates in timestamps.COMPACT_DATES]
    is_whole = numbers == numbers.floor()
    return pl.select(pl.any_horizontal(in_range)).to_series() & is_whole


def _from_numbers(numbers: pl.Series, unit: str | None) -> pl.Series:
    if unit == "excel":
        seconds = ((numbers - _EXCEL_1970) * 86_400).round()
        return _rounded(seconds * timestamps.SECOND)
    if unit:
        return _rounded(numbers * _MICROSECONDS_IN[unit])
    are_milliseconds = numbers.abs() >= timestamps.MILLISECONDS_FROM
    microseconds = (numbers * timestamps.MILLISECOND).zip_with(are_milliseconds, numbers * timestamps.SECOND)
    times = _rounded(microseconds)
    is_compact = _are_compact_dates(numbers)
    if is_compact.any():
        dates = _from_compact_dates(keep_where(numbers, is_compact))
        times = dates.zip_with(is_compact, times)
    return times


def _from_compact_dates(numbers: pl.Series) -> pl.Series:
    digits = numbers.cast(pl.Int64).cast(pl.String).str.pad_end(timestamps.COMPACT_DIGITS, "0")
    digits = keep_where(digits, ~digits.str.ends_with("60"))  # Polars alone would accept a 60th second
    return digits.str.to_datetime(timestamps.COMPACT_FORMAT, strict=False).dt.epoch("us")


def _rounded(microseconds: pl.Series) -> pl.Series:
    """Round to integers. One that is too large is clipped, so that it is refused as out of range."""
    return microseconds.round().clip(-9e18, 9e18).cast(pl.Int64, strict=False)


def _from_usual_iso(cells: pl.Series) -> pl.Series:
    text = pl.col("text")
    attempts = []
    for pattern, time_format in _USUAL_ISO.items():
        matching = pl.when(text.str.contains(f"^{pattern}$")).then(text)
        moment = matching.str.to_datetime(time_format, time_unit="us", strict=False, cache=False)
        attempts.append(moment.dt.epoch("us"))
    with_letter_t = text.str.replace(" ", "T", literal=True)
    frame = pl.LazyFrame({"text": cells}).select(with_letter_t)
    return frame.select(pl.coalesce(attempts)).collect(engine="streaming").to_series()
