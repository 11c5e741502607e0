"""Users' reports of how similar two items seem, and the personal metric that is fitted to them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cascade_errors import InvalidError
from models.similarity.personal_metric import PersonalMetric, fit_personal_metric
from service.serving.loaded_model import LoadedModel
from service.store import Store
from storage.data import aliases, similarity_reports, users

_FITTED_REPORTS = 500  # a metric is fitted to this many of a user's reports, the newest


def add(store: Store, user_id: str, posted: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """Store a user's reports. A later report on a pair of items, in either order, replaces an earlier one."""
    by_pair = {}
    for position, row in enumerate(posted):
        first, second = sorted([row["item_id"], row["other_item_id"]])
        if first == second:
            raise InvalidError("must differ from item_id", f"[{position}].other_item_id")
        by_pair[first, second] = row["similarity"]
    if by_pair:
        with store.write() as connection:
            reporter = aliases.resolve(connection, user_id)
            users.lock_or_create(connection, reporter)
            similarity_reports.add(connection, reporter, by_pair)
    return {"received": len(posted)}


def personal_metric(store: Store, loaded: LoadedModel, user_id: str) -> PersonalMetric | None:
    """Return the metric of similarity that fits the user's reports, or None if they show none."""
    with store.connect() as connection:
        rows = similarity_reports.of_user(connection, user_id, _FITTED_REPORTS)
    if not loaded.similarity_index:
        return None
    first = loaded.find(row.item_id for row in rows)
    second = loaded.find(row.other_item_id for row in rows)
    known = np.maximum(first, second) < len(loaded.shown)
    reported = np.array([row.similarity for row in rows])
    return fit_personal_metric(loaded.similarity_index.embeddings, first[known], second[known], reported[known])


def clusters(store: Store, loaded: LoadedModel) -> list[dict[str, Any]]:
    """Group the reporting users by the attributes that their metric uses. The largest group comes first."""
    with store.connect() as connection:
        reporters = similarity_reports.reporters(connection)
    members = defaultdict(list)
    for user_id in reporters:
        metric = personal_metric(store, loaded, user_id)
        if metric:
            members[tuple(metric.names)].append(user_id)
    largest_first = sorted(members, key=lambda subset: (-len(members[subset]), subset))
    return [{"subset": subset, "user_ids": members[subset]} for subset in largest_first]
