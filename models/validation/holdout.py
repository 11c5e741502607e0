"""Score a model on rows that it was not fitted on, for a bounded sample of users."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from models.core.data import Bools, Dataset, Floats, History, Ints
from models.core.method import Model
from models.methods.baselines.popularity import like_counts
from models.ranking.ordering import recommend
from models.validation.metrics import TOP, ndcg, rmse, standard_error
from models.validation.splits import choose_split, hold_out

MIN_USERS = 20
MAX_USERS = 2000


class Case(NamedTuple):
    """One user's rows before and after the split."""

    history: History
    later: History

    def eligible(self, n_items: int) -> Bools:
        unseen = np.ones(n_items, bool)
        unseen[self.history.items] = False
        return unseen


@dataclass(frozen=True)
class Holdout:
    split: str
    train: Dataset
    test: Dataset
    users: Ints  # in random order; each has a history and a later like

    def cases(self) -> Iterator[Case]:
        return (Case(self.train.history(user), self.test.history(user)) for user in self.users)


def make_holdout(data: Dataset, seed: int, max_users: int = MAX_USERS, split: str | None = None) -> Holdout | None:
    """None where too few users have both a history and a later like."""
    split = split or choose_split(data)
    held = hold_out(data, split, seed=seed)
    known = np.bincount(data.users[~held], minlength=data.n_users) > 0
    users = np.flatnonzero(known & (np.bincount(data.users[held], data.likes[held], data.n_users) > 0))
    if len(users) < MIN_USERS:
        return None
    users = np.random.default_rng(seed).permutation(users)[:max_users]
    if split != "time":  # other users' rows tell nothing of the future, so the fit may as well have them
        held &= np.isin(data.users, users)
    return Holdout(split, data.select(~held), data.select(held), users)


def validate(model: Model, holdout: Holdout) -> dict[str, Any]:
    """The validation report of a model that was fitted on `holdout.train`."""
    popularity, scale = like_counts(holdout.train), holdout.train.scale
    gains, predicted, actual = [], [], []
    for case in holdout.cases():
        profile = model.fold_in(case.history)
        shown = recommend(profile, popularity, case.eligible(len(popularity)), TOP).items
        gains.append(_gain(shown, case))
        rated = ~np.isnan(case.later.ratings)
        if rated.any() and (ratings := profile.predict(case.later.items[rated])) is not None:
            predicted.append(np.clip(ratings, scale.low, scale.high))
            actual.append(case.later.ratings[rated])
    error = rmse(np.concatenate(predicted), np.concatenate(actual)) if actual else None
    return summarise(holdout, np.array(gains), error)


def summarise(holdout: Holdout, gains: Floats, rating_error: float | None) -> dict[str, Any]:
    """The report, from each user's nDCG and the RMSE, with `popular` on the same users for comparison."""
    order = np.argsort(-like_counts(holdout.train), kind="stable")
    popular = []
    for case in holdout.cases():
        start = order[: TOP + len(case.history)]
        popular.append(_gain(start[case.eligible(len(order))[start]][:TOP], case))
    return {
        "split": holdout.split,
        "users": len(gains),
        "ndcg": float(gains.mean()),
        "ndcg_error": standard_error(gains),
        "popular_ndcg": float(np.mean(popular)),
        "rmse": rating_error,
    }


def _gain(shown: Ints, case: Case) -> float:
    return float(ndcg((shown[:, None] == case.later.liked).any(axis=1), len(case.later.liked)))
