"""Decide which column of a file of ratings or events holds which field.

A column of ratings, event names or counts that was passed over would turn every row into a plain like, the dislikes
too. So such a column is read, or the import stops and names the options that settle it.
"""

from collections.abc import Sequence
from shlex import quote
from typing import NoReturn

from cascade_errors import InvalidError
from storage.files.columns import appearance
from storage.files.columns.events import EventNames, advise_on_names
from storage.files.columns.fields import Fields, listing, name_key
from storage.files.columns.times import look_like_times
from storage.files.formats.table import Table, unnamed
from storage.values.events import RATING

Columns = dict[str, str]  # the column of each field that has one

_FLATTEN = "write one event a line, with each field at the top level"


def choose_columns(table: Table, fields: Fields, names: EventNames, scale: tuple[float, float] | None) -> Columns:
    """Return each field's column. Raise InvalidError if one may have been mistaken, or passed over."""
    columns = _match(table, fields)
    if not table.has_header:
        _revise_positions(table, fields, columns, names, scale)
    if "event" not in columns:
        _find_events(table, fields, columns, names)
    if "rating" in columns and "event" not in columns:
        _leave_out_details_of_events(fields, columns)
    _check_count(table, fields, columns)
    _check_value(table, fields, columns)
    _check_unused(table, fields, columns, names)
    return {field: columns[field] for field in fields.known_names if field in columns}


def _match(table: Table, fields: Fields) -> Columns:
    try:
        return fields.match(table.columns, table.has_header)
    except InvalidError as error:
        nested = [column for column in table.columns if appearance.are_nested(table.rows[column])]
        if error.field or not nested:
            raise
        with_events = [column for column in nested if appearance.has_event_header(column)]
        if with_events:
            raise InvalidError(f"the events are nested in {with_events[0]!r}; {_FLATTEN}") from None
        raise InvalidError(f"{error}. If it is inside {nested[0]!r}, {_FLATTEN}") from None


def _unused(table: Table, fields: Fields, columns: Columns) -> list[str]:
    settled = {*columns.values(), *fields.ignored(table.columns)}
    return [column for column in table.columns if column not in settled]


def _revise_positions(
    table: Table, fields: Fields, columns: Columns, names: EventNames, scale: tuple[float, float] | None
) -> None:
    """Without a header, the third column is taken for ratings and the fourth for times. Mend that where it is wrong."""
    given = fields.options.columns
    guessed: Columns = {
        field: columns.pop(field) for field in ("rating", "timestamp") if field in columns.keys() - given
    }
    third = guessed.get("rating")
    unused = _unused(table, fields, columns)
    if "event" not in columns:
        for column in guessed.values():
            cells = table.rows[column]
            if appearance.look_like_events(cells, names) or (column == third and _are_all_words(table, column)):
                columns["event"] = column
                break

    only_times = unused == [third] and look_like_times(table.rows[unused[0]])
    if "event" in columns or "count" in columns or only_times:
        times = [column for column in unused if look_like_times(table.rows[column])]
        if times:
            columns.setdefault("timestamp", times[0])
        return

    columns.update(guessed)
    is_wide_scale = scale is not None and scale[1] > 10
    if third and not is_wide_scale and appearance.look_more_like_counts_than_ratings(table.rows[third]):
        raise InvalidError(
            f"{third!r} may hold counts rather than ratings; "
            f"say which with --column count={third} or --column rating={third}"
        )


def _are_all_words(table: Table, column: str) -> bool:
    return appearance.are_words(table.rows[column]) and not table.rows[column].has_nulls()


def _find_events(table: Table, fields: Fields, columns: Columns, names: EventNames) -> None:
    """Take the one unused column whose cells are all known events, or else ask about any that may hold events."""
    suspects = []
    for column in _unused(table, fields, columns):
        cells = table.rows[column]
        if appearance.are_nested(cells):
            if appearance.has_event_header(column) and not _is_all_rated(table, columns):
                raise InvalidError(f"{column!r} may hold events; {_FLATTEN}, or pass --ignore {quote(column)}")
        elif _may_hold_events(table, columns, column, names):
            suspects.append(column)
    if not suspects:
        return
    column = suspects[0]
    spellings = table.rows[column].drop_nulls().unique(maintain_order=True)
    meanings = {name: names.meaning(name) for name in spellings if name}
    unknown = [name for name, meaning in meanings.items() if meaning is None]
    displaces_ratings = _is_all_rated(table, columns) and set(meanings.values()) != {RATING}
    is_expected = not table.has_header or appearance.has_event_header(column) or bool(fields.options.events)
    may_be_category = len(meanings) == 1 and not is_expected  # such as "watch"
    if len(suspects) == 1 and not unknown and not displaces_ratings and not may_be_category:
        columns["event"] = column
        return

    to_read = f"--column event={quote(column)}"
    if displaces_ratings:
        to_read += f" --ignore {quote(columns['rating'])}"
    if "rating" in _possible_fields(table, columns, column):
        to_read += f" or --column rating={quote(column)}"
    to_ignore = _ignore_options(suspects)
    message = f"{column!r} may hold events ({listing(meanings)}); read it with {to_read}, or pass {to_ignore}."
    if unknown:
        message += f"\n{advise_on_names(unknown, names)}"
    raise InvalidError(message)


