"""Write every user's list to a file, a block of users at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson
import polars as pl

from models.numerics.parallel import parallel_map
from service.jobs.progress import Progress
from service.serving import lists, response
from service.serving.lists import ListTarget
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import Recommender
from service.store import Store
from service.training import cluster
from storage import files
from storage.data import ratings, users
from storage.db import paging

_USERS_PER_BLOCK = 2000
_MIN_USERS_FOR_PROCESSES = 20_000  # starting the processes takes seconds
_COLUMNS = {"user_id": str, "rank": int, "item_id": str, "score": float, "predicted_rating": float, "source": str}

OutputRow = tuple[Any, ...]  # a value for each column of the file


class StoredUser(NamedTuple):
    """What the store holds about one user."""

    user_id: str
    rows: list[Any]  # (item id, rating, time, events)
    attributes: str  # as JSON


def write_all(recommender: Recommender, options: Options, target: Path | BinaryIO, progress: Progress) -> int:
    """Write a row for each user and rank, and return the number of rows."""
    store = recommender.store
    loaded = recommender.model_cache.get(recommender.revisions(), options.model)
    with store.connect() as connection:
        n_users = paging.count(connection, users.LISTED)

    columns = dict(_COLUMNS)
    if options.explain:
        columns["explanation"] = str
    schema = pl.Schema(columns)

    jobs = ((loaded, options, block) for block in _read_blocks(store))
    with cluster.on_cluster(store.settings):
        blocks = parallel_map(_recommend_block, jobs, "processes" if n_users >= _MIN_USERS_FOR_PROCESSES else None)
        return files.write_frames(target, _to_frames(blocks, schema, n_users, progress), schema)


def _read_blocks(store: Store) -> Iterator[list[StoredUser]]:
    """Yield all users in the order of their ids. Each block is read in a transaction of its own."""
    last_id = ""
    while True:
        with store.snapshot() as connection:
            block = users.after(connection, last_id, _USERS_PER_BLOCK)
            if not block:
                return
            last_id = block[-1].id
            rows_by_user = defaultdict(list)
            for row in ratings.histories(connection, block[0].id, last_id):
                user_id = row[0]
                rows_by_user[user_id].append(row[1:])
        yield [StoredUser(user.id, rows_by_user[user.id], user.attributes) for user in block]


def _recommend_block(loaded: LoadedModel, options: Options, block: list[StoredUser]) -> list[OutputRow]:
    """Return the file's rows for these users."""
    rows = []
    for user in block:
        columns = list(zip(*user.rows, strict=True))
        history = loaded.history(columns, user.attributes)
        target = ListTarget.from_history(loaded, user.user_id, history)
        page = lists.page(loaded, target, options)
        items = response.describe(loaded, target, page, options)
        for rank, item in enumerate(items, options.offset + 1):
            if options.explain:
                item["explanation"] = orjson.dumps(item["explanation"]).decode()
            rows.append((user.user_id, rank, *item.values()))
    return rows


def _to_frames(
    blocks: Iterable[list[OutputRow]], schema: pl.Schema, n_users: int, progress: Progress
) -> Iterator[pl.DataFrame]:
    """Yield a data frame for each block, and report the progress once it is written."""
    for blocks_done, rows in enumerate(blocks, 1):
        yield pl.DataFrame(rows, schema, orient="row")
        users_done = min(blocks_done * _USERS_PER_BLOCK, n_users)
        progress(users_done / n_users, "recommending")
