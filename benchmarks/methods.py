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
from typing import Any, NamedTuple

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.folders import read_folder
from benchmarks.methods_comparison import Peers, Result, Split, list_quality, run_method
from benchmarks.methods_data import generate
from benchmarks.quality import rating_error, top_lists
from cascade_errors import MethodError
from models.core.method import Run
from models.registry import METHODS
from models.training import fit
from models.validation.splits import hold_out

Table = Iterator[Sequence[str]]  # the heading, then the rows
MILLION = 1_000_000
PARTS = ("speed", "peers", "scores", "growth")
_SLOW_PEER_SECONDS = 4  # a peer that takes longer runs only once


class SpeedCase(NamedTuple):
    """A method and a peer, set to do the same amount of work."""

    method: str
    params: dict[str, Any]
    peer: str
    settings: dict[str, Any]


def _speed_cases(large: bool) -> Iterator[SpeedCase]:
    """Yield the pairs to time. On large data, the slowest peers get fewer epochs or are left out."""
    yield SpeedCase("biased-mf", {"factors": 100, "epochs": 20}, "SVD", {"n_factors": 100, "n_epochs": 20})
    epochs = 1 if large else 5
    svdpp = {"n_factors": 20, "n_epochs": epochs, "cache_ratings": True}
    yield SpeedCase("svdpp", {"factors": 20, "epochs": epochs}, "SVDpp", svdpp)

    def knn(**similarity: Any) -> dict[str, Any]:
        return {"k": 40, "sim_options": similarity, "verbose": False}

    yield SpeedCase("pearson", {"neighbours": 40}, "KNNWithMeans", knn(name="pearson"))
    if not large:
        by_user = knn(name="pearson_baseline", user_based=True)
        yield SpeedCase("user-knn", {"similarity": "pearson", "neighbours": 40}, "KNNBaseline", by_user)
        by_item = knn(name="pearson_baseline", user_based=False)
        yield SpeedCase("item-knn", {"similarity": "pearson"}, "KNNBaseline", by_item)

    cores = joblib.cpu_count()
    als = {"factors": 64, "iterations": 15, "regularization": 40, "alpha": 6, "num_threads": cores}
    yield SpeedCase("wrmf", {"factors": 64, "epochs": 15, "regularisation": 40}, "ALS", als)
    epochs = 20 if large else 100
    for threads in sorted({1, cores}):
        bpr = {"factors": 64, "iterations": epochs, "num_threads": threads, "learning_rate": 0.05}
        yield SpeedCase("bpr", {"factors": 64, "epochs": epochs, "threads": threads}, "BPR", bpr)


def _speed_row(split: Split, peers: Peers, case: SpeedCase, turns: int) -> Sequence[str]:
    """Time both sides in turns, and take the best of each, which also leaves out compiling."""
    metric = "ndcg" if case.peer in ("ALS", "BPR") else "rmse"
    ours = [run_method(split, case.method, metric, case.params)]
    theirs = [peers.run(split, case.peer, case.settings)]
    peer_is_slow = theirs[0].fit_seconds + theirs[0].predict_seconds >= _SLOW_PEER_SECONDS
    for _ in range(turns - 1):
        ours.append(run_method(split, case.method, metric, case.params))
        if not peer_is_slow:
            theirs.append(peers.run(split, case.peer, case.settings))

    def seconds(result: Result) -> float:
        if case.peer.startswith("KNN"):  # neighbourhoods do their work when they predict
            return result.fit_seconds + result.predict_seconds
        return result.fit_seconds

    our_seconds = min(map(seconds, ours))
    their_seconds = min(map(seconds, theirs))
    return (
        split.name,
        f"`{case.method}`",
        ", ".join(f"{name} {value}" for name, value in case.params.items()),
        case.peer,
        f"{our_seconds:.2f}",
        f"{their_seconds:.2f}",
        f"{their_seconds / our_seconds:.1f}",
        f"{ours[0].score:.3f}",
        f"{theirs[0].score:.3f}",
    )


def speed(folders: list[Split], generated: Split, peers: Peers) -> Table:
    yield "Data", "Method", "Parameters", "Peer", "Seconds", "Peer's seconds", "Times as fast", "Score", "Peer's score"
    rated = [split for split in folders if split.train.has_ratings]
    for split in [*rated[:1], generated]:
        large = len(split.train) > MILLION // 2
        if large:  # Surprise would take minutes to predict for everyone
            split = replace(split, test=split.test.select(split.test.users % 4 == 0))
        for case in _speed_cases(large):
            yield _speed_row(split, peers, case, turns=2 if large else 3)


class QualityCase(NamedTuple):
    """A method with its defaults, and the peer that it is compared with."""

    method: str
    metric: str
    label: str  # the peer's name among recorded scores
    peer: str
    grid: dict[str, list[Any]]  # the settings that the peer may choose from


_ALS_GRID = {"factors": [16, 64, 128], "regularization": [10, 60], "alpha": [2, 8], "random_state": [0]}
_QUALITY_CASES = (
    QualityCase("baseline", "rmse", "Surprise baseline", "BaselineOnly", {"verbose": [False]}),
    QualityCase("biased-mf", "rmse", "Surprise SVD", "SVD", {"random_state": [0]}),
    QualityCase("svdpp", "rmse", "Surprise SVD++", "SVDpp", {"random_state": [0], "cache_ratings": [True]}),
    QualityCase("wrmf", "ndcg", "implicit ALS", "ALS", _ALS_GRID),
    QualityCase("ease", "ndcg", "irspack EASE", "EASE", {"reg": [50, 200, 800]}),
)


