"""Time and score a method or a peer library in the same way, on one split of a data set."""

import json
import subprocess
import time
import venv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.quality import judged_users, mean_ndcg, rating_error, top_lists
from models.core.data import Dataset
from models.core.method import Run
from models.registry import find
from models.training import Fitted, fit
from models.validation.metrics import rmse

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Split:
    """A data set as training rows and held-out rows."""

    name: str
    kind: str  # how the rows were held out
    train: Dataset
    test: Dataset  # only users who are in `train`
    recorded: dict[str, dict[str, float]] = field(default_factory=dict)  # peers' scores that came with the data

    @classmethod
    def of(cls, name: str, kind: str, train: Dataset, test: Dataset, **more: Any) -> "Split":
        known_users = np.isin(test.users, train.users)
        return cls(name, kind, train, test.select(known_users), **more)


class Result(NamedTuple):
    score: float  # RMSE or nDCG@10
    fit_seconds: float
    predict_seconds: float


def run_method(split: Split, name: str, metric: str, params: dict[str, Any] | None = None) -> Result:
    """Fit one of Cascade's methods, and score it by "rmse" or "ndcg"."""
    started = time.perf_counter()
    fitted = fit(find(name), split.train, params or {}, Run())
    fit_ended = time.perf_counter()
    score = rating_error(fitted, split.train, split.test) if metric == "rmse" else list_quality(fitted, split)
    return Result(score, fit_ended - started, time.perf_counter() - fit_ended)


def list_quality(fitted: Fitted, split: Split) -> float:
    """Return the mean nDCG@10 of the model's lists."""
    users = judged_users(split.train, split.test)
    return mean_ndcg(top_lists(fitted, split.train, users), split.test)


class Peers:
    """The process of methods_peers.py, in an environment that is made on first use."""

    def __init__(self, environment: Path, scratch: Path) -> None:
        self.scratch = scratch
        python = environment / "bin" / "python"
        if not python.exists():
            venv.create(environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", "-r", HERE / "peers-requirements.txt"], check=True)
        command = [python, "-I", HERE / "methods_peers.py"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, split: Split, model: str, settings: dict[str, Any]) -> Result:
        """Fit a peer's model, and score it by RMSE if it predicts ratings, or else by nDCG@10."""
        train = split.train
        test = split.test
        judged = judged_users(train, test)
        arrays = self.scratch / "split.npz"
        out = self.scratch / "out.npy"
        np.savez(
            arrays,
            users=train.users,
            items=train.items,
            ratings=train.ratings,
            likes=train.likes,
            test_users=test.users,
            test_items=test.items,
            judged=judged,
            scale=[train.scale.low, train.scale.high],
            shape=[train.n_users, train.n_items],
        )
        request = {"model": model, "settings": settings, "arrays": str(arrays), "out": str(out)}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise SystemExit(f"the peers' process ended while it ran {model}")
        fit_seconds, predict_seconds = json.loads(answer)

        output = np.load(out)
        if output.ndim == 1:
            score = rmse(output, test.ratings)
        else:
            lists = dict(zip(judged, output, strict=True))
            score = mean_ndcg(lists, test)
        return Result(score, fit_seconds, predict_seconds)

    def close(self) -> None:
        self.process.communicate()
