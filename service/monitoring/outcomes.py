"""Join served lists with the ratings that followed them, and measure each model version by the result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evaluation import live
from evaluation.live import Feedback, ShownList
from evaluation.metrics import formulas, glossary
from evaluation.metrics.ratios import Ratios
from service.data import scale
from storage.data import items, ratings
from storage.evaluation.served_lists import ServedList
from storage.operations import state
from storage.values import timestamps

WINDOW = timestamps.DAY  # how long after a list a rating still counts for it
MAX_LISTS = 20_000  # that one figure is worked out from

# The report of a version that has no kept list.
EMPTY_REPORT = {"metrics": dict.fromkeys(("hit_rate", "rmse", "mae", "coverage")), "intervals": {}, "sample": None}


class Outcome(NamedTuple):
    """How one version's lists did."""

    ratios: Ratios  # all versions number their users alike, so these can be compared
    report: dict[str, Any]  # `metrics`, `intervals` and `sample`


def by_version(connection: Any, lists: Sequence[ServedList]) -> dict[int, Outcome]:
    """Return the outcome of each version that served some of these lists."""
    if not lists:
        return {}
    user_ids = sorted({served.user_id for served in lists})
    user_indexes = {user_id: index for index, user_id in enumerate(user_ids)}
    first_served_at = min(served.served_at for served in lists)
    feedback = _read_feedback(connection, user_indexes, first_served_at)
    n_items = items.count_shown(connection)

    lists_by_version = defaultdict(list)
    for served in lists:
        user = user_indexes[served.user_id]
        shown = ShownList(user, served.served_at, served.served_at + WINDOW, dict(served.predictions))
        lists_by_version[served.version].append(shown)
    return {
        version: _measure(shown_lists, feedback, len(user_ids), n_items)
        for version, shown_lists in lists_by_version.items()
    }


def _read_feedback(connection: Any, user_indexes: Mapping[str, int], since: int) -> dict[int, dict[str, Feedback]]:
    """Return these users' ratings from this moment on, by user and item id. A row without a rating is a like."""
    like_threshold = scale.of(state.read(connection).scale).like
    feedback: dict[int, dict[str, Feedback]] = defaultdict(dict)
    for user_id, item_id, rating, time in ratings.since(connection, user_indexes, since):
        liked = rating is None or rating >= like_threshold
        feedback[user_indexes[user_id]][item_id] = Feedback(time, rating, liked)
    return feedback


def _measure(
    lists: Sequence[ShownList], feedback: Mapping[int, Mapping[str, Feedback]], n_users: int, n_items: int
) -> Outcome:
    ratios = live.score(lists, feedback, n_users)
    listed_ids = {item_id for shown in lists for item_id in shown.predictions}
    report = glossary.summarise(ratios, formulas.coverage(len(listed_ids), n_items))
    report["sample"] = {
        "lists": len(lists),
        "users": ratios["hit_rate"].n_measured,
        "ratings": int(ratios["mae"].denominators.sum()),
    }
    return Outcome(ratios, report)
