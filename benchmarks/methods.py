"""Measure every method, beside Surprise, implicit and irspack, on data folders and on a million generated ratings.

python -m benchmarks.methods FOLDER... [--only speed|peers|scores|growth]... [--environment DIR] [--rerun]

speed   fits at equal factors and epochs beside the peers, on the first folder with ratings and the generated data
peers   default parameters against Surprise's defaults, and against tuned ALS and EASE
scores  every method's nDCG@10 and RMSE
growth  every method's time and memory, on 100,000 and 1,000,000 generated ratings (Linux only)

Prints Markdown tables. `speed` takes wall time, so use a quiet machine.
"""

import argparse
import itertools
import multiprocessing
import re
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.folders import read_folder
from benchmarks.methods_contest import Peers, Split, generate, ours
from benchmarks.quality import judged_users, mean_ndcg, rating_error, top_lists
from cascade_errors import MethodError
from models.core.method import Run
from models.registry import METHODS
from models.training import fit
from models.validation.splits import hold_out

Table = Iterator[Sequence[str]]  # the heading, then the rows
MILLION = 1_000_000
QUIET = {"verbose": False}


def _races(large: bool) -> Iterator[tuple[str, dict[str, Any], str, dict[str, Any]]]:
    """A method and its parameters, with the peer and its settings. The peers' slowest get fewer epochs."""
    few, some, cores = 1 if large else 5, 20 if large else 100, joblib.cpu_count()
    yield "biased-mf", {"factors": 100, "epochs": 20}, "SVD", {"n_factors": 100, "n_epochs": 20}
    yield "svdpp", {"factors": 20, "epochs": few}, "SVDpp", {"n_factors": 20, "n_epochs": few, "cache_ratings": True}
    by_user = {"k": 40, "sim_options": {"name": "pearson"}} | QUIET
    yield "pearson", {"neighbours": 40}, "KNNWithMeans", by_user
    if not large:
        for name, user_based in (("user-knn", True), ("item-knn", False)):
            settings = {"k": 40, "sim_options": {"name": "pearson_baseline", "user_based": user_based}} | QUIET
            params = {"similarity": "pearson"} | ({"neighbours": 40} if user_based else {})
            yield name, params, "KNNBaseline", settings
    als = {"factors": 64, "iterations": 15, "regularization": 40, "alpha": 6, "num_threads": cores}
    yield "wrmf", {"factors": 64, "epochs": 15, "regularisation": 40}, "ALS", als
    for threads in sorted({1, cores}):
        bpr = {"factors": 64, "iterations": some, "num_threads": threads, "learning_rate": 0.05}
        yield "bpr", {"factors": 64, "epochs": some, "threads": threads}, "BPR", bpr


def speed(splits: list[Split], peers: Peers) -> Table:
    yield "Data", "Method", "Peer", "Seconds", "Peer's", "Times as fast", "Score", "Peer's"
    rated = [split for split in splits if split.train.has_ratings]
    for split in rated[:-1][:1] + rated[-1:]:
        if large := len(split.train) > MILLION // 2:  # Surprise would take minutes to predict for everyone
            split = replace(split, test=split.test.select(split.test.users % 4 == 0))
        for name, params, peer, settings in _races(large):
            metric, predicts = "ndcg" if peer in ("ALS", "BPR") else "rmse", peer.startswith("KNN")
            # The best of a few turns, which also leaves out compiling. A peer that takes long runs once.
            mine, theirs = [ours(split, name, metric, params)], [peers.run(split, peer, settings)]
            for _ in range(1 if large else 2):
                mine.append(ours(split, name, metric, params))
                if theirs[0].fitting + theirs[0].predicting < 4:
                    theirs.append(peers.run(split, peer, settings))
            a, b = (min(turn.fitting + predicts * turn.predicting for turn in turns) for turns in (mine, theirs))
            given = ", ".join(f"{key} {value}" for key, value in params.items())
            scores = (f"{turns[0].score:.3f}" for turns in (mine, theirs))
            yield split.name, f"`{name}`, {given}", peer, f"{a:.2f}", f"{b:.2f}", f"{b / a:.1f}", *scores


# Method: the metric, the peer's name among recorded scores, its model, and the settings that it may choose from.
_MATCHES: dict[str, tuple[str, str, str, dict[str, list[Any]]]] = {
    "baseline": ("rmse", "Surprise baseline", "BaselineOnly", {"verbose": [False]}),
    "biased-mf": ("rmse", "Surprise SVD", "SVD", {"random_state": [0]}),
    "svdpp": ("rmse", "Surprise SVD++", "SVDpp", {"random_state": [0], "cache_ratings": [True]}),
    "wrmf": (
        "ndcg",
        "implicit ALS",
        "ALS",
        {"factors": [16, 64, 128], "regularization": [10, 60], "alpha": [2, 8], "random_state": [0]},
    ),
    "ease": ("ndcg", "irspack EASE", "EASE", {"reg": [50, 200, 800]}),
}


