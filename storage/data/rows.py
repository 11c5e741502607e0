"""Ratings, likes and events on their way into the store, and what becomes of equal ones in a batch or a file.

A pair has one rating, so the newest wins. An event or a like is identified by its user, item, type and timestamp,
and equal ones add up.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import ArrayLike, NDArray

from storage.data import newest_wins
from storage.data.aliases import Targets
from storage.schema.history_tables import Origin, events, impressions, ratings
from storage.schema.tables import Id
from storage.values.events import LIKE, MAX_COUNT, MAX_VALUE

if TYPE_CHECKING:
    import polars as pl


class Kind(IntEnum):
    """The table that a row goes to."""

    RATING = 0
    EVENT = 1  # likes too
    IMPRESSION = 2


KIND_TABLES = {Kind.RATING: ratings, Kind.EVENT: events, Kind.IMPRESSION: impressions}


class IncomingRow(NamedTuple):
    """One posted row."""

    user_id: str
    item_id: str
    kind: int
    event: str  # the name of a type, "like" or "rating"
    rating: float | None
    timestamp: int | None
    count: int = 1  # type: ignore[assignment]
    value: float | None = None
    basket_id: str | None = None
    list_id: str | None = None
    origin: int = Origin.GIVEN
    alias_id: str | None = None  # the id that it was sent under, if that user has been merged into `user_id`


COLUMN_TYPES: dict[str, Any] = {
    "user_id": Id,
    "item_id": Id,
    "kind": sa.SmallInteger,
    "event": Id,
    "rating": sa.Double,
    "timestamp": sa.BigInteger,
    "count": sa.BigInteger,
    "value": sa.Double,
    "basket_id": sa.Text,
    "list_id": sa.Text,
    "origin": sa.SmallInteger,
    "alias_id": Id,
}


def combine(rows: Sequence[IncomingRow], targets: Targets | None = None) -> list[IncomingRow]:
    """Return one row for each identity, with each alias in `targets` replaced by its user."""
    if targets:
        rows = [
            row._replace(user_id=targets[row.user_id], alias_id=row.user_id) if row.user_id in targets else row
            for row in rows
        ]
    rows = _without_replaced_ratings(rows)
    numbers: dict[tuple[Any, ...], int] = {}
    keys = [numbers.setdefault(_identity(row), len(numbers)) for row in rows]
    if len(numbers) == len(rows):
        return list(rows)
    times = [newest_wins.UNDATED if row.timestamp is None else row.timestamp for row in rows]
    adds_up = [row.kind != Kind.RATING for row in rows]
    values = np.array([row.value for row in rows], float)
    has_list_id = [row.list_id is not None for row in rows]
    combined = _combine(keys, times, adds_up, [row.count for row in rows], values, has_list_id)
    return [
        rows[position]._replace(
            count=int(count), value=None if np.isnan(value) else float(value), list_id=rows[list_position].list_id
        )
        for position, count, value, list_position in zip(*combined, strict=True)
    ]


class CombinedFrame(NamedTuple):
    """A file's rows. Most of its columns have one value throughout, which is not worth sorting or staging."""

    varying: "pl.DataFrame"
    constants: dict[str, Any]


def combine_frame(frame: "pl.DataFrame", targets: Targets) -> CombinedFrame:
    """Do as `combine` with a file's rows, and put them in the order of their tables' keys: the fastest to insert."""
    import polars as pl

    if targets:
        user_id = pl.col("user_id")
        frame = frame.with_columns(
            user_id.replace(targets), alias_id=pl.when(user_id.is_in(list(targets))).then(user_id)
        )
    # As enums the texts sort, and take room, as numbers.
    frame = frame.cast({name: pl.Enum(frame[name].unique().sort()) for name in ("user_id", "item_id", "event")})
    others = frame.drop("user_id", "item_id")
    constants = {column.name: column[0] for column in others if column.eq_missing(column.head(1)).all()}

    def column(name: str) -> pl.Expr:
        return (
            pl.repeat(constants[name], pl.len(), dtype=others[name].dtype).alias(name)
            if name in constants
            else pl.col(name)
        )

    time = column("timestamp").fill_null(newest_wins.UNDATED)
    adds_up = column("kind") != Kind.RATING
    identity = [pl.col("user_id"), pl.when(adds_up).then(time).otherwise(0).alias("time"), "item_id", column("event")]
    frame = frame.drop(constants).sort(identity, maintain_order=True)
    keys = frame.select(pl.struct(identity).rle_id()).to_series().to_numpy()
    if keys[-1] + 1 == len(frame):
        return CombinedFrame(frame, constants)
    columns = frame.select(time, adds_up, column("count"), column("value"), column("list_id").is_not_null())
    combined = _combine(keys, *(each.to_numpy() for each in columns))
    merged = {"count": pl.Series(combined.counts)}
    if not np.isnan(combined.values).all():
        merged["value"] = pl.Series(combined.values, nan_to_null=True)
    if "list_id" not in constants:
        merged["list_id"] = frame["list_id"].gather(combined.list_positions)
    constants = {name: value for name, value in constants.items() if name not in merged}
    return CombinedFrame(frame[combined.positions].with_columns(**merged), constants)


def _without_replaced_ratings(rows: Sequence[IncomingRow]) -> list[IncomingRow]:
    """Leave out a rating that is followed by a like of the same time. In the store, a rating wins such a tie."""
    kept = []
    liked_later = set()
    for row in reversed(rows):
        moment = (row.user_id, row.item_id, row.timestamp)
        if row.event == LIKE:
            liked_later.add(moment)
        if row.kind != Kind.RATING or moment not in liked_later:
            kept.append(row)
    return kept[::-1]


def _identity(row: IncomingRow) -> tuple[Any, ...]:
    time = None if row.kind == Kind.RATING else row.timestamp
    return row.user_id, time, row.item_id, row.event


class _Combined(NamedTuple):
    positions: NDArray[np.intp]  # of the row that stands for each identity
    counts: NDArray[np.int64]
    values: NDArray[np.float64]  # NaN where no row has one
    list_positions: NDArray[np.intp]  # of the row whose list id it keeps: the last that has one


def _combine(
    keys: ArrayLike, times: ArrayLike, adds_up: ArrayLike, counts: ArrayLike, values: ArrayLike, has_list_id: ArrayLike
) -> _Combined:
    """`keys` numbers the rows' identities from 0."""
    keys = np.asarray(keys, np.intp)
    positions = newest_wins.winners(keys, times)
    counted = np.array(adds_up, bool)
    counted[positions] = True
    total_counts = np.bincount(keys, np.where(counted, counts, 0)).astype(np.int64)
    valued = counted & ~np.isnan(values)
    total_values = np.bincount(keys, np.where(valued, values, 0)).astype(np.float64)
    total_values[np.bincount(keys, valued) == 0] = np.nan
    attributed = np.flatnonzero(counted & np.asarray(has_list_id, bool))
    list_positions = positions.copy()
    list_positions[keys[attributed]] = attributed
    # Within the limits of a single row, so that an export can be imported again.
    total_counts = total_counts.clip(max=MAX_COUNT)
    total_values = total_values.clip(-MAX_VALUE, MAX_VALUE)
    return _Combined(positions, total_counts, total_values, list_positions)