def _best_settings(split: Split, peers: Peers, case: QualityCase) -> dict[str, Any]:
    """Return the peer's settings that rank best on a second split of the training rows."""
    options = [dict(zip(case.grid, values, strict=True)) for values in itertools.product(*case.grid.values())]
    if len(options) == 1:
        return options[0]
    if split.train.has_ratings:
        options += [settings | {"likes_only": False} for settings in options]
    held = hold_out(split.train, split.kind)
    inner = Split.of(split.name, split.kind, split.train.select(~held), split.train.select(held))
    return max(options, key=lambda settings: peers.run(inner, case.peer, settings).score)


def against_peers(splits: list[Split], peers: Peers) -> Table:
    yield "Data", "Method", "Metric", "Score", "Peer", "Peer's score", "Ratio"
    for split, case in itertools.product(splits, _QUALITY_CASES):
        if case.metric == "rmse" and not split.train.has_ratings:
            continue
        ours = run_method(split, case.method, case.metric).score
        theirs = split.recorded.get(case.metric, {}).get(case.label)
        if not theirs:
            theirs = peers.run(split, case.peer, _best_settings(split, peers, case)).score
        ratio = ours / theirs
        yield split.name, f"`{case.method}`", case.metric, f"{ours:.4f}", case.label, f"{theirs:.4f}", f"{ratio:.3f}"


def _scores(name: str, split: Split) -> dict[str, float | None]:
    """Return the method's nDCG@10 and RMSE. It has neither if the data lacks what it needs."""
    try:
        fitted = fit(METHODS[name], split.train, {}, Run())
    except MethodError:
        return {"nDCG@10": None, "RMSE": None}
    with threadpool_limits(1):
        return {"nDCG@10": list_quality(fitted, split), "RMSE": rating_error(fitted, split.train, split.test)}


def _score_table(metric: str, splits: list[Split], scores: dict[str, list[dict[str, float | None]]]) -> Table:
    yield "Method", *(split.name for split in splits)
    for name, by_split in scores.items():
        values = [found[metric] for found in by_split]
        if any(value is not None for value in values):
            yield f"`{name}`", *("–" if value is None else f"{value:.3f}" for value in values)


def _peak_mebibytes() -> float:
    status = Path("/proc/self/status").read_text()
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
    return int(kibibytes) / 1024


def _growth_row(name: str) -> Sequence[str]:
    seconds = []
    for rows in (5_000, MILLION // 10, MILLION):  # the first only loads the kernels
        data = generate(rows)
        started = time.process_time()
        fitted = fit(METHODS[name], data, {}, Run())
        seconds.append(time.process_time() - started)
    _, small, large = seconds
    peak = _peak_mebibytes()

    list_seconds = []
    with threadpool_limits(1):  # as in a web worker
        for user in range(200):
            started = time.process_time()
            top_lists(fitted, data, [user])
            list_seconds.append(time.process_time() - started)
    milliseconds = 1000 * np.median(list_seconds)
    return f"`{name}`", f"{small:.2f}", f"{large:.2f}", f"{large / small:.0f}", f"{peak:.0f}", f"{milliseconds:.1f}"


def growth() -> Table:
    yield "Method", "Seconds for 100,000", "Seconds for 1,000,000", "Growth", "Peak MiB", "Milliseconds a list"
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:  # a new process for each peak
        yield from pool.imap(_growth_row, METHODS)


def _folder_split(path: Path, rerun: bool) -> Split:
    folder = read_folder(path)
    held = folder.held_out()
    recorded = {} if rerun else folder.peers
    return Split.of(folder.name, folder.split, folder.dataset(~held), folder.dataset(held), recorded=recorded)


def _generated_split() -> Split:
    data = generate(MILLION)
    held = hold_out(data, "random")
    return Split.of("generated", "random", data.select(~held), data.select(held))


def _show(title: str, table: Table) -> None:
    heading = next(table)
    print(f"\n## {title}\n")
    print(f"| {' | '.join(heading)} |")
    print("|---" * len(heading) + "|", flush=True)
    for row in table:
        print(f"| {' | '.join(row)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--environment", type=Path, default=Path("build/peers"), help="where the peers are installed")
    parser.add_argument("--rerun", action="store_true", help="score the peers even where a folder has their scores")
    options = parser.parse_args()
    parts = options.only or PARTS
    folders = [_folder_split(path, options.rerun) for path in options.folders]
    generated = _generated_split()

    if "speed" in parts or "peers" in parts:
        with tempfile.TemporaryDirectory() as scratch, closing(Peers(options.environment, Path(scratch))) as peers:
            if "speed" in parts:
                _show("speed", speed(folders, generated, peers))
            if "peers" in parts:
                _show("peers", against_peers([*folders, generated], peers))
    if "scores" in parts:
        splits = folders or [generated]
        scores = {name: [_scores(name, split) for split in splits] for name in METHODS}
        for metric in ("nDCG@10", "RMSE"):
            _show(metric, _score_table(metric, splits, scores))
    if "growth" in parts:
        _show("growth", growth())


if __name__ == "__main__":
    main()
