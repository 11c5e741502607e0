"""A split of a data set, on which a method and a peer library are timed and scored in the same way."""

import json
import subprocess
import time
import venv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.quality import judged_users, mean_ndcg, rating_error, top_lists
from models.core.data import Dataset, Scale
from models.core.method import Run
from models.registry import find
from models.training import fit
from models.validation.metrics import rmse

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Split:
    name: str
    kind: str
    train: Dataset
    test: Dataset  # only users who are in `train`
    recorded: dict[str, dict[str, float]] = field(default_factory=dict)  # peers' scores that came with the data

    @classmethod
    def of(cls, name: str, kind: str, train: Dataset, test: Dataset, **more: Any) -> "Split":
        return cls(name, kind, train, test.select(np.isin(test.users, train.users)), **more)


class Result(NamedTuple):
    score: float  # RMSE or nDCG@10
    fitting: float  # seconds
    predicting: float


def generate(rows: int, seed: int = 0) -> Dataset:
    """About this many ratings from 1 to 5, 160 for the mean user, of 6·√rows items.

    Popularity and activity have long tails. Hidden tastes decide both what a user rates and how, and the attributes
    of users and items follow those tastes.
    """
    random, n_users, n_items = np.random.default_rng(seed), rows // 160, int(6 * rows**0.5)
    tastes, traits = random.normal(0, 0.5, (n_users, 12)), random.normal(0, 0.5, (n_items, 12))
    fame, quality = random.normal(0, 1.4, n_items), random.normal(0, 0.4, n_items)
    activity = random.lognormal(0, 0.8, n_users)
    counts = np.clip(np.round(activity * rows / activity.sum()), 5, n_items // 2).astype(int)
    chosen = [
        np.argpartition(-(fame + traits @ taste + random.gumbel(size=n_items)), count)[:count]
        for taste, count in zip(tastes, counts, strict=True)
    ]
    users, items = np.repeat(np.arange(n_users), counts), np.concatenate(chosen)
    stars = 3.2 + quality[items] + random.normal(0, 0.4, n_users)[users] + random.normal(0, 0.6, len(users))
    stars += 0.5 * np.einsum("ij,ij->i", tastes[users], traits[items])
    return Dataset.of(
        Scale(),
        users,
        items,
        stars.round().clip(1, 5),
        1.7e9 + random.uniform(0, 3e7, len(users)),
        user_attributes=[{"club": f"club{taste.argmax()}", "age": round(40 + 15 * taste[0])} for taste in tastes],
        item_attributes=[
            {
                "genres": [f"genre{genre}" for genre in np.argsort(-trait)[:2]],
                "title": " ".join(f"word{word}" for word in random.zipf(1.3, 3)),
                "year": round(1995 + 20 * trait[0]),
            }
            for trait in traits
        ],
    )


def ours(split: Split, name: str, metric: str, params: dict[str, Any] | None = None) -> Result:
    started = time.perf_counter()
    fitted = fit(find(name), split.train, params or {}, Run())
    between = time.perf_counter()
    if metric == "rmse":
        score = rating_error(fitted, split.train, split.test)
    else:
        score = mean_ndcg(top_lists(fitted, split.train, judged_users(split.train, split.test)), split.test)
    return Result(score, between - started, time.perf_counter() - between)


class Peers:
    """The process of methods_peers.py, in an environment that is made on first use."""

    def __init__(self, environment: Path, scratch: Path) -> None:
        python, self.scratch = environment / "bin" / "python", scratch
        if not python.exists():
            venv.create(environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qq", "-r", HERE / "peers-requirements.txt"], check=True)
        command = [python, "-I", HERE / "methods_peers.py"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, split: Split, model: str, settings: dict[str, Any]) -> Result:
        train, test, arrays, out = split.train, split.test, self.scratch / "split.npz", self.scratch / "out.npy"
        judged = judged_users(train, test)
        np.savez(
            arrays,
            **{column: getattr(train, column) for column in ("users", "items", "ratings", "likes")},
            test_users=test.users,
            test_items=test.items,
            judged=judged,
            scale=[train.scale.low, train.scale.high],
            shape=[train.n_users, train.n_items],
        )
        request = {"model": model, "settings": settings, "arrays": str(arrays), "out": str(out)}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise SystemExit(f"the peers' process ended while it ran {model}")
        found = np.load(out)
        score = rmse(found, test.ratings) if found.ndim == 1 else mean_ndcg(dict(zip(judged, found, strict=True)), test)
        return Result(score, *json.loads(answer))

    def close(self) -> None:
        self.process.communicate()
