"""Measure a method's quality on data folders, with its default settings. Prints one JSON line for each folder.

python -m benchmarks.quality FOLDER... [--method NAME] [--live] [--cold] [--seed N]
"""

import argparse
import json
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.folders import Folder, read_folder
from models.core.data import Dataset, Ints
from models.core.method import Method, Run
from models.ranking.ordering import rank, recommend
from models.registry import DEFAULT, find
from models.training import Fitted, fit
from models.validation.metrics import TOP, ndcg, rmse

Lists = dict[int, Ints]


def top_lists(fitted: Fitted, train: Dataset, users: Iterable[int]) -> Lists:
    lists = {}
    for user in users:
        history, eligible = train.history(user), np.ones(train.n_items, bool)
        eligible[history.items] = False
        lists[user] = recommend(fitted.model.fold_in(history), fitted.popularity, eligible, TOP).items
    return lists


def mean_ndcg(lists: Lists, test: Dataset) -> float:
    likes = {user: test.history(user).liked for user in lists}
    return float(np.mean([ndcg(np.isin(lists[user], likes[user]), len(likes[user])) for user in lists]))


def judged_users(train: Dataset, test: Dataset) -> Ints:
    """Those with a row in training and a like after it."""
    return np.intersect1d(train.users, test.users[test.likes > 0])


def rating_error(fitted: Fitted, train: Dataset, test: Dataset) -> float | None:
    predicted, actual = [], []
    for user in np.intersect1d(train.users, test.users):
        later = test.history(user)
        ratings = fitted.model.fold_in(train.history(user)).predict(later.items)
        if ratings is None:
            return None
        predicted.append(np.clip(ratings, train.scale.low, train.scale.high))
        actual.append(later.ratings)
    return rmse(np.concatenate(predicted), np.concatenate(actual))


def unrated_ndcg(folder: Folder, method: Method, run: Run) -> float:
    """Train without any rating of some items, then rank just those for about 600 users who liked one of them."""
    items = folder.unrated_items()
    hidden = np.isin(folder.rows["item"].to_numpy(), items)
    train, test = folder.dataset(~hidden), folder.dataset(hidden)
    model = fit(method, train, {}, run).model
    users = judged_users(train.select(train.likes > 0), test)
    users = users[:: max(1, len(users) // 600)]
    return mean_ndcg({user: rank(model.fold_in(train.history(user)), items).items[:TOP] for user in users}, test)


def measure(folder: Folder, method: Method, run: Run, live: bool = False, cold: bool = False) -> dict[str, float]:
    held = folder.held_out()
    train, test = folder.dataset(~held), folder.dataset(held)
    started = time.perf_counter()
    fitted = fit(method, train, {}, run)
    figures = {"train_seconds": time.perf_counter() - started}
    users = judged_users(train, test)
    lists = top_lists(fitted, train, users)
    figures |= {"ndcg": mean_ndcg(lists, test), "items_shown": len(np.unique(np.concatenate(list(lists.values()))))}
    if train.has_ratings and (error := rating_error(fitted, train, test)) is not None:
        figures["rmse"] = error
    figures |= fitted.model.report().get("level1") or {}
    if live:  # a tenth of the users are left out of training, and bring their histories with them
        late = users[::10]
        unseen = top_lists(fit(method, train.select(~np.isin(train.users, late)), {}, run), train, late)
        figures["live_ratio"] = mean_ndcg(unseen, test) / mean_ndcg({user: lists[user] for user in late}, test)
    if cold:
        figures["cold_ndcg"] = unrated_ndcg(folder, method, run)
    for metric, ratio, best in (("ndcg", "ndcg", max), ("rmse", "rmse", min), ("cold_ndcg", "cold", max)):
        if metric in figures and metric in folder.peers:
            figures[f"{ratio}_ratio"] = figures[metric] / best(folder.peers[metric].values())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", default=DEFAULT)
    parser.add_argument("--live", action="store_true", help="also score users whom training never saw")
    parser.add_argument("--cold", action="store_true", help="also rank items that nobody has rated")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for folder in map(read_folder, options.folders):
        figures = measure(folder, find(options.method), Run(options.seed), options.live, options.cold)
        print(
            json.dumps({"data": folder.name} | {name: round(value, 4) for name, value in figures.items()}), flush=True
        )


if __name__ == "__main__":
    main()