def _may_hold_events(table: Table, columns: Columns, column: str, names: EventNames) -> bool:
    cells = table.rows[column]
    if appearance.are_known_events(cells, names):
        return True
    # Where every row has a rating, none can become a like by mistake.
    if _is_all_rated(table, columns) or not appearance.look_like_events(cells, names):
        return False
    return not appearance.describes(table, column, columns["item_id"])


def _is_all_rated(table: Table, columns: Columns) -> bool:
    return "rating" in columns and not table.rows[columns["rating"]].has_nulls()


def _leave_out_details_of_events(fields: Fields, columns: Columns) -> None:
    """Drop what only events have from a file of ratings, such as the order that a review is about."""
    for field in ("value", "basket_id"):
        if field not in fields.options.columns:
            columns.pop(field, None)


def _check_count(table: Table, fields: Fields, columns: Columns) -> None:
    """Refuse counts beside ratings, and a column that is named like counts but describes the items."""
    column = columns.get("count")
    if column is None:
        return
    if "rating" in columns and "event" not in columns and (table.rows[column] != "1").any():
        raise InvalidError(
            f"a rating has no count; pass --ignore {quote(column)} to import the ratings, "
            f"or --ignore {quote(columns['rating'])} to import the counts"
        )
    is_doubtful = name_key(column) == "weight" and "count" not in fields.options.columns
    if is_doubtful and appearance.describes(table, column, columns["item_id"]):
        _ask(column, ["count"])


def _check_value(table: Table, fields: Fields, columns: Columns) -> None:
    """Refuse a column called `value` or `amount` that may hold something else than money."""
    column = columns.get("value")
    if column is None or "value" in fields.options.columns or "count" in columns:
        return
    header = name_key(column)
    if header not in ("value", "amount"):
        return
    possible = _possible_fields(table, columns, column)
    if header == "value" and "event" in columns and possible == ["count"]:
        return  # it is the API's name for an event's money
    if possible:
        _ask(column, [*possible, "value"])


def _check_unused(table: Table, fields: Fields, columns: Columns, names: EventNames) -> None:
    """Refuse a column that may hold ratings, counts or further events, and warn of one that may hold times."""
    doubts = {}
    for column in _unused(table, fields, columns):
        cells = table.rows[column]
        if "timestamp" not in columns and look_like_times(cells):
            table.warnings.append(f"the rows are undated; --column timestamp={quote(column)} would date them")
        possible = _possible_fields(table, columns, column)
        has_rival = "event" in columns and "event" not in fields.options.columns
        if has_rival and appearance.are_known_events(cells, names):
            possible = ["event"]
        if possible:
            doubts[column] = possible
    if doubts:
        column, *others = doubts
        _ask(column, doubts[column], others)


def _possible_fields(table: Table, columns: Columns, column: str) -> list[str]:
    """Return which of "rating" and "count" the file lacks, and this column may hold."""
    cells = table.rows[column]
    possible = []
    all_have_events = "event" in columns and not table.rows[columns["event"]].has_nulls()
    if "rating" not in columns and not all_have_events and appearance.look_like_ratings(cells):
        possible.append("rating")
    takes_counts = "count" not in columns and ("event" in columns or "rating" not in columns)
    if takes_counts and appearance.look_like_counts(cells):
        is_attribute = any(appearance.describes(table, column, columns[field]) for field in ("user_id", "item_id"))
        is_index = table.has_header and column == unnamed(0)  # a data frame's row numbers, perhaps shuffled
        if not is_attribute and not is_index:
            possible.append("count")
    return possible


def _ask(column: str, possible: list[str], others: Sequence[str] = ()) -> NoReturn:
    """Stop, and name the options that say what a column holds. `others` are further columns that are in doubt."""
    contents = " or ".join(f"{field}s" for field in possible)
    to_read = " or ".join(f"--column {field}={quote(column)}" for field in possible)
    to_ignore = _ignore_options([column, *others])
    raise InvalidError(f"{column!r} may hold {contents}; pass {to_read} if it does, or {to_ignore} if not")


def _ignore_options(columns: Sequence[str]) -> str:
    return " ".join(f"--ignore {quote(column)}" for column in columns)
