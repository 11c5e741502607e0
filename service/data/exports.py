"""Export the store's ratings, items or users to a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from service.data.entities import KINDS
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import ratings
from storage.db import bulk, paging
from storage.values.events import EVENTS


def export(
    store: Store, kind: Literal["ratings", "items", "users"], target: Path | BinaryIO, progress: Progress
) -> int:
    """Write the data as it stood at one moment, and return the number of rows written."""
    with store.snapshot() as connection:
        if kind == "ratings":
            total = ratings.count(connection)
            pairs = _with_progress(ratings.frames(connection), total, progress)
            return files.write_ratings(target, map(_as_posted_rows, pairs))
        query = KINDS[kind].storage.LISTED
        total = paging.count(connection, query)
        frames = bulk.read(connection, query.order_by("id"))
        return files.write_entities(target, kind, _with_progress(frames, total, progress))


def _with_progress(frames: Iterator[pl.DataFrame], total: int, progress: Progress) -> Iterator[pl.DataFrame]:
    done = 0
    for frame in frames:
        yield frame
        done += len(frame)
        progress(done / total, "writing")


def _as_posted_rows(pairs: pl.DataFrame) -> pl.DataFrame:
    """Unfold each stored pair of user and item into a row for its rating and a row for each of its events."""
    no_event = pl.lit(None, pl.String)
    no_rating = pl.lit(None, pl.Float64)
    rated = pairs.filter("explicit")
    parts = [rated.select("user_id", "item_id", "rating", "timestamp", event=no_event)]
    for name, bit in EVENTS.items():
        with_event = pairs.filter((pl.col("events") & bit) > 0)
        parts.append(
            with_event.select("user_id", "item_id", rating=no_rating, timestamp="event_timestamp", event=pl.lit(name))
        )
    return pl.concat(parts)