def _tuned(split: Split, peers: Peers, model: str, grid: dict[str, list[Any]]) -> float:
    """The peer's score, with the settings that rank best on a second split of the training rows."""
    trials = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    if len(trials) > 1:
        if split.train.has_ratings:
            trials += [trial | {"likes_only": False} for trial in trials]
        held = hold_out(split.train, split.kind)
        inner = Split.of(split.name, split.kind, split.train.select(~held), split.train.select(held))
        trials = [max(trials, key=lambda trial: peers.run(inner, model, trial).score)]
    return peers.run(split, model, trials[0]).score


def against_peers(splits: list[Split], peers: Peers) -> Table:
    yield "Data", "Method", "Metric", "Score", "Peer", "Peer's", "Ratio"
    for split, (name, (metric, label, model, grid)) in itertools.product(splits, _MATCHES.items()):
        if metric == "ndcg" or split.train.has_ratings:
            mine = ours(split, name, metric).score
            theirs = split.recorded.get(metric, {}).get(label) or _tuned(split, peers, model, grid)
            yield split.name, f"`{name}`", metric, f"{mine:.4f}", label, f"{theirs:.4f}", f"{mine / theirs:.3f}"


def _scores(name: str, split: Split) -> str:
    try:
        fitted = fit(METHODS[name], split.train, {}, Run())
    except MethodError:
        return "–"
    with threadpool_limits(1):
        gain = mean_ndcg(top_lists(fitted, split.train, judged_users(split.train, split.test)), split.test)
        error = rating_error(fitted, split.train, split.test)
    return f"{gain:.3f}" if error is None else f"{gain:.3f} / {error:.3f}"


def scores(splits: list[Split]) -> Table:
    yield "Method", *(split.name for split in splits)
    for name in METHODS:
        yield f"`{name}`", *(_scores(name, split) for split in splits)


def _growth(name: str) -> Sequence[str]:
    seconds = []
    for rows in (5_000, MILLION // 10, MILLION):  # the first only loads the kernels
        data, started = generate(rows), time.process_time()
        fitted = fit(METHODS[name], data, {}, Run())
        seconds.append(time.process_time() - started)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    answers = []
    with threadpool_limits(1):  # as in a web worker
        for user in range(200):
            started = time.process_time()
            top_lists(fitted, data, [user])
            answers.append(1000 * (time.process_time() - started))
    _, small, large = seconds
    return (
        f"`{name}`",
        f"{small:.2f}",
        f"{large:.2f}",
        f"{large / small:.0f}",
        f"{peak:.0f}",
        f"{np.median(answers):.1f}",
    )


def growth() -> Table:
    yield "Method", "CPU s, 100,000", "CPU s, 1,000,000", "Growth", "Peak MiB", "A list, ms"
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:  # a new process for each peak
        yield from pool.imap(_growth, METHODS)


def _splits(folders: list[Path], rerun: bool) -> Iterator[Split]:
    for folder in map(read_folder, folders):
        held, recorded = folder.held_out(), {} if rerun else folder.peers
        yield Split.of(folder.name, folder.split, folder.dataset(~held), folder.dataset(held), recorded=recorded)
    data = generate(MILLION)
    held = hold_out(data, "random")
    yield Split.of("generated", "random", data.select(~held), data.select(held))


def _show(title: str, table: Table) -> None:
    heading = next(table)
    print(f"\n## {title}\n\n| {' | '.join(heading)} |\n{'|---' * len(heading)}|", flush=True)
    for row in table:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parts = "speed", "peers", "scores", "growth"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--environment", type=Path, default=Path("build/peers"), help="where the peers are installed")
    parser.add_argument("--rerun", action="store_true", help="score the peers even where a folder has their scores")
    options = parser.parse_args()
    splits = list(_splits(options.folders, options.rerun))
    for part in options.only or parts:
        if part in ("speed", "peers"):
            with tempfile.TemporaryDirectory() as scratch, closing(Peers(options.environment, Path(scratch))) as peers:
                _show(part, (speed if part == "speed" else against_peers)(splits, peers))
        else:
            _show(part, scores(splits[:-1] or splits) if part == "scores" else growth())


if __name__ == "__main__":
    main()
