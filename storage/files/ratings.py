"""Read a file of ratings, likes and events."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from storage.files.columns.amounts import read_counts, read_values
from storage.files.columns.cells import keep_where
from storage.files.columns.events import EventNames, read_events
from storage.files.columns.fields import EVENTS, QUANTITIES, RATINGS, Fields, name_key
from storage.files.columns.ids import read_ids, read_list_ids
from storage.files.columns.ratings import read_rating_column
from storage.files.columns.times import read_times
from storage.files.faults import Fault
from storage.files.formats.source import read_table
from storage.files.formats.table import Table
from storage.files.options import ReadOptions
from storage.files.parsed_file import ParsedFile, split_rows
from storage.files.rating_columns import Columns, choose_columns
from storage.values.events import LIKE, RATING, STRENGTHS

SCHEMA = {
    "user_id": pl.String,
    "item_id": pl.String,
    "rating": pl.Float64,
    "timestamp": pl.Int64,
    "event": pl.String,
    "count": pl.Int64,
    "value": pl.Float64,
    "basket_id": pl.String,
    "list_id": pl.String,
}
_TYPE_NAMES = {"rating": "number", "timestamp": "time", "event": "text", "count": "number", "value": "number"}


def read_ratings(
    source: Path | BinaryIO,
    options: ReadOptions,
    scale: tuple[float, float] | None = None,
    *,
    events: Collection[str] = STRENGTHS,
) -> ParsedFile:
    """Read and check a file. Its good rows have the columns of SCHEMA, and stay in the file's order.

    A rating outside `scale` makes a bad row. So does an event that neither `events`, the store's types, nor the
    options explain. A row with no rating and no event is a like, and one with no count counts once.
    """
    names = EventNames(events, options.events)
    fields = Fields(RATINGS | EVENTS, options)
    table = read_table(source, fields)
    columns = choose_columns(table, fields, names, scale)
    notes: dict[str, Any] = {
        "types": {column: _TYPE_NAMES.get(field, "id") for field, column in columns.items()},
        "ignored": [column for column in table.columns if column not in columns.values()],
    }

    values, faults = _read_fields(table, columns, options, names, scale)
    if "count" in columns and not columns.keys() & {"rating", "event"}:
        name = "purchase" if _is_quantity(columns["count"]) else "play"
        event = names.meaning(name)
        values = values.with_columns(event=pl.lit(event).replace([LIKE, RATING], None))
        notes["counts_read_as"] = f"{event} events (--event {name}=KNOWN chooses another type)"

    parsed = split_rows(table, values, faults, columns, notes)
    if "count" in columns:
        parsed = _skip_returns_and_zeros(parsed, columns["count"])
    if "rating" in columns and "event" not in columns:
        parsed = _skip_blanks_of_rated_pairs(parsed)
    by_type = parsed.rows["event"].drop_nulls().value_counts().sort("event")
    parsed.notes["events"] = dict(by_type.rows())
    return parsed


def _read_fields(
    table: Table, columns: Columns, options: ReadOptions, names: EventNames, scale: tuple[float, float] | None
) -> tuple[pl.DataFrame, list[Fault]]:
    """Return a typed row for each row of the table, and the faults of the bad ones."""
    nulls = {dtype: pl.repeat(None, table.rows.height, dtype=dtype, eager=True) for dtype in set(SCHEMA.values())}
    values = {field: nulls[dtype] for field, dtype in SCHEMA.items()}
    faults = []
    for field, column in columns.items():
        if field == "rating":
            values[field], found = read_rating_column(table, column, table.rows[column], options.decimal, scale)
        elif field == "timestamp":
            values[field], found = read_times(table, column, options)
        elif field == "count":
            values[field], found = read_counts(table, column, options.decimal)
        elif field == "value":
            values[field], found = read_values(table, column, options.decimal)
        elif field == "list_id":
            values[field], found = read_list_ids(table, column), []
        elif field == "event":
            continue
        else:
            values[field], found = read_ids(table, field, column, required=field in RATINGS)
        faults += found
    if "event" in columns:
        faults += _add_events(table, columns, options, names, scale, values)
    return pl.DataFrame(values), faults


def _add_events(
    table: Table,
    columns: Columns,
    options: ReadOptions,
    names: EventNames,
    scale: tuple[float, float] | None,
    values: dict[str, pl.Series],
) -> list[Fault]:
    """Put the events among the values, and return their faults. A row whose event is `rating` is a rating."""
    column = columns["event"]
    cells = table.rows[column]
    if "count" in columns:
        is_return = (values["count"] < 0).fill_null(False)
        cells = keep_where(cells, ~is_return)  # a return is skipped, whatever the file calls it
    events, unknown = read_events(cells, column, names)
    faults = [unknown]

    says_rating = events.eq_missing(RATING)
    if says_rating.any() and "rating" not in columns and "value" in columns:
        rating_cells = keep_where(table.rows[columns["value"]], says_rating)
        values["rating"], found = read_rating_column(table, columns["value"], rating_cells, options.decimal, scale)
        values["value"] = keep_where(values["value"], ~says_rating)
        faults += found

    is_rated = values["rating"].is_not_null()
    advice = "If another column holds the ratings, name it with --column rating=NAME."
    faults.append(Fault(says_rating & ~is_rated, "stands without a rating", "event", column, advice))
    beside_rating = "stands beside a rating; a row has one or the other"
    faults.append(Fault(is_rated & (events != RATING), beside_rating, "event", column))
    if "count" in columns:
        faults.append(Fault(is_rated & (values["count"] > 1), beside_rating, "count", columns["count"]))

    is_blank = table.rows[column].fill_null("") == ""
    if "rating" not in columns and is_blank.any():
        table.warnings.append(f"rows without an event ({is_blank.sum():,}) are likes")
    is_event = ~says_rating & (events != LIKE)
    values["event"] = events if is_event.all() else keep_where(events, is_event)
    return faults


def _is_quantity(column: str) -> bool:
    return name_key(column) in QUANTITIES.split()


def _skip_returns_and_zeros(parsed: ParsedFile, column: str) -> ParsedFile:
    """Leave out and count the rows whose count is negative, and those that happened 0 times."""
    count = pl.col("count")
    is_zero = count == 0
    # A shop's log gives the quantity 0 to the events that have none, such as views.
    has_no_count = pl.col("rating").is_not_null()
    if _is_quantity(column):
        has_no_count |= pl.col("event") != "purchase"
    rows = parsed.rows.with_columns(pl.when(is_zero & has_no_count).then(None).otherwise(count).alias("count"))
    skipped = rows.select(skipped_as_returns=(count < 0).sum(), skipped_as_zero=is_zero.sum()).row(0, named=True)
    if any(skipped.values()):
        rows = rows.filter(count.fill_null(1) > 0)
    return replace(parsed, rows=rows, notes=parsed.notes | skipped)


def _skip_blanks_of_rated_pairs(parsed: ParsedFile) -> ParsedFile:
    """Leave out and count the rows without a rating whose pair has one in another row. As likes they could undo it."""
    if not parsed.rows["rating"].has_nulls():
        return parsed
    is_rated = pl.col("rating").is_not_null()
    pair_is_rated = is_rated.any().over("user_id", "item_id")
    rows = parsed.rows.filter(is_rated | ~pair_is_rated)
    likes = rows["rating"].null_count()
    if likes:
        parsed.notes["warnings"].append(f"rows without a rating ({likes:,}) are likes, unless a rating is stored")
    return replace(parsed, rows=rows, notes=parsed.notes | {"skipped_as_blank": parsed.rows.height - rows.height})
