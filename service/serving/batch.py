"""Every user's list, streamed to a file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import polars as pl

from models.numerics.parallel import parallel_map
from service.jobs.progress import Progress
from service.serving import lists, response
from service.serving.loaded_model import LoadedModel
from service.serving.options import Options
from service.serving.recommender import Recommender, subject_of
from service.training import cluster
from storage import files
from storage.data import ratings, users
from storage.db import paging

_BLOCK = 2000
_WORTH_PROCESSES = 20_000  # users; starting the processes takes seconds
_SCHEMA = {"user_id": str, "rank": int, "item_id": str, "score": float, "predicted_rating": float, "source": str}

Block = list[tuple[str, list[Any], str]]  # each user's id, rows and attributes


def write_all(recommender: Recommender, options: Options, target: Path | BinaryIO, progress: Progress) -> int:
    """A row for each user and place. Returns the number of rows."""
    loaded = recommender.model_cache.get(recommender.revisions(), options.model)
    with recommender.store.connect() as connection:
        total = paging.count(connection, users.LISTED)
    jobs = ((loaded, options, block) for block in _blocks(recommender))

    def frames() -> Iterator[pl.DataFrame]:
        for done, rows in enumerate(parallel_map(_lists, jobs, "processes" if total >= _WORTH_PROCESSES else None)):
            yield pl.DataFrame(rows, schema, orient="row")
            progress(min((done + 1) * _BLOCK / total, 1), "recommending")

    schema = pl.Schema(_SCHEMA | ({"explanation": str} if options.explain else {}))
    with cluster.spreading(recommender.store.settings):
        return files.write_frames(target, frames(), schema)


def _blocks(recommender: Recommender) -> Iterator[Block]:
    last = ""
    while True:
        with recommender.store.snapshot() as connection:
            if not (block := users.after(connection, last, _BLOCK)):
                return
            last, rows = block[-1].id, defaultdict(list)
            for row in ratings.histories(connection, block[0].id, last):
                rows[row[0]].append(row[1:])
        yield [(user.id, rows[user.id], user.attributes) for user in block]


def _lists(loaded: LoadedModel, options: Options, block: Block) -> list[tuple[Any, ...]]:
    rows = []
    for user_id, history, attributes in block:
        subject = subject_of(loaded, user_id, loaded.history(list(zip(*history, strict=True)), attributes))
        items = response.describe(loaded, subject, lists.page(loaded, subject, options), options)
        for rank, item in enumerate(items, options.offset + 1):
            if options.explain:
                item["explanation"] = orjson.dumps(item["explanation"]).decode()
            rows.append((user_id, rank, *item.values()))
    return rows
