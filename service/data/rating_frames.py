"""Store the ratings, likes and events that were read from a file."""

from contextlib import suppress
from typing import Any

import polars as pl
import sqlalchemy as sa

from service.data import imports
from service.data import scale as scales
from service.data.scale import RatingScale
from service.jobs.progress import Progress
from service.store import Store
from storage.data import aliases, rating_writes, ratings, rows
from storage.data.rows import Kind
from storage.db import incoming
from storage.schema.history_tables import Origin
from storage.values.events import LIKE, RATING

_OPTIONAL_COLUMNS = {"count": pl.Int64, "value": pl.Float64, "basket_id": pl.String, "list_id": pl.String}


def store_frame(
    store: Store,
    frame: pl.DataFrame,
    scale: RatingScale,
    progress: Progress,
    save_scale: bool = False,
    replace: bool = False,
    likes_yield: bool = False,
) -> dict[str, int]:
    """Store the rows in one transaction, and return their counts for the import's summary.

    `replace` lets an undated count replace a higher one. With `likes_yield`, a like that would override a stored
    rating is skipped.
    """
    frame = _as_incoming(frame, scale)
    with store.connect() as connection:
        may_tie = ratings.any_rating(connection) and (frame["event"] == LIKE).any()
        is_first_import = not ratings.exist(connection)
    rules = rating_writes.Rules(
        frozenset(frame["kind"].unique()),
        lower_undated=replace,
        likes_yield=likes_yield,
        likes_win_ties=may_tie and not likes_yield,
        all_new=is_first_import,
    )
    while True:
        combined = rows.combine_frame(_follow_aliases(store, frame))
        with suppress(rating_writes.AliasError):  # one of the users was merged just now
            skipped = _merge(store, combined, rules, scale if save_scale else None, progress)
            break
    return {
        "duplicates": len(frame) - len(combined),
        "users": combined["user_id"].n_unique(),
        "items": combined["item_id"].n_unique(),
        "skipped_as_deleted": skipped.as_deleted,
        "skipped_as_rated": skipped.as_rated,
    }


def _as_incoming(frame: pl.DataFrame, scale: RatingScale) -> pl.DataFrame:
    """Return the frame with the columns of an `IncomingRow`."""
    absent = {name: pl.lit(None, kind) for name, kind in _OPTIONAL_COLUMNS.items() if name not in frame}
    is_rating = pl.col("rating").is_not_null()
    is_impression = pl.col("event").is_in(list(scale.impressions))
    kind = pl.when(is_rating).then(Kind.RATING.value).when(is_impression).then(Kind.IMPRESSION.value)
    frame = frame.with_columns(**absent).with_columns(
        kind=kind.otherwise(Kind.EVENT.value).cast(pl.Int8),
        event=pl.when(is_rating).then(pl.lit(RATING)).otherwise(pl.col("event").fill_null(LIKE)),
        count=pl.col("count").fill_null(1),
        origin=pl.lit(Origin.GIVEN.value, pl.Int8),
    )
    return frame.select(name for name in rows.COLUMN_TYPES if name != "alias_id")


def _follow_aliases(store: Store, frame: pl.DataFrame) -> pl.DataFrame:
    with store.connect() as connection:
        targets = aliases.targets(connection, frame["user_id"].unique())
    if not targets:
        return frame
    user_id = pl.col("user_id")
    return frame.with_columns(user_id.replace(targets), alias_id=pl.when(user_id.is_in(list(targets))).then(user_id))


def _merge(
    store: Store, frame: pl.DataFrame, rules: rating_writes.Rules, scale: RatingScale | None, progress: Progress
) -> rating_writes.Skipped:
    # Most files have few of the columns. One that has the same value throughout is not worth staging.
    constants = rows.constants(frame.drop("user_id", "item_id"))
    table = incoming.declare(
        "ratings", **{name: rows.COLUMN_TYPES[name] for name in frame.columns if name not in constants}
    )
    user_ids = frame["user_id"].unique().to_list()
    item_ids = frame["item_id"].filter(frame["kind"] != Kind.IMPRESSION.value).unique().to_list()
    with imports.staged(store, table, frame, progress) as (connection, staged):
        complete_rows = staged._replace(source=_with_constants(table, constants))
        skipped = rating_writes.merge(connection, rating_writes.Batch(complete_rows, user_ids, item_ids), rules)
        if scale:
            scales.save(connection, scale)
    return skipped


def _with_constants(table: sa.Table, constants: dict[str, Any]) -> sa.FromClause:
    columns = [sa.cast(value, rows.COLUMN_TYPES[name]).label(name) for name, value in constants.items()]
    return sa.select(table, *columns).subquery("incoming")
