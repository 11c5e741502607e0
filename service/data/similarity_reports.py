"""Users' reports of how similar two items seem, and the sense of similarity that they show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cascade_errors import InvalidError
from models.similarity.personal_metric import PersonalMetric, fit_personal_metric
from service.serving.loaded_model import LoadedModel
from service.store import Store
from storage.data import similarity_reports, users
from storage.db import incoming

_NEWEST = 500


def add(store: Store, user_id: str, posted: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """A later report on a pair, in either order, replaces an earlier one."""
    by_pair = {}
    for position, row in enumerate(posted):
        first, second = sorted([row["item_id"], row["other_item_id"]])
        if first == second:
            raise InvalidError("must differ from item_id", f"[{position}].other_item_id")
        by_pair[first, second] = row["similarity"]
    if by_pair:
        with store.write() as connection:
            users.merge(connection, incoming.batch(connection.dialect, users.INCOMING, [(user_id, None)]))
            similarity_reports.add(connection, user_id, by_pair)
    return {"received": len(posted)}


def personal_metric(store: Store, loaded: LoadedModel, user_id: str) -> PersonalMetric | None:
    with store.connect() as connection:
        rows = similarity_reports.of_user(connection, user_id, _NEWEST)
    if not loaded.similarity_index:
        return None
    first, second = loaded.find(row.item_id for row in rows), loaded.find(row.other_item_id for row in rows)
    known = np.maximum(first, second) < len(loaded.shown)
    reported = np.array([row.similarity for row in rows])
    return fit_personal_metric(loaded.similarity_index.embeddings, first[known], second[known], reported[known])


def clusters(store: Store, loaded: LoadedModel) -> list[dict[str, Any]]:
    """The users who report, by the subset of attributes that they judge by; the largest cluster first."""
    with store.connect() as connection:
        reporters = similarity_reports.reporters(connection)
    members = defaultdict(list)
    for user_id in reporters:
        if found := personal_metric(store, loaded, user_id):
            members[tuple(found.names)].append(user_id)
    largest_first = sorted(members.items(), key=lambda cluster: (-len(cluster[1]), cluster[0]))
    return [{"subset": subset, "user_ids": user_ids} for subset, user_ids in largest_first]
