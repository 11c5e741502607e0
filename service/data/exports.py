"""Export the store's ratings, items or users to a file."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from service.data.entities import KINDS
from service.jobs.progress import Progress
from service.store import Store
from storage import files
from storage.data import events
from storage.db import bulk, paging


def export(
    store: Store, kind: Literal["ratings", "items", "users"], target: Path | BinaryIO, progress: Progress
) -> int:
    """Write the data as it stood at one moment, and return the number of rows written."""
    with store.snapshot() as connection:
        if kind == "ratings":
            rows = _with_progress(events.frames(connection), events.count_all(connection), progress)
            return files.write_ratings(target, rows)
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
