"""Read a file of ratings, likes and events."""

from collections.abc import Collection
from pathlib import Path
from shlex import quote
from typing import BinaryIO

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.fields import EVENT, RATINGS, Fields, listing, name_key
from storage.files.columns.ids import read_ids
from storage.files.columns.ratings import read_rating_column
from storage.files.columns.times import look_like_times, read_times
from storage.files.faults import Fault
from storage.files.formats.source import read_table
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.files.parsed_file import ParsedFile, split_rows

_SCHEMA = {"user_id": pl.String, "item_id": pl.String, "rating": pl.Float64, "timestamp": pl.Int64, "event": pl.String}
_TYPE_NAMES = {"user_id": "id", "item_id": "id", "rating": "number", "timestamp": "time", "event": "text"}
# A column with one of these names may hold dislikes as well as likes.
_VERDICT_COLUMNS = {"like", "liked", "vote", "thumb", "thumbs", "label", "recommended", "feedback"}


def read_ratings(
    source: Path | BinaryIO,
    options: ReadOptions,
    scale: tuple[float, float] | None = None,
    *,
    events: Collection[str] = (),
) -> ParsedFile:
    """Read and check a file. Its good rows have `user_id`, `item_id`, `rating`, `timestamp` and `event`.

    A rating outside `scale` makes a bad row, and so does an event that is not among `events`. Without `events`, no
    column of events is looked for.
    """
    known_names = RATINGS | EVENT if events else RATINGS
    fields = Fields(known_names, options)
    table = read_table(source, fields)
    columns = _match_columns(table, fields)
    _check_unused_columns(table, fields, columns)

    values = {}
    faults = []
    for field, dtype in _SCHEMA.items():
        if field not in columns:
            values[field] = pl.repeat(None, table.rows.height, dtype=dtype, eager=True)
            continue
        column = columns[field]
        if field == "rating":
            values[field], found = read_rating_column(table, column, options.decimal, scale)
        elif field == "timestamp":
            values[field], found = read_times(table, column, options)
        elif field == "event":
            values[field], found = _read_event_column(table, column, events, values["rating"])
        else:
            values[field], found = read_ids(table, field, column)
        faults += found

    notes = {
        "types": {column: _TYPE_NAMES[field] for field, column in columns.items()},
        "ignored": [column for column in table.columns if column not in columns.values()],
    }
    parsed = split_rows(table, pl.DataFrame(values), faults, columns, notes)
    if "rating" in columns and "event" not in columns:
        parsed = _skip_blanks_of_rated_pairs(parsed)
    is_like = parsed.rows["rating"].is_null() & parsed.rows["event"].is_null()
    if is_like.any() and parsed.rows["rating"].count():
        parsed.notes["warnings"].append(f"rows without a rating ({is_like.sum():,}) are likes, unless the pair has one")
    return parsed


def _skip_blanks_of_rated_pairs(parsed: ParsedFile) -> ParsedFile:
    """Leave out and count the rows without a rating whose pair has one in another row. As likes they could undo it."""
    is_blank = parsed.rows["rating"].is_null()
    if not is_blank.any():
        return parsed
    blanks = parsed.rows.select("line", "user_id", "item_id").filter(is_blank)
    rated = parsed.rows.select("user_id", "item_id").filter(~is_blank)
    skipped = blanks.join(rated, on=["user_id", "item_id"], how="semi")["line"]
    rows = parsed.rows.filter(~pl.col("line").is_in(skipped.implode()))
    return ParsedFile(rows, parsed.rejects, parsed.notes | {"skipped_as_blank": len(skipped)})


def _match_columns(table: Table, fields: Fields) -> dict[str, str]:
    """Return each field's column. Without a header, a third and last column may hold times in place of ratings."""
    columns = fields.match(table.columns, table.has_header)
    by_position = not table.has_header and "rating" not in fields.options.columns
    ends_with_rating = list(columns) == ["user_id", "item_id", "rating"]
    if by_position and ends_with_rating and look_like_times(table.rows[columns["rating"]]):
        columns["timestamp"] = columns.pop("rating")
    return columns


def _check_unused_columns(table: Table, fields: Fields, columns: dict[str, str]) -> None:
    """Refuse a file whose ratings may stand under an unknown name, and warn of one whose times may."""
    settled = {*columns.values(), *fields.ignored(table.columns)}
    all_likes = "rating" not in columns and "event" not in columns
    for column in table.columns:
        if column in settled:
            continue
        # Ratings under an unknown name would all be stored as likes, the worst of them too.
        if all_likes and _look_like_ratings(table.rows[column]):
            raise InvalidError(
                f"there is no rating column, but {column!r} may be one; pass --column rating={quote(column)} "
                f"if it is, or --ignore {quote(column)} to read every row as a like"
            )
        if "timestamp" not in columns and look_like_times(table.rows[column]):
            table.warnings.append(f"the rows are undated; --column timestamp={quote(column)} would date them")


def _look_like_ratings(cells: pl.Series) -> bool:
    sample = cells.drop_nulls().head(1000)
    if name_key(cells.name) in _VERDICT_COLUMNS:
        return sample.n_unique() > 1
    with_points = sample.str.replace(",", ".", literal=True)
    numbers = with_points.cast(pl.Float64, strict=False).drop_nulls()
    mostly_numbers = 2 * len(numbers) > len(sample)
    are_small = numbers.is_between(-10, 10).all()
    are_row_numbers = len(numbers) > 2 and (numbers.diff() == 1).all()
    are_all_ones = (numbers == 1).all()
    return mostly_numbers and are_small and not are_row_numbers and not are_all_ones


def _read_event_column(
    table: Table, column: str, allowed: Collection[str], ratings: pl.Series
) -> tuple[pl.Series, list[Fault]]:
    cells = table.rows[column].replace("", None)
    by_lower_case = {name.lower(): name for name in allowed}
    events = cells.str.to_lowercase().replace_strict(by_lower_case, default=None, return_dtype=pl.String)
    unknown = cells.is_not_null() & events.is_null()
    beside_rating = events.is_not_null() & ratings.is_not_null()
    return events, [
        Fault(unknown, f"is not one of {listing(sorted(allowed))}", "event", column),
        Fault(beside_rating, "stands beside a rating; a row has one or the other", "event", column),
    ]
