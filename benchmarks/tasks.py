"""Measure a method on the other questions that applications ask. Prints one JSON line for each folder.

python -m benchmarks.tasks FOLDER... [--method NAME] [--seed N]

A folder holds `events.csv.gz` (user_id, item_id, and perhaps timestamp and event), perhaps `items.csv.gz`, `task.json`
(the list's length `n`, and whether `repeats` count) and `cases.jsonl.gz`. A case has the `wanted` item ids and one of:
a stored `user_id`, a visitor's `history`, a `basket`, or an `item_id` to find similar items for.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from benchmarks.folders import read_attributes
from models.core.data import Dataset, History, Ints, Scale
from models.core.events import NO_BASKET, SAME_TIME, Events
from models.core.method import Method, Profile, Run, ScoredCatalogue
from models.ranking.ordering import recommend
from models.registry import DEFAULT, find
from models.similarity.index import SimilarityIndex, fit_similarity_index
from models.training import Fitted, fit
from models.validation.metrics import ndcg
from storage.values.events import STRENGTHS

_IDS = {"user_id": pl.String, "item_id": pl.String}


@dataclass(frozen=True)
class Task:
    """A task folder's data, and the indexes of its ids."""

    data: Dataset
    users: dict[str, int]
    items: dict[str, int]

    def known(self, item_ids: Iterable[str]) -> Ints:
        """Return the indexes of the items that the data has."""
        return np.array([self.items[item_id] for item_id in item_ids if item_id in self.items], np.int32)

    def history(self, case: dict[str, Any]) -> History:
        """Return a case's history. As in the service, a row without a timestamp is stamped now."""
        if "user_id" in case:
            return self.data.history(self.users[case["user_id"]])
        rows = [row for row in case.get("history", []) if row["item_id"] in self.items]
        events = Events.of(
            like=self.data.scale.like,
            users=0,
            items=self.known(row["item_id"] for row in rows),
            times=[row.get("timestamp", int(time.time())) for row in rows],
            strengths=[STRENGTHS.get(row.get("event"), np.nan) for row in rows],
            baskets=[SAME_TIME if "timestamp" in row else NO_BASKET for row in rows],
        )
        return History.from_events(events)


def read_task(path: Path) -> Task:
    """Read a folder's events and items."""
    rows = pl.read_csv(path / "events.csv.gz", schema_overrides=_IDS)
    items_file = path / "items.csv.gz"
    attributes = read_attributes(items_file) if items_file.exists() else {}
    users = {user_id: user for user, user_id in enumerate(sorted(set(rows["user_id"])))}
    items = {item_id: item for item, item_id in enumerate(sorted({*attributes, *rows["item_id"]}))}
    data = Dataset.of(
        Scale(),
        rows["user_id"].replace_strict(users).to_numpy(),
        rows["item_id"].replace_strict(items).to_numpy(),
        times=rows["timestamp"].to_numpy() if "timestamp" in rows.columns else None,
        strengths=rows["event"].replace_strict(STRENGTHS).to_numpy() if "event" in rows.columns else None,
        user_attributes=[{}] * len(users),
        item_attributes=[attributes.get(item_id, {}) for item_id in items],
    )
    return Task(data, users, items)


def _ask(
    task: Task, fitted: Fitted, index: Callable[[], SimilarityIndex], case: dict[str, Any], repeats: bool
) -> tuple[Profile, Ints]:
    """Return the profile that answers a case, and the items that its list leaves out."""
    if "item_id" in case:
        item = task.known([case["item_id"]])
        return ScoredCatalogue(index().item_similarities(fitted.model, item[0], task.data.n_items)), item
    history = task.history(case)
    basket = task.known(case.get("basket", []))
    if len(basket):
        return fitted.model.fold_in_basket(history, basket), basket
    return fitted.model.fold_in(history), history.items[:0] if repeats else history.items


def measure(path: Path, method: Method, run: Run) -> dict[str, Any]:
    """Return the mean nDCG, recall and reciprocal rank of a method's lists, and the report's figures of level 1."""
    task = read_task(path)
    settings = json.loads((path / "task.json").read_text())
    started = time.perf_counter()
    fitted = fit(method, task.data, {}, run)
    train_seconds = time.perf_counter() - started
    index = cache(lambda: fit_similarity_index(fitted.model, task.data, run.seed))

    scores = []
    with gzip.open(path / "cases.jsonl.gz") as lines:
        for case in map(json.loads, lines):
            profile, left_out = _ask(task, fitted, index, case, settings["repeats"])
            eligible = np.ones(task.data.n_items, bool)
            eligible[left_out] = False
            listed = recommend(profile, fitted.popularity, eligible, settings["n"]).items
            hits = np.isin(listed, task.known(case["wanted"]))
            n_wanted = len(set(case["wanted"]))
            reciprocal_rank = hits.any() / (hits.argmax() + 1)
            scores.append((ndcg(hits, n_wanted, settings["n"]), hits.sum() / n_wanted, reciprocal_rank))
    figures = dict(zip(("ndcg", "recall", "mrr"), np.mean(scores, axis=0).round(4).tolist(), strict=True))
    return {**figures, "train_seconds": round(train_seconds, 1), "questions": fitted.model.report().get("questions")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", default=DEFAULT)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for path in options.folders:
        figures = measure(path, find(options.method), Run(options.seed))
        print(json.dumps({"data": path.name, **figures}), flush=True)


if __name__ == "__main__":
    main()
