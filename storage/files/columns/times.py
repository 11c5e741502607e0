"""A column of times, as microseconds since the epoch."""

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.dates import are_dates, read_dates
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.files.reading import Fault
from storage.values import timestamps

# Polars reads these in bulk, the quickest first.
_ISO_FORMATS = (
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d %H:%M:%S%.f%#z",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
)
_MICROSECONDS = {"s": timestamps.SECOND, "ms": 1000, "us": 1, "ns": 0.001}
_EXCEL_1970 = 25_569  # spreadsheets count days from the end of 1899
_EXCEL_DAYS = (32_874, 55_153)  # 1990 to 2050
_CELL = pl.col("cell")


def read_times(table: Table, column: str, options: ReadOptions) -> tuple[pl.Series, list[Fault]]:
    cells = table.rows[column].alias("cell")
    sample = cells.drop_nulls().head(1000).to_frame()
    parsers = [_from_numbers(table, column, sample, options.time_unit), *map(_from_iso, _ISO_FORMATS)]
    useful = [parser for parser in parsers if sample.select(parser.count()).item()]
    times = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
    for parser in [*useful, parsers[0]]:
        if times.null_count() > cells.null_count():
            rest = pl.LazyFrame({"cell": cells, "time": times})
            untimed = rest.with_columns(pl.when(pl.col("time").is_null()).then(_CELL))
            times = untimed.select(pl.coalesce("time", parser)).collect(engine="streaming").to_series()
    if times.null_count() > cells.null_count():
        unread = pl.select(pl.when(times.is_null()).then(cells)).to_series()
        times = times.fill_null(read_dates(table, column, unread, options.date_order))

    given = cells.is_not_null() & (cells != "")
    ahead = times > timestamps.now() + timestamps.MAX_AHEAD
    counted = ahead & cells.cast(pl.Float64, strict=False).is_not_null() if ahead.any() else ahead
    return times, [
        Fault(where, cause, "timestamp", column)
        for where, cause in [
            (given & times.is_null(), "is not a date, epoch seconds or epoch milliseconds"),
            (counted, "is more than a day ahead; if it counts in another unit, name that with --time-unit"),
            (ahead, "is more than a day ahead"),
            (times < timestamps.EARLIEST, "is before the year 1900"),
        ]
    ]


def look_like_times(cells: pl.Series) -> bool:
    sample = cells.drop_nulls().head(20)
    is_epoch = sample.str.contains(r"^(?:[89]|1\d)\d{8}(?:\d{3}|\.\d+)?$")  # 1995 to 2033
    return len(sample) > 0 and (is_epoch.all() or are_dates(sample))


def _from_iso(spelling: str) -> pl.Expr:
    time = _CELL.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.epoch("us")
    return pl.when(time >= timestamps.EARLIEST).then(time)  # %Y also takes the 14 of 14-03-24


def _from_numbers(table: Table, column: str, sample: pl.DataFrame, unit: str | None) -> pl.Expr:
    number = _CELL.cast(pl.Float64, strict=False)
    days = _CELL.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if unit == "excel":
        return _whole(((days - _EXCEL_1970) * 86_400).round() * timestamps.SECOND)
    if unit:
        return _whole(number * _MICROSECONDS[unit])
    numbers = sample.filter(days.is_not_null())
    if numbers.height and numbers["cell"].str.contains(r"^(?:19|20)\d{6}(?:\d{6})?$").all():
        return _CELL.str.pad_end(14, "0").str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.epoch("us")
    if numbers.height and numbers.select(days.is_between(*_EXCEL_DAYS).all()).item():
        raise InvalidError(
            f"{table.cite(column, table.rows[column].str.contains(r'^[0-9.,]+$'))}, which may count a spreadsheet's "
            "days or seconds; say which with --time-unit excel or --time-unit s",
            column,
        )
    return _whole(
        number * pl.when(number.abs() >= timestamps.MILLISECONDS_FROM).then(1000).otherwise(timestamps.SECOND)
    )


def _whole(microseconds: pl.Expr) -> pl.Expr:
    return microseconds.round().clip(-9e18, 9e18).cast(pl.Int64, strict=False)
