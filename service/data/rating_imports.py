"""Import a file of ratings into the store."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from service.data import imports, rating_frames
from service.data import scale as scales
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import ratings
from storage.files import ReadOptions
from storage.files.columns.events import EventNames
from storage.operations import state


def import_ratings(
    store: Store,
    source: Path | BinaryIO,
    options: ReadOptions,
    progress: Progress,
    rejects: Path | None = None,
    ends: tuple[float, float] | None = None,
    like: float | None = None,
    replace: bool = False,
) -> dict[str, Any]:
    """Store a file of ratings or events in one transaction, and return a summary of what was read and stored.

    A bad row stops the import, unless `rejects` names a file for such rows. `ends` and `like` change the store's
    scale. A store that has no scale yet takes one from the file. `replace` lets the file lower an undated count.
    """
    with store.connect() as connection:
        stored_scale = state.read(connection).scale
        contents = ratings.contents(connection)
    # Ratings that were posted under the default scale have settled it too.
    is_settled = bool(ends or stored_scale or contents.has_ratings)
    scale = scales.of(stored_scale)
    strengths = EventNames(scale.events, options.events).strengths
    scale = scale.changed(events=strengths)
    allowed_range = None
    if is_settled:
        scale = scale.changed(ends, like)
        allowed_range = (scale.low, scale.high)

    progress(0, "reading")
    parsed = files.read_ratings(source, options, allowed_range, events=scale.events)
    imports.set_aside_or_refuse(parsed, rejects)

    inferred_ends = None
    if not is_settled:
        inferred_ends = _infer_ends(parsed.rows)
        scale = scale.changed(inferred_ends, like)

    save_scale = bool(ends or inferred_ends or strengths or like is not None)
    n_distinct = 0
    counts: dict[str, int] = {}
    if not parsed.rows.is_empty():  # a file may hold nothing but returns
        # Beside a column of events, as in an export, a blank rating is a like on purpose.
        likes_yield = "rating" in parsed.notes["columns"] and "event" not in parsed.notes["columns"]
        n_distinct, counts = rating_frames.store_frame(
            store, parsed.rows, contents, scale, progress, save_scale, replace, likes_yield
        )
    elif save_scale:
        scales.change(store, ends, like, strengths)
    summary = imports.summary(parsed, n_distinct) | counts
    return summary | {"scale": asdict(scale) | {"inferred": inferred_ends is not None}}


def _infer_ends(rows: pl.DataFrame) -> tuple[float, float] | None:
    """Return the smallest usual scale that fits the ratings, or None if the rows are all likes and events."""
    lowest, highest = rows.select(lowest=pl.min("rating"), highest=pl.max("rating")).row(0)
    if lowest is None:
        return None
    return scales.smallest_usual(lowest, highest)
