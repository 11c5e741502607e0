"""Run the cascade study on data folders, or with none the drift study, and print the tables of docs/experiments.md.

Usage: python -m benchmarks.studies [FOLDER]...
"""

import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.folders import read_folder
from evaluation.generators import drift
from service.data import entities, ratings, scale
from service.experiments import foreground, requests
from service.settings import Settings
from service.store import Store, open_store

_BATCH = 10_000
_SWEPT = ("level1_precision", "level1_recall", "level1_f1", "mae_lower", "user_mae", "mae_upper")
_PERIODS = ((5, 8), (9, 10), (11, 12), (13, drift.STEPS))


def load(store: Store, path: Path) -> None:
    folder = read_folder(path)
    chosen = scale.change(store, (folder.scale.low, folder.scale.high), folder.scale.like)
    items = [
        {"item_id": item_id, "attributes": given}
        for item_id, given in zip(folder.item_ids, folder.attributes, strict=True)
    ]
    entities.upsert(store, entities.ITEMS, items)
    for rows in folder.rows.drop("timestamp", strict=False).iter_slices(_BATCH):  # the study's split is at random
        ratings.add(store, rows.to_dicts(), chosen)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row), "|")
    print()


def cascade_tables(results: Sequence[dict[str, Any]]) -> None:
    swept = (result for result in results if "nu" in result["params"])
    print_table(("nu", *_SWEPT), ([f"{one['params']['nu']:g}", *map(one["metrics"].get, _SWEPT)] for one in swept))
    shown = ("user_mae", "ndcg")
    print_table(
        ("method", "user_mae", "users won", "ndcg", "users won"),
        (
            [one["label"], *(cell for name in shown for cell in (one["metrics"][name], one["wins"].get(name, "")))]
            for one in results
            if one["wins"].keys() & shown
        ),
    )


def drift_table(results: Sequence[dict[str, Any]]) -> None:
    def by_period(result: dict[str, Any]) -> list[float]:
        errors = [batch["metrics"]["rmse"] for batch in result["batches"]]
        return [float(np.mean(errors[first - 1 : last])) for first, last in _PERIODS]

    print_table(
        ("method", *(f"steps {first}-{last}" for first, last in _PERIODS), "rmse", "ndcg"),
        ([one["label"], *by_period(one), one["metrics"]["rmse"], one["metrics"]["ndcg"]] for one in results),
    )


def run(path: Path | None) -> None:
    with tempfile.TemporaryDirectory() as home:
        store = open_store(Settings(Path(home), keep_result_rows=0))
        if path:
            load(store, path)
        experiment = foreground.run(store, requests.plan(study="cascade" if path else "drift"))
        store.close()
    print(f"{path.name if path else 'drift'}: {experiment['data']}\n")
    (cascade_tables if path else drift_table)(experiment["results"])


if __name__ == "__main__":
    for folder in sys.argv[1:] or [None]:
        run(folder and Path(folder))
