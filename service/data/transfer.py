"""Import and export files."""

from collections.abc import Iterator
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
from storage.db import bulk, incoming, paging
from storage.db.database import writing
from storage.files import Reading, ReadOptions
from storage.operations import state
from storage.values.events import EVENTS

Entities = Literal["items", "users"]
_SHOWN_FAULTS = 5


def import_ratings(
    store: Store,
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    ends: tuple[float, float] | None = None,
    like: float | None = None,
) -> dict[str, Any]:
    """Store all of the file or, with `rejects`, all of its good rows; else nothing."""
    with store.connect() as connection:
        stored = state.read(connection).scale
        # Ratings that were posted under the default scale have settled it too.
        infer = not (ends or stored or ratings.extremes(connection))
    old = scales.of(stored)
    scale = old if infer else old.changed(ends, like)
    progress(0, "reading")
    reading = files.read_ratings(source, options, None if infer else (scale.low, scale.high), events=EVENTS)
    _set_aside(reading, rejects)
    lowest, highest = reading.rows.select(low=pl.min("rating"), high=pl.max("rating")).row(0)
    inferred = infer and lowest is not None
    if infer:
        scale = old.changed(scales.smallest_usual(lowest, highest) if inferred else None, like)

    event = pl.col("event").replace_strict(EVENTS, default=0, return_dtype=pl.Int16)
    rows = rating_writes.newest_of_frame(reading.rows.with_columns(event))
    with store.connect() as connection, _staged(connection, rating_writes.INCOMING, rows, progress) as staged:
        progress(0.7, "storing")
        with writing(connection):
            if ends or inferred or like is not None:
                scales.save(connection, scale)
            skipped = rating_writes.merge(connection, staged, has_events=(rows["event"] != 0).any())
    return _summary(reading, rows) | {
        "users": rows["user_id"].n_unique(),
        "items": rows["item_id"].n_unique(),
        "skipped_as_deleted": skipped,
        "scale": asdict(scale) | {"inferred": inferred},
    }


def import_entities(
    store: Store,
    kind: Entities,
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    hide_missing: bool = False,
) -> dict[str, Any]:
    progress(0, "reading")
    reading = files.read_entities(source, options, kind)
    if hide_missing and rejects and len(reading.rejects):
        rejects = None  # an item whose row was set aside would be hidden
    _set_aside(reading, rejects, hide_missing)
    rows, storage = reading.rows.unique("id", keep="last").sort("id"), KINDS[kind].storage
    with store.connect() as connection, _staged(connection, storage.INCOMING, rows, progress) as staged:
        progress(0.7, "storing")
        with writing(connection):
            if kind == "items":
                counts = items.merge(connection, staged, hide_missing)
            else:
                counts = users.merge(connection, staged, sync=True)
    return _summary(reading, rows) | counts


def _staged(connection: Any, table: Any, rows: pl.DataFrame, progress: Progress) -> Any:
    return incoming.staged(connection, table, rows, lambda share: progress(0.2 + 0.5 * share, "staging"))


def _set_aside(reading: Reading, rejects: Path | None, hide_missing: bool = False) -> None:
    if rejects:
        files.write_rejects(rejects, reading)
    if len(reading.rejects) and not (rejects and len(reading.rows)):
        first = reading.rejects.select("line", "reason").head(_SHOWN_FAULTS).rows()
        faults = "".join(f"\n  line {line}: {reason}" for line, reason in first)
        advice = "" if rejects or hide_missing else "\nMend them, or set them aside with --rejects FILE."
        count = len(reading.rejects)
        raise InvalidError(f"nothing was stored: {count:,} bad row{'s' * (count > 1)}{faults}{advice}")


def _summary(reading: Reading, distinct: pl.DataFrame) -> dict[str, Any]:
    return {
        "rows": len(reading.rows),
        "duplicates": len(reading.rows) - len(distinct),
        "rejected": len(reading.rejects),
        "file": reading.notes,
    }


def export(store: Store, kind: Literal["ratings"] | Entities, target: Path | BinaryIO, progress: Progress) -> int:
    """Write one state of the data, and return the number of rows."""
    with store.snapshot() as connection:
        if kind == "ratings":
            pairs = _counted(ratings.frames(connection), ratings.count(connection), progress)
            return files.write_ratings(target, map(_as_posted, pairs))
        listed = KINDS[kind].storage.LISTED
        frames = _counted(bulk.read(connection, listed.order_by("id")), paging.count(connection, listed), progress)
        return files.write_entities(target, kind, frames)


def _counted(frames: Iterator[pl.DataFrame], total: int, progress: Progress) -> Iterator[pl.DataFrame]:
    done = 0
    for frame in frames:
        yield frame
        done += len(frame)
        progress(done / total, "writing")


def _as_posted(pairs: pl.DataFrame) -> pl.DataFrame:
    """A row for each pair's rating, and one for each of its events."""
    ids = ("user_id", "item_id")
    explicit = pairs.filter("explicit").select(*ids, "rating", "timestamp", event=pl.lit(None, pl.String))
    events = (
        pairs.filter(pl.col("events") & bit > 0).select(
            *ids, rating=pl.lit(None, pl.Float64), timestamp="event_timestamp", event=pl.lit(name)
        )
        for name, bit in EVENTS.items()
    )
    return pl.concat([explicit, *events])
