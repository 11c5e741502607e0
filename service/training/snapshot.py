"""One state of the store as a data set. This is where ids become indexes for training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from models.core.data import Bools, Dataset
from models.core.events import NO_BASKET, SAME_TIME, Events
from service.data import scale as scales
from service.data.scale import RatingScale
from service.store import Store
from storage.data import deletions, histories, items, ratings, users
from storage.data.histories import BY_TIME
from storage.operations import state
from storage.values import timestamps

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = {
    "users": np.int32,
    "items": np.int32,
    "ratings": np.float32,
    "times": np.float64,
    "strengths": np.float32,
    "counts": np.float32,
    "baskets": np.int32,
}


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
    """Read all users, items, ratings and events, as they are at one moment."""
    taken_at = timestamps.now()
    with store.snapshot() as connection:
        current = state.read(connection)
        changes = users.total_changes(connection)
        user_rows = users.everything(connection)
        item_rows = items.everything(connection)
        user_ids = [user_id for user_id, _ in user_rows]
        item_ids = [item_id for item_id, _, _ in item_rows]
        scale = scales.of(current.scale)
        last_deletion = deletions.last_of_a_user(connection)
        n_rows = ratings.count(connection)
        frames = _as_numbers(histories.frames(connection), user_ids, item_ids, scale)
        events = Events.of(scale.like, **_to_arrays(frames, n_rows, progress))
    user_attributes = [orjson.loads(row.attributes) for row in user_rows]
    item_attributes = [orjson.loads(row.attributes) for row in item_rows]
    data = Dataset.from_events(events, scale.for_models, user_attributes, item_attributes)
    summary = {
        "ratings": len(data),
        "rows": n_rows,
        "users": len(user_ids),
        "items": len(item_ids),
        "scale": asdict(scale),
        "changes": changes,
        "catalogue_revision": current.catalogue_revision,
        "taken_at": taken_at,
        "last_deletion": last_deletion,
    }
    shown = np.array([is_shown for _, _, is_shown in item_rows], bool)
    return Snapshot(data, user_ids, item_ids, shown, summary, current.generation)


def _as_numbers(
    frames: Iterable["pl.DataFrame"], user_ids: Sequence[str], item_ids: Sequence[str], scale: RatingScale
) -> Iterator["pl.DataFrame"]:
    """Turn stored rows into the columns of `Events.of`, a frame at a time, so that few ids are held as text."""
    import polars as pl  # web workers use this module's types, and must not start Polars' threads

    basket = pl.col("basket")
    # Orders are only compared within one user's history, so a hash of 30 bits tells them apart.
    order_number = (basket.hash() % 2**30).cast(pl.Int32) + 1
    shared = {
        "users": pl.col("user_id").cast(pl.Enum(user_ids)).to_physical(),
        "items": pl.col("item_id").cast(pl.Enum(item_ids)).to_physical(),
        "times": pl.col("time").cast(pl.Float64) / timestamps.SECOND,
        "counts": pl.col("count"),
        "baskets": pl.when(basket.is_null())
        .then(NO_BASKET)
        .when(basket == BY_TIME)
        .then(SAME_TIME)
        .otherwise(order_number),
    }
    strength = pl.col("event").replace_strict(scale.row_strengths, default=0.0, return_dtype=pl.Float32)
    missing = pl.lit(None, pl.Float32)
    for frame in frames:
        if "rating" in frame:
            yield frame.select(**shared, ratings="rating", strengths=missing)
        else:
            yield frame.select(**shared, ratings=missing, strengths=strength)


def _to_arrays(frames: Iterable["pl.DataFrame"], most_rows: int, progress: Callable[[float], None]) -> dict[str, Any]:
    """Return an array for each column. There are fewer than `most_rows` if a history is too long to be read whole."""
    columns = {name: np.empty(most_rows, dtype) for name, dtype in _COLUMNS.items()}
    done = 0
    for frame in frames:
        for name, column in columns.items():
            column[done : done + len(frame)] = frame[name].to_numpy()
        done += len(frame)
        progress(done / most_rows)
    return {name: column[:done] for name, column in columns.items()}
