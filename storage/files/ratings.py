"""Reading a file of ratings."""

from collections.abc import Collection
from pathlib import Path
from shlex import quote
from typing import BinaryIO

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.fields import EVENT, RATINGS, Fields, key, listing
from storage.files.columns.numbers import plain_numbers
from storage.files.columns.times import look_like_times, read_times
from storage.files.formats.source import read_table
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.files.reading import Fault, ParsedFile, read_ids, sort_out

SCHEMA = pl.Schema(
    {"user_id": pl.String, "item_id": pl.String, "rating": pl.Float64, "timestamp": pl.Int64, "event": pl.String}
)
_VERDICTS = {"like", "liked", "vote", "thumb", "thumbs", "label", "recommended", "feedback"}


def read_ratings(
    source: Path | BinaryIO,
    options: ReadOptions,
    scale: tuple[float, float] | None = None,
    *,
    events: Collection[str] = (),
) -> ParsedFile:
    fields = Fields(RATINGS | EVENT if events else RATINGS, options)
    table = read_table(source, fields)
    columns = _match(table, fields)
    read = {field: read_ids(table, field, columns[field]) for field in fields.required}
    if "rating" in columns:
        read["rating"] = _read_values(table, columns["rating"], options.decimal, scale)
    if "timestamp" in columns:
        read["timestamp"] = read_times(table, columns["timestamp"], options)
    if "event" in columns:
        read["event"] = _read_events(table, columns["event"], events, read["rating"][0] if "rating" in read else None)
    absent = {
        field: pl.repeat(None, table.rows.height, dtype=SCHEMA[field], eager=True) for field in SCHEMA.keys() - read
    }
    values = pl.DataFrame({field: read[field][0] if field in read else absent[field] for field in SCHEMA})
    faults = [fault for _, found in read.values() for fault in found]
    types = {"user_id": "id", "item_id": "id", "rating": "number", "timestamp": "time", "event": "text"}
    ignored = [column for column in table.columns if column not in columns.values()]
    notes = {"types": {column: types[field] for field, column in columns.items()}, "ignored": ignored}
    reading = sort_out(table, values, faults, columns, notes)
    likes = (reading.rows["rating"].is_null() & reading.rows["event"].is_null()).sum()
    if likes and reading.rows["rating"].count():
        reading.notes["warnings"].append(f"rows without a rating ({likes:,}) are likes")
    return reading


def _match(table: Table, fields: Fields) -> dict[str, str]:
    """Field to column, with a second look at what is left over."""
    has_header = table.notes.get("header", True)
    columns = fields.match(table.columns, has_header)
    by_position = not has_header and "rating" not in fields.options.columns
    if by_position and list(columns)[2:] == ["rating"] and look_like_times(table.rows[columns["rating"]]):
        columns["timestamp"] = columns.pop("rating")
    settled = {*columns.values(), *fields.ignored(table.columns)}
    for column in (column for column in table.columns if column not in settled):
        # Ratings under an unknown name would all be stored as likes, the worst of them too.
        if not {"rating", "event"} & set(columns) and _look_like_ratings(table.rows[column]):
            raise InvalidError(
                f"there is no rating column, but {column!r} may be one; pass --column rating={quote(column)} "
                f"if it is, or --ignore {quote(column)} to read every row as a like"
            )
        if "timestamp" not in columns and look_like_times(table.rows[column]):
            table.warnings.append(f"the rows are undated; --column timestamp={quote(column)} would date them")
    return columns


def _look_like_ratings(cells: pl.Series) -> bool:
    sample = cells.drop_nulls().head(1000)
    if key(cells.name) in _VERDICTS:
        return sample.n_unique() > 1
    numbers = sample.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).drop_nulls()
    count_rows = len(numbers) > 2 and (numbers.diff() == 1).all()
    small = 2 * len(numbers) > len(sample) and numbers.is_between(-10, 10).all()
    return small and not count_rows and not (numbers == 1).all()


def _read_values(
    table: Table, column: str, decimal: str | None, scale: tuple[float, float] | None
) -> tuple[pl.Series, list[Fault]]:
    cells = table.rows[column]
    ratings = cells.cast(pl.Float64, strict=False)
    if ratings.null_count() > cells.null_count():
        ratings = ratings.fill_null(plain_numbers(table, column, cells, decimal).cast(pl.Float64))
    unread = (cells != "") & ~ratings.is_finite().fill_null(False)
    faults = [Fault(unread, "is not a number", "rating", column)]
    if scale:
        low, high = scale
        faults.append(Fault(~ratings.is_between(low, high), f"is off the scale {low:g} to {high:g}", "rating", column))
    return ratings, faults


def _read_events(
    table: Table, column: str, allowed: Collection[str], ratings: pl.Series | None
) -> tuple[pl.Series, list[Fault]]:
    cells = table.rows[column].replace("", None)
    spellings = {name.lower(): name for name in allowed} | {name: name for name in allowed}
    events = cells.replace_strict(spellings, default=cells.str.to_lowercase(), return_dtype=pl.String)
    events = events.replace_strict(spellings, default=None, return_dtype=pl.String)
    unknown = cells.is_not_null() & events.is_null()
    faults = [Fault(unknown, f"is not one of {listing(sorted(allowed))}", "event", column)]
    if ratings is not None:
        both = events.is_not_null() & ratings.is_not_null()
        faults.append(Fault(both, "stands beside a rating; a row has one or the other", "event", column))
    return events, faults
