"""Write every user's list to a file, a block of users at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import orjson
import polars as pl

from models.numerics.parallel import parallel_map
from service.data.scale import RatingScale
from service.jobs.progress import Progress
from service.placements.resolver import Given, Resolver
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


class _Order(NamedTuple):
    """All that one user's list is made from, besides the model."""

    user_id: str
    stored: StoredHistory
    seen_earlier: SeenByEvent
    options: Options
    list_id: str | None


def write_all(
    recommender: Recommender, resolver: Resolver, given: Given, target: Path | BinaryIO, progress: Progress
) -> int:
    """Write a row for each user and rank, and return the number of rows.

    With a `placement` among the options, each row has its list's id. The lists are counted once all are written.
    """
    store = recommender.store
    revisions = recommender.revisions()
    possible = resolver.possible_options(given, revisions)
    loaded = recommender.model_cache.get(revisions, given.get("model"))
    scale, *_ = [checked_scale(options, revisions) for options in possible]
    attributes = list(dict.fromkeys(name for options in possible for name in options.attributes))
    with store.connect() as connection:
        n_users = paging.count(connection, users.LISTED)

    optional = {
        "explanation": any(options.explain for options in possible),
        "attributes": attributes,
        "list_id": "placement" in given,
    }
    schema = pl.Schema(_COLUMNS | {name: str for name, is_wanted in optional.items() if is_wanted})

    def order(user_id: str, stored: StoredHistory) -> _Order:
        placed = resolver.place(given, user_id, revisions, by_version=False)
        list_id = resolver.issue(placed, loaded.version) if placed.placement else None
        seen_earlier = recommender.seen_cache.get(loaded, revisions.generation, stored.progress)
        return _Order(user_id, stored, seen_earlier, placed.options, list_id)

    jobs = ((loaded, scale, [order(*user) for user in block.items()]) for block in _read_blocks(store))
    with cluster.on_cluster(store.settings):
        blocks = parallel_map(_recommend_block, jobs, "processes" if n_users >= _MIN_USERS_FOR_PROCESSES else None)
        if attributes:
            blocks = (_with_attributes(store, rows, attributes) for rows in blocks)
        frames = _to_frames(blocks, schema, n_users, progress)
        n_rows = files.write_frames(target, frames, schema, json_column="attributes")
    resolver.counter.flush()
    return n_rows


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


def _recommend_block(loaded: LoadedModel, scale: RatingScale, orders: Sequence[_Order]) -> list[OutputRow]:
    """Return the file's rows for these users."""
    rows = []
    for user_id, stored, seen_earlier, options, list_id in orders:
        target = targets.for_user(loaded, user_id, UserHistory.of(loaded, stored, scale, seen_earlier), options)
        page = lists.page(loaded, target, options)
        items = response.describe(loaded, target, page, options)
        for rank, item in enumerate(items, options.offset + 1):
            explanation = orjson.dumps(item["explanation"]).decode() if options.explain else None
            rows.append(item | {"user_id": user_id, "rank": rank, "explanation": explanation, "list_id": list_id})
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
