"""Every kind of split, by name. Training and experiments both get their folds here."""

from typing import NamedTuple

from cascade_errors import MethodError
from models.core.data import Dataset
from models.validation import request_splits, splits
from models.validation.cases import Fold
from models.validation.request_splits import SESSION_GAP_MINUTES
from models.validation.rows import FindRows, Split, stepping_back


class Kind(NamedTuple):
    """A kind of split: the function that finds a fold's rows, and what users are told about it."""

    rows: FindRows
    summary: str
    folds: int = 1  # by default
    needs_times: bool = False
    needs: str = ""  # what the data lacks if this split finds nothing to test


_UNORDERED = ". Rows that were sent without a timestamp do not count"

KINDS = {
    "holdout": Kind(splits.random_share, "A random share of each user's ratings"),
    "kfold": Kind(splits.kfold, "Every rating once, in folds", folds=5),
    "leave-one-out": Kind(splits.leave_one_out, "One random rating of each user"),
    "last": Kind(stepping_back(splits.newest_share), "Each user's newest ratings", needs_times=True),
    "time": Kind(stepping_back(splits.newest_share), "The newest ratings of all", needs_times=True),
    "prequential": Kind(
        splits.prequential, "A share of each time step, learning as time goes", folds=10, needs_times=True
    ),
    "next-item": Kind(
        stepping_back(request_splits.next_item),
        "Each user's newest item",
        needs=f"a user who has rows with two different timestamps{_UNORDERED}",
    ),
    "next-basket": Kind(
        stepping_back(request_splits.next_basket),
        "Each user's newest basket",
        needs=f"a user who has older rows and then a basket: a basket_id, or items with one timestamp{_UNORDERED}",
    ),
    "session": Kind(
        stepping_back(request_splits.rest_of_session),
        "The rest of the newest sessions",
        needs=f"a user who has rows with different timestamps at most {SESSION_GAP_MINUTES} minutes apart{_UNORDERED}",
    ),
    "newcomers": Kind(
        request_splits.newcomers,
        "New users, after a few likes",
        needs="a user who likes at least two items",
    ),
}


def named_kind(name: str) -> str:
    """Return the key in `KINDS` of one of training's splits. Its parameter and its reports say "random" for holdout."""
    return "holdout" if name == "random" else name


def check_support(data: Dataset, kind_name: str, field: str) -> None:
    """Raise MethodError, naming `field`, if the data lacks what this kind of split needs."""
    kind = KINDS[kind_name]
    if kind.needs_times and not data.has_times:
        raise MethodError(f"{kind_name!r} needs timestamps, and the ratings have none", field)
    if kind.needs and not make_fold(data, Split(kind_name)).rows.test.any():
        raise MethodError(f"{kind_name!r} needs {kind.needs}", field)


def make_fold(data: Dataset, split: Split, number: int = 0) -> Fold:
    """Return one fold of the data, counted from 0."""
    rows = KINDS[split.kind].rows(data.events, split, number)
    return Fold(data, rows, split.repeats)
