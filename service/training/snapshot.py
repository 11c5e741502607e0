"""One state of the store as a data set. This is where ids become indexes for training."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import orjson

from models.core.data import Attributes, Bools, Dataset
from service.data import scale as scales
from service.store import Store
from storage.data import items, ratings, users
from storage.operations import state
from storage.values import timestamps


@dataclass(frozen=True)
class Snapshot:
    data: Dataset
    user_ids: Sequence[str]  # both in the order of the ids, so that the same data gives the same arrays
    item_ids: Sequence[str]
    shown: Bools
    summary: dict[str, Any]  # which state this was
    generation: int = 0


def take(store: Store, progress: Callable[[float], None] = lambda share: None) -> Snapshot:
    import polars as pl  # web workers use this module's types, and must not start Polars' threads

    taken_at = timestamps.now()
    with store.snapshot() as connection:
        shared, changes, total = state.read(connection), users.total_changes(connection), ratings.count(connection)
        user_rows, item_rows = users.everything(connection), items.everything(connection)
        user_ids, item_ids = [row[0] for row in user_rows], [row[0] for row in item_rows]
        indexes = (
            pl.col("user_id").cast(pl.Enum(user_ids)).to_physical(),
            pl.col("item_id").cast(pl.Enum(item_ids)).to_physical(),
        )
        columns: list[Any] = [np.empty(total, kind) for kind in (np.int32, np.int32, np.float32, np.float64, np.int8)]
        done = 0
        for frame in ratings.signals(connection):
            for column, series in zip(columns, frame.with_columns(indexes), strict=True):
                column[done : done + len(frame)] = series.to_numpy()
            done += len(frame)
            progress(done / total)
    scale = scales.of(shared.scale)
    owners, rated, values, times, events = columns
    data = Dataset.of(
        scale.for_models,
        owners,
        rated,
        values,
        times / timestamps.SECOND,
        strengths=scale.strengths[events],
        user_attributes=_attributes(user_rows),
        item_attributes=_attributes(item_rows),
    )
    summary = {
        "ratings": total,
        "users": len(user_ids),
        "items": len(item_ids),
        "scale": asdict(scale),
        "changes": changes,
        "catalogue_revision": shared.catalogue_revision,
        "taken_at": taken_at,
    }
    return Snapshot(data, user_ids, item_ids, np.array([row[2] for row in item_rows], bool), summary, shared.generation)


def _attributes(rows: Sequence[Any]) -> list[Attributes]:
    return [orjson.loads(row[1]) for row in rows]
