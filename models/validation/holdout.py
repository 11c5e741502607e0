"""Score a model on rows that it was not fitted on, for a bounded sample of users."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from models.core.data import Dataset, Floats, Ints
from models.core.method import Model
from models.methods.baselines.popularity import like_counts
from models.ranking.ordering import recommend
from models.validation.cases import Case, Fold
from models.validation.kinds import check_support, make_fold, named_kind
from models.validation.metrics import TOP, ndcg, rmse, standard_error
from models.validation.rows import Split
from models.validation.splits import choose_split

MIN_USERS = 20  # fewer give no score worth reporting
MAX_USERS = 2000
SHARE = 0.2  # of the rows, sessions or users, that is held out

_FOR_ANY_DATA = ("time", "last", "random")
SPLITS = (*_FOR_ANY_DATA, "next-item", "next-basket", "session", "newcomers")


@dataclass(frozen=True)
class Holdout(Fold):
    """The fold that training validates on, and the users whom it scores."""

    split: str  # one of SPLITS
    users: Ints  # in random order; each has a history and a later like
    raters: Ints  # each has a history and a later row. With likers alone, the held-out ratings would be too high

    def cases(self) -> Iterator[Case]:
        """Yield the case of each user to validate on."""
        for user in self.users:
            yield self.case(user)


def check_split(data: Dataset, split: str) -> None:
    """Raise MethodError if the data lacks what this one of SPLITS needs."""
    if split not in _FOR_ANY_DATA:
        check_support(data, split, "params.split")


def make_holdout(
    data: Dataset,
    seed: int,
    max_users: int = MAX_USERS,
    split: str | None = None,
    repeats: bool = False,
    share: float = SHARE,
) -> Holdout | None:
    """Split the data for validation. Return None if too few users have both a history and a later like."""
    split = split or choose_split(data)
    check_split(data, split)
    fold = make_fold(data, Split(named_kind(split), share=share, seed=seed, repeats=repeats))
    row_users = data.events.users
    has_history = np.bincount(row_users[fold.rows.known], minlength=data.n_users) > 0
    has_later_like = np.bincount(fold.test.users, fold.test.likes, data.n_users) > 0
    if np.count_nonzero(has_history & has_later_like) < MIN_USERS:
        return None
    has_later_row = np.diff(fold.test.starts) > 0
    raters = np.random.default_rng(seed).permutation(np.flatnonzero(has_history & has_later_row))
    raters = raters[np.cumsum(has_later_like[raters]) <= max_users]
    users = raters[has_later_like[raters]]
    rows = fold.rows
    if split != "time":  # other users' rows tell nothing of the future, so the fit may as well have them
        rows = rows.only_for(np.isin(row_users, raters))
    return Holdout(data, rows, repeats, split, users, raters)


def validate(model: Model, holdout: Holdout) -> dict[str, Any]:
    """Return the validation report of a model that was fitted on `holdout.train`."""
    popularity = like_counts(holdout.train)
    scale = holdout.train.scale
    gains = []
    predicted = []
    actual = []
    for case in map(holdout.case, holdout.raters):
        profile = model.fold_in(case.history)
        if len(case.wanted):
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
    gains = [_list_ndcg(case.first_eligible(by_popularity, TOP), case) for case in holdout.cases()]
    return float(np.mean(gains))


def _list_ndcg(shown: Ints, case: Case) -> float:
    """Return the nDCG of one list, in which the user's later likes are the hits."""
    hits = np.isin(shown, case.wanted)
    return float(ndcg(hits, len(case.wanted)))
