"""Join served lists with the ratings that followed them, and measure each model version by the result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evaluation import live
from evaluation.live import Feedback, Pair, ShownList
from evaluation.metrics import formulas, glossary
from evaluation.metrics.ratios import Ratios
from service.data import scale
from storage.data import aliases, events, items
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
    # A visitor who has signed in since gives their feedback under the id that they were merged into.
    merged = aliases.targets(connection, {served.user_id for served in lists})
    lists = [served._replace(user_id=merged.get(served.user_id, served.user_id)) for served in lists]
    user_ids = sorted({served.user_id for served in lists})
    user_indexes = {user_id: index for index, user_id in enumerate(user_ids)}
    feedback = _read_feedback(connection, lists, user_indexes)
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


def _read_feedback(
    connection: Any, lists: Sequence[ServedList], user_indexes: Mapping[str, int]
) -> dict[Pair, list[Feedback]]:
    """Return the ratings, likes and events that may count for these lists, by pair and oldest first."""
    current_scale = scale.of(state.read(connection).scale)
    item_ids = {item_id for served in lists for item_id, _ in served.predictions}
    start = min(served.served_at for served in lists)
    end = max(served.served_at for served in lists) + WINDOW
    feedback = defaultdict(list)
    for row in sorted(events.between(connection, user_indexes, item_ids, start, end), key=lambda row: row.timestamp):
        if row.rating is not None:
            liked = row.rating >= current_scale.like
        else:
            liked = row.event is None or current_scale.events[row.event] > 0
        feedback[user_indexes[row.user_id], row.item_id].append(Feedback(row.timestamp, row.rating, liked))
    return feedback


def _measure(
    lists: Sequence[ShownList], feedback: Mapping[Pair, Sequence[Feedback]], n_users: int, n_items: int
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
