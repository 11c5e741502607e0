"""Run the cascade study on data folders, or with none the drift study, and print the tables of docs/experiments.md.

Usage: python -m benchmarks.studies [FOLDER]...
"""

import argparse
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

_ROWS_PER_WRITE = 10_000
_SWEEP_METRICS = ("level1_precision", "level1_recall", "level1_f1", "mae_lower", "user_mae", "mae_upper")
_PERIODS = ((5, 8), (9, 10), (11, 12), (13, drift.STEPS))  # the first and the last step of each


def load(store: Store, path: Path) -> None:
    """Fill a store with a data folder's items and ratings."""
    folder = read_folder(path)
    rating_scale = scale.change(store, (folder.scale.low, folder.scale.high), folder.scale.like)
    items = [
        {"item_id": item_id, "attributes": attributes}
        for item_id, attributes in zip(folder.item_ids, folder.attributes, strict=True)
    ]
    entities.upsert(store, entities.ITEMS, items)
    for rows in folder.rows.drop("timestamp", strict=False).iter_slices(
        _ROWS_PER_WRITE
    ):  # the study's split is at random
        ratings.add(store, rows.to_dicts(), rating_scale)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, with three decimals."""
    rule = ["---"] * len(headings)
    for row in (headings, rule, *rows):
        cells = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        print("|", " | ".join(cells), "|")
    print()


def print_sweep(results: Sequence[dict[str, Any]]) -> None:
    """Print level 1's figures for each value of nu."""
    rows = []
    for result in results:
        if "nu" in result["params"]:
            figures = [result["metrics"].get(name) for name in _SWEEP_METRICS]
            rows.append([f"{result['params']['nu']:g}", *figures])
    print_table(("nu", *_SWEEP_METRICS), rows)


def print_wins(results: Sequence[dict[str, Any]]) -> None:
    """Print the best variants of each method, and how many users they win."""
    rows = []
    for result in results:
        metrics = result["metrics"]
        wins = result["wins"]
        if "user_mae" in wins or "ndcg" in wins:
            by_error = [metrics["user_mae"], wins.get("user_mae", "")]
            by_ranking = [metrics["ndcg"], wins.get("ndcg", "")]
            rows.append([result["label"], *by_error, *by_ranking])
    print_table(("method", "user_mae", "users won", "ndcg", "users won"), rows)


def print_drift(results: Sequence[dict[str, Any]]) -> None:
    """Print each variant's RMSE before and after the change of taste."""
    rows = []
    for result in results:
        by_step = [batch["metrics"]["rmse"] for batch in result["batches"]]
        by_period = [float(np.mean(by_step[first - 1 : last])) for first, last in _PERIODS]
        rows.append([result["label"], *by_period, result["metrics"]["rmse"], result["metrics"]["ndcg"]])
    periods = [f"steps {first}-{last}" for first, last in _PERIODS]
    print_table(("method", *periods, "rmse", "ndcg"), rows)


def run_study(study: str, path: Path | None = None) -> list[dict[str, Any]]:
    """Run a study in a scratch store, on a data folder if one is given. Return its variants' results."""
    with tempfile.TemporaryDirectory() as home:
        store = open_store(Settings(Path(home), keep_result_rows=0))
        if path:
            load(store, path)
        experiment = foreground.run(store, requests.plan(study=study))
        store.close()
    print(f"{path.name if path else study}: {experiment['data']}\n")
    return experiment["results"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    paths = parser.parse_args().folders
    for path in paths:
        results = run_study("cascade", path)
        print_sweep(results)
        print_wins(results)
    if not paths:
        print_drift(run_study("drift"))


if __name__ == "__main__":
    main()
