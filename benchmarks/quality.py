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

Lists = dict[int, Ints]  # by user


def top_lists(fitted: Fitted, train: Dataset, users: Iterable[int]) -> Lists:
    """Return each user's top ten of the items that they have not rated."""
    lists = {}
    for user in users:
        history = train.history(user)
        eligible = np.ones(train.n_items, bool)
        eligible[history.items] = False
        profile = fitted.model.fold_in(history)
        lists[user] = recommend(profile, fitted.popularity, eligible, TOP).items
    return lists


def mean_ndcg(lists: Lists, test: Dataset) -> float:
    """Return the mean nDCG@10 of the lists, against their users' likes in the test set."""
    gains = []
    for user, listed in lists.items():
        liked = test.history(user).liked
        gains.append(ndcg(np.isin(listed, liked), len(liked)))
    return float(np.mean(gains))


def count_items(lists: Lists) -> int:
    """Return how many different items are in the lists."""
    all_listed = np.concatenate(list(lists.values()))
    return len(np.unique(all_listed))


def judged_users(train: Dataset, test: Dataset) -> Ints:
    """Return the users who have a row in training and a like in the test set."""
    return np.intersect1d(train.users, test.users[test.likes > 0])


def rating_error(fitted: Fitted, train: Dataset, test: Dataset) -> float | None:
    """Return the RMSE on the test rows of known users, or None if the method predicts no ratings."""
    predicted = []
    actual = []
    for user in np.intersect1d(train.users, test.users):
        later = test.history(user)
        profile = fitted.model.fold_in(train.history(user))
        ratings = profile.predict(later.items)
        if ratings is None:
            return None
        predicted.append(np.clip(ratings, train.scale.low, train.scale.high))
        actual.append(later.ratings)
    return rmse(np.concatenate(predicted), np.concatenate(actual))


def unrated_ndcg(folder: Folder, method: Method, run: Run) -> float:
    """Train without any rating of some items, then rank just those for about 600 users who liked one of them."""
    items = folder.unrated_items()
    hidden = np.isin(folder.rows["item"].to_numpy(), items)
    train = folder.dataset(~hidden)
    test = folder.dataset(hidden)
    model = fit(method, train, {}, run).model
    users = judged_users(train.select(train.likes > 0), test)
    step = max(1, len(users) // 600)
    lists = {}
    for user in users[::step]:
        profile = model.fold_in(train.history(user))
        lists[user] = rank(profile, items).items[:TOP]
    return mean_ndcg(lists, test)


def live_ratio(method: Method, run: Run, train: Dataset, test: Dataset, lists: Lists) -> float:
    """Return the share of their nDCG that a tenth of the users keep, if training never saw them.

    They then bring their histories with them. `lists` are those of a model that was trained on all users.
    """
    new_users = list(lists)[::10]
    without_them = train.select(~np.isin(train.users, new_users))
    fitted = fit(method, without_them, {}, run)
    folded_in = top_lists(fitted, train, new_users)
    trained_on = {user: lists[user] for user in new_users}
    return mean_ndcg(folded_in, test) / mean_ndcg(trained_on, test)


def measure(folder: Folder, method: Method, run: Run, live: bool = False, cold: bool = False) -> dict[str, float]:
    """Return a method's figures on one folder, and their ratios to the best of the folder's peers."""
    held = folder.held_out()
    train = folder.dataset(~held)
    test = folder.dataset(held)
    started = time.perf_counter()
    fitted = fit(method, train, {}, run)
    figures = {"train_seconds": time.perf_counter() - started}

    lists = top_lists(fitted, train, judged_users(train, test))
    figures["ndcg"] = mean_ndcg(lists, test)
    figures["items_shown"] = count_items(lists)
    error = rating_error(fitted, train, test) if train.has_ratings else None
    if error is not None:
        figures["rmse"] = error
    figures |= fitted.model.report().get("level1") or {}
    if live:
        figures["live_ratio"] = live_ratio(method, run, train, test, lists)
    if cold:
        figures["cold_ndcg"] = unrated_ndcg(folder, method, run)

    comparisons = (("ndcg", "ndcg_ratio", max), ("rmse", "rmse_ratio", min), ("cold_ndcg", "cold_ratio", max))
    for metric, name, best in comparisons:
        if metric in figures and metric in folder.peers:
            figures[name] = figures[metric] / best(folder.peers[metric].values())
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", default=DEFAULT)
    parser.add_argument("--live", action="store_true", help="also score users whom training never saw")
    parser.add_argument("--cold", action="store_true", help="also rank items that nobody has rated")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for path in options.folders:
        folder = read_folder(path)
        figures = measure(folder, find(options.method), Run(options.seed), options.live, options.cold)
        rounded = {name: round(value, 4) for name, value in figures.items() if value is not None}
        print(json.dumps({"data": folder.name, **rounded}), flush=True)


if __name__ == "__main__":
    main()
