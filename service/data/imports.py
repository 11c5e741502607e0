"""Import a file of ratings, items or users into the store."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, Literal

import polars as pl

from cascade_errors import InvalidError
from service.data import scale as scales
from service.data.entities import KINDS
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import items, rating_writes, ratings, users
from storage.db import incoming
from storage.db.database import writing
from storage.files import ParsedFile, ReadOptions
from storage.operations import state
from storage.values.events import EVENTS

_SHOWN_BAD_ROWS = 5

# Where each phase starts on the progress bar. Reading starts at 0.
_STAGING = 0.2
_STORING = 0.7


def import_ratings(
    store: Store,
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    ends: tuple[float, float] | None = None,
    like: float | None = None,
) -> dict[str, Any]:
    """Store a file of ratings in one transaction, and return a summary of what was read and stored.

    A bad row stops the import, unless `rejects` names a file for such rows. `ends` and `like` change the store's
    scale. A store that has no scale yet takes one from the file.
    """
    with store.connect() as connection:
        stored_scale = state.read(connection).scale
        # Ratings that were posted under the default scale have settled it too.
        is_settled = bool(ends or stored_scale or ratings.extremes(connection))
    scale = scales.of(stored_scale)
    allowed_range = None
    if is_settled:
        scale = scale.changed(ends, like)
        allowed_range = (scale.low, scale.high)

    progress(0, "reading")
    parsed = files.read_ratings(source, options, allowed_range, events=EVENTS)
    _set_aside_or_refuse(parsed, rejects)

    inferred_ends = None
    if not is_settled:
        inferred_ends = _infer_ends(parsed.rows)
        scale = scale.changed(inferred_ends, like)

    event_bit = pl.col("event").replace_strict(EVENTS, default=0, return_dtype=pl.Int16)
    rows = rating_writes.newest_of_frame(parsed.rows.with_columns(event_bit))
    has_events = (rows["event"] != 0).any()
    with store.connect() as connection, _staged(connection, rating_writes.INCOMING, rows, progress) as staged:
        progress(_STORING, "storing")
        with writing(connection):
            if ends or inferred_ends or like is not None:
                scales.save(connection, scale)
            skipped = rating_writes.merge(connection, staged, has_events=has_events)
    return _summary(parsed, rows) | {
        "users": rows["user_id"].n_unique(),
        "items": rows["item_id"].n_unique(),
        "skipped_as_deleted": skipped,
        "scale": asdict(scale) | {"inferred": inferred_ends is not None},
    }


def import_entities(
    store: Store,
    kind: Literal["items", "users"],
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    hide_missing: bool = False,
) -> dict[str, Any]:
    """Store a file of items or users in one transaction, and return a summary of what was read and stored.

    A bad row stops the import, unless `rejects` names a file for such rows. `hide_missing` hides the items that the
    file does not list.
    """
    progress(0, "reading")
    parsed = files.read_entities(source, options, kind)
    if hide_missing and len(parsed.rejects):
        # An item whose row was set aside would count as missing, and be hidden.
        raise InvalidError(_describe_bad_rows(parsed))
    _set_aside_or_refuse(parsed, rejects)

    rows = parsed.rows.unique("id", keep="last").sort("id")
    table = KINDS[kind].storage.INCOMING
    with store.connect() as connection, _staged(connection, table, rows, progress) as staged:
        progress(_STORING, "storing")
        with writing(connection):
            if kind == "items":
                counts = items.merge(connection, staged, hide_missing)
            else:
                counts = users.merge(connection, staged, sync=True)
    return _summary(parsed, rows) | counts


def _infer_ends(rows: pl.DataFrame) -> tuple[float, float] | None:
    """Return the smallest usual scale that fits the ratings, or None if the rows are all likes and events."""
    lowest, highest = rows.select(lowest=pl.min("rating"), highest=pl.max("rating")).row(0)
    if lowest is None:
        return None
    return scales.smallest_usual(lowest, highest)


def _staged(
    connection: Any, table: Any, rows: pl.DataFrame, progress: Progress
) -> AbstractContextManager[incoming.Incoming]:
    """Copy the rows to a temporary table, and report that phase's progress."""

    def report(share: float) -> None:
        progress(_STAGING + share * (_STORING - _STAGING), "staging")

    return incoming.staged(connection, table, rows, report)


def _set_aside_or_refuse(parsed: ParsedFile, rejects: Path | None) -> None:
    """Write the bad rows to `rejects`. Raise if they have nowhere to go, or if no row is good."""
    if rejects:
        files.write_rejects(rejects, parsed)
    if parsed.rejects.is_empty():
        return
    if not rejects:
        raise InvalidError(f"{_describe_bad_rows(parsed)}\nMend them, or set them aside with --rejects FILE.")
    if parsed.rows.is_empty():
        raise InvalidError(_describe_bad_rows(parsed))


def _describe_bad_rows(parsed: ParsedFile) -> str:
    count = len(parsed.rejects)
    noun = "row" if count == 1 else "rows"
    message = f"nothing was stored: {count:,} bad {noun}"
    for line, reason in parsed.rejects.select("line", "reason").head(_SHOWN_BAD_ROWS).rows():
        message += f"\n  line {line}: {reason}"
    return message


def _summary(parsed: ParsedFile, distinct_rows: pl.DataFrame) -> dict[str, Any]:
    return {
        "rows": len(parsed.rows),
        "duplicates": len(parsed.rows) - len(distinct_rows),
        "rejected": len(parsed.rejects),
        "file": parsed.notes,
    }
