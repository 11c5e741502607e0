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

MIN_USERS = 20  # fewer give no score worth reporting
MAX_USERS = 2000


class Case(NamedTuple):
    """One user's rows before and after the split."""

    history: History
    later: History

    def eligible(self, n_items: int) -> Bools:
        """Return which items are not in the history, and so may be recommended."""
        unseen = np.ones(n_items, bool)
        unseen[self.history.items] = False
        return unseen


@dataclass(frozen=True)
class Holdout:
    """A data set split into training and test rows, and the users to validate on."""

    split: str  # one of splits.KINDS
    train: Dataset
    test: Dataset
    users: Ints  # in random order; each has a history and a later like

    def cases(self) -> Iterator[Case]:
        """Yield the case of each user to validate on."""
        for user in self.users:
            yield Case(self.train.history(user), self.test.history(user))


def make_holdout(data: Dataset, seed: int, max_users: int = MAX_USERS, split: str | None = None) -> Holdout | None:
    """Split the data for validation. Return None if too few users have both a history and a later like."""
    split = split or choose_split(data)
    held = hold_out(data, split, seed=seed)
    has_history = np.bincount(data.users[~held], minlength=data.n_users) > 0
    has_later_like = np.bincount(data.users[held], data.likes[held], data.n_users) > 0
    users = np.flatnonzero(has_history & has_later_like)
    if len(users) < MIN_USERS:
        return None
    users = np.random.default_rng(seed).permutation(users)[:max_users]
    if split != "time":  # other users' rows tell nothing of the future, so the fit may as well have them
        held &= np.isin(data.users, users)
    return Holdout(split, data.select(~held), data.select(held), users)


def validate(model: Model, holdout: Holdout) -> dict[str, Any]:
    """Return the validation report of a model that was fitted on `holdout.train`."""
    popularity = like_counts(holdout.train)
    scale = holdout.train.scale
    gains = []
    predicted = []
    actual = []
    for case in holdout.cases():
        profile = model.fold_in(case.history)
        ranking = recommend(profile, popularity, case.eligible(len(popularity)), TOP)
        gains.append(_list_ndcg(ranking.items, case))

        rated = ~np.isnan(case.later.ratings)
        if not rated.any():
            continue
        ratings = profile.predict(case.later.items[rated])
        if ratings is not None:
            predicted.append(np.clip(ratings, scale.low, scale.high))
            actual.append(case.later.ratings[rated])
    rating_error = rmse(np.concatenate(predicted), np.concatenate(actual)) if actual else None
    return summarise(holdout, np.array(gains), rating_error)


def summarise(holdout: Holdout, gains: Floats, rating_error: float | None) -> dict[str, Any]:
    """Return the validation report, given each user's nDCG (`gains`) and the RMSE of the predicted ratings."""
    return {
        "split": holdout.split,
        "users": len(gains),
        "ndcg": float(gains.mean()),
        "ndcg_error": standard_error(gains),
        "popular_ndcg": _popular_ndcg(holdout),
        "rmse": rating_error,
    }


def _popular_ndcg(holdout: Holdout) -> float:
    """Return the mean nDCG of the most liked items on the same users, as a baseline."""
    by_popularity = np.argsort(-like_counts(holdout.train), kind="stable")
    gains = []
    for case in holdout.cases():
        popular = by_popularity[: TOP + len(case.history)]
        eligible = case.eligible(len(by_popularity))
        unseen = popular[eligible[popular]]
        gains.append(_list_ndcg(unseen[:TOP], case))
    return float(np.mean(gains))


def _list_ndcg(shown: Ints, case: Case) -> float:
    """Return the nDCG of one list, in which the user's later likes are the hits."""
    hits = np.isin(shown, case.later.liked)
    return float(ndcg(hits, len(case.later.liked)))
