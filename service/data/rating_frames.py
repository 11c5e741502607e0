"""Store the ratings, likes and events that were read from a file."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from service.data import scale as scales
from service.data.scale import RatingScale
from service.jobs.progress import Progress
from service.store import Store
from storage.data import aliases, rating_writes, rows
from storage.data.merge_statements import Rules
from storage.data.ratings import Contents
from storage.data.rows import Kind
from storage.db import incoming
from storage.schema.history_tables import Origin
from storage.values.events import LIKE, RATING

# Where each phase starts on the progress bar. Reading starts at 0.
_STAGING = 0.2
_STORING = 0.7


def store_frame(
    store: Store,
    frame: pl.DataFrame,
    contents: Contents,
    scale: RatingScale,
    progress: Progress,
    save_scale: bool = False,
    replace: bool = False,
    likes_yield: bool = False,
) -> tuple[int, dict[str, int]]:
    """Store the rows in one transaction. Return how many are distinct, and their counts for the import's summary.

    `contents` is what the store held before. `replace` lets an undated count replace a higher one. With `likes_yield`,
    a like that would override a stored rating is skipped.
    """
    frame = _as_incoming(frame, scale)
    rules = Rules(
        frozenset(frame["kind"].unique()),
        lower_undated=replace,
        likes_yield=likes_yield,
        likes_win_ties=contents.has_ratings and not likes_yield and (frame["event"] == LIKE).any(),
        all_new=not any(contents),
    )
    item_ids = frame["item_id"].filter(frame["kind"] != Kind.IMPRESSION.value).unique().to_list()

    def report(share: float) -> None:
        progress(_STAGING + share * (_STORING - _STAGING), "staging" if share < 1 else "storing")

    def merge(targets: aliases.Targets) -> tuple[int, dict[str, int]]:
        varying, constants = rows.combine_frame(frame, targets)
        user_ids = varying["user_id"].unique().to_list()
        table = incoming.declare("ratings", **{name: rows.COLUMN_TYPES[name] for name in varying.columns})
        with incoming.staged(store, table, varying, report) as (connection, staged):
            complete_rows = staged._replace(source=_with_constants(table, constants))
            skipped = rating_writes.merge(connection, rating_writes.Batch(complete_rows, user_ids, item_ids), rules)
            if save_scale:
                scales.save(connection, scale)
        return len(varying), {
            "users": len(user_ids),
            "items": varying["item_id"].n_unique(),
            "skipped_as_deleted": skipped.as_deleted,
            "skipped_as_rated": skipped.as_rated,
        }

    return aliases.follow(store, frame["user_id"].unique().to_list(), merge)


def _as_incoming(frame: pl.DataFrame, scale: RatingScale) -> pl.DataFrame:
    """Return the frame with the columns of an `IncomingRow`."""
    is_rating = pl.col("rating").is_not_null()
    is_impression = pl.col("event").is_in(list(scale.impressions))
    kind = pl.when(is_rating).then(Kind.RATING.value).when(is_impression).then(Kind.IMPRESSION.value)
    frame = frame.with_columns(
        kind=kind.otherwise(Kind.EVENT.value).cast(pl.Int8),
        event=pl.when(is_rating).then(pl.lit(RATING)).otherwise(pl.col("event").fill_null(LIKE)),
        count=pl.col("count").fill_null(1),
        origin=pl.lit(Origin.GIVEN.value, pl.Int8),
    )
    return frame.select(name for name in rows.COLUMN_TYPES if name != "alias_id")


def _with_constants(table: sa.Table, constants: dict[str, Any]) -> sa.FromClause:
    columns = [sa.cast(value, rows.COLUMN_TYPES[name]).label(name) for name, value in constants.items()]
    return sa.select(table, *columns).subquery("incoming")
