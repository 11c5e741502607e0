"""One state of the store as a data set. This is where ids become indexes for training."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import orjson

from models.core.data import Bools, Dataset
from service.data import scale as scales
from service.store import Store
from storage.data import items, ratings, users
from storage.operations import state
from storage.values import timestamps

_COLUMNS = {"user_id": np.int32, "item_id": np.int32, "rating": np.float32, "time": np.float64, "events": np.int8}


@dataclass(frozen=True)
class Snapshot:
    """The data set, and the ids that its indexes stand for.

    Indexes follow the order of the ids, so that the same data gives the same arrays.
    """

    data: Dataset
    user_ids: Sequence[str]
    item_ids: Sequence[str]
    shown: Bools  # for each item: neither hidden nor deleted
    summary: dict[str, Any]  # counts and revisions, which a version keeps to tell what has changed since
    generation: int = 0


def take(store: Store, progress: Callable[[float], None] = lambda share: None) -> Snapshot:
    """Read all users, items and ratings, as they are at one moment."""
    taken_at = timestamps.now()
    with store.snapshot() as connection:
        current = state.read(connection)
        changes = users.total_changes(connection)
        user_rows = users.everything(connection)
        item_rows = items.everything(connection)
        user_ids = [user_id for user_id, _ in user_rows]
        item_ids = [item_id for item_id, _, _ in item_rows]
        columns = _read_ratings(connection, user_ids, item_ids, progress)
    scale = scales.of(current.scale)
    data = Dataset.of(
        scale.for_models,
        columns["user_id"],
        columns["item_id"],
        columns["rating"],
        columns["time"] / timestamps.SECOND,
        strengths=scale.strengths[columns["events"]],
        user_attributes=[orjson.loads(row.attributes) for row in user_rows],
        item_attributes=[orjson.loads(row.attributes) for row in item_rows],
    )
    summary = {
        "ratings": len(data),
        "users": len(user_ids),
        "items": len(item_ids),
        "scale": asdict(scale),
        "changes": changes,
        "catalogue_revision": current.catalogue_revision,
        "taken_at": taken_at,
    }
    shown = np.array([is_shown for _, _, is_shown in item_rows], bool)
    return Snapshot(data, user_ids, item_ids, shown, summary, current.generation)


def _read_ratings(
    connection: Any, user_ids: Sequence[str], item_ids: Sequence[str], progress: Callable[[float], None]
) -> dict[str, Any]:
    """Return an array for each column, with indexes in place of ids. The ids are never all held as text."""
    import polars as pl  # web workers use this module's types, and must not start Polars' threads

    user_index = pl.col("user_id").cast(pl.Enum(user_ids)).to_physical()
    item_index = pl.col("item_id").cast(pl.Enum(item_ids)).to_physical()
    total = ratings.count(connection)
    columns = {name: np.empty(total, dtype) for name, dtype in _COLUMNS.items()}
    done = 0
    for frame in ratings.signals(connection):
        indexed = frame.with_columns(user_index, item_index)
        for name, column in columns.items():
            column[done : done + len(frame)] = indexed[name].to_numpy()
        done += len(frame)
        progress(done / total)
    return columns
