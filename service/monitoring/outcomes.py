"""Join served lists with the ratings that followed them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from evaluation import live
from evaluation.metrics import formulas, glossary
from evaluation.metrics.tally import Tally
from service.data import scale
from storage.data import items, ratings
from storage.evaluation.served_lists import ServedList
from storage.operations import state
from storage.values import timestamps

WINDOW = timestamps.DAY  # how long after a list a rating still counts for it
SAMPLE = 20_000  # lists that one figure is worked out from, at most


def by_version(connection: Any, lists: Sequence[ServedList]) -> dict[int, tuple[Tally, dict[str, Any]]]:
    """Each version's tally over the same users, and its report."""
    if not lists:
        return {}
    users = {user_id: index for index, user_id in enumerate(sorted({listed.user_id for listed in lists}))}
    like, catalogue = scale.of(state.read(connection).scale).like, items.count_shown(connection)
    reactions = defaultdict[int, dict[str, live.Reaction]](dict)
    for user_id, item_id, rating, time in ratings.since(connection, users, min(one.served_at for one in lists)):
        reactions[users[user_id]][item_id] = live.Reaction(time, rating, rating is None or rating >= like)
    shown = defaultdict(list)
    for listed in lists:
        shown[listed.version].append(
            live.Shown(users[listed.user_id], listed.served_at, listed.served_at + WINDOW, dict(listed.predictions))
        )
    outcomes = {}
    for version, theirs in shown.items():
        tally, distinct = (
            live.score(theirs, reactions, len(users)),
            {item for one in theirs for item in one.predictions},
        )
        sizes = {"lists": len(theirs), "users": tally["hit_rate"].users, "ratings": int(tally["mae"].below.sum())}
        report = glossary.summarise(tally, formulas.coverage(len(distinct), catalogue))
        outcomes[version] = tally, report | {"sample": sizes}
    return outcomes
