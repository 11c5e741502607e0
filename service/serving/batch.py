"""Write every user's list to a file, a block of users at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import polars as pl

from models.numerics.parallel import parallel_map
from service.data.scale import RatingScale
from service.jobs.progress import Progress
from service.serving import item_attributes, lists, response, targets
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import Recommender, checked_scale
from service.serving.seen_cache import SeenByEvent
from service.serving.user_history import UserHistory
from service.store import Store
from service.training import cluster
from storage import files
from storage.data import histories, users
from storage.data.histories import StoredHistory
from storage.db import paging

_USERS_PER_BLOCK = 2000
_MIN_USERS_FOR_PROCESSES = 20_000  # starting the processes takes seconds
_COLUMNS = {"user_id": str, "rank": int, "item_id": str, "score": float, "predicted_rating": float, "source": str}

OutputRow = dict[str, Any]  # a listed item, with its user and its rank


def write_all(recommender: Recommender, options: Options, target: Path | BinaryIO, progress: Progress) -> int:
    """Write a row for each user and rank, and return the number of rows."""
    store = recommender.store
    revisions = recommender.revisions()
    loaded = recommender.model_cache.get(revisions, options.model)
    scale = checked_scale(options, revisions)
    with store.connect() as connection:
        n_users = paging.count(connection, users.LISTED)

    columns = dict(_COLUMNS)
    if options.explain:
        columns["explanation"] = str
    if options.attributes:
        columns["attributes"] = str
    schema = pl.Schema(columns)

    def seen_earlier(block: dict[str, StoredHistory]) -> list[SeenByEvent]:
        return [recommender.seen_cache.get(loaded, revisions.generation, each.progress) for each in block.values()]

    jobs = ((loaded, scale, options, block, seen_earlier(block)) for block in _read_blocks(store))
    with cluster.on_cluster(store.settings):
        blocks = parallel_map(_recommend_block, jobs, "processes" if n_users >= _MIN_USERS_FOR_PROCESSES else None)
        if options.attributes:
            blocks = (_with_attributes(store, rows, options.attributes) for rows in blocks)
        return files.write_frames(
            target, _to_frames(blocks, schema, n_users, progress), schema, json_column="attributes"
        )


def _read_blocks(store: Store) -> Iterator[dict[str, StoredHistory]]:
    """Yield all users' histories in the order of their ids. Each block is read in a transaction of its own."""
    last_id = ""
    while True:
        with store.snapshot() as connection:
            block = histories.after(connection, last_id, _USERS_PER_BLOCK)
        if not block:
            return
        last_id = next(reversed(block))
        yield block


def _recommend_block(
    loaded: LoadedModel,
    scale: RatingScale,
    options: Options,
    block: dict[str, StoredHistory],
    seen_earlier: list[SeenByEvent],
) -> list[OutputRow]:
    """Return the file's rows for these users."""
    rows = []
    for (user_id, stored), seen in zip(block.items(), seen_earlier, strict=True):
        target = targets.for_user(loaded, user_id, UserHistory.of(loaded, stored, scale, seen), options)
        page = lists.page(loaded, target, options)
        items = response.describe(loaded, target, page, options)
        for rank, item in enumerate(items, options.offset + 1):
            if options.explain:
                item["explanation"] = orjson.dumps(item["explanation"]).decode()
            rows.append(item | {"user_id": user_id, "rank": rank})
    return rows


def _with_attributes(store: Store, rows: list[OutputRow], names: Sequence[str]) -> list[OutputRow]:
    item_attributes.add(store, rows, names)
    return [row | {"attributes": orjson.dumps(row["attributes"]).decode()} for row in rows]


def _to_frames(
    blocks: Iterable[list[OutputRow]], schema: pl.Schema, n_users: int, progress: Progress
) -> Iterator[pl.DataFrame]:
    """Yield a data frame for each block, and report the progress once it is written."""
    for blocks_done, rows in enumerate(blocks, 1):
        yield pl.DataFrame({name: [row[name] for row in rows] for name in schema}, schema)
        users_done = min(blocks_done * _USERS_PER_BLOCK, n_users)
        progress(users_done / n_users, "recommending")
