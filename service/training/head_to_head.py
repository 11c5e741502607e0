"""Score the active version and a retrain on the same cases: the newest rows, which neither model is fitted on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from models import registry, training
from models.core.data import Bools, Dataset, Floats, History, Ints, undated_first
from models.core.events import pair_keys
from models.core.method import Model, Run
from models.ranking.ordering import recommend
from models.validation.holdout import MAX_USERS, MIN_USERS
from models.validation.metrics import TOP, ndcg
from service.training.artifact import Artifact
from service.training.snapshot import Snapshot

_MAX_TEST_SHARE = 0.2  # of all rows


def newest_time(data: Dataset) -> float | None:
    """Return the time of the newest row, or None if no row is dated."""
    return float(np.nanmax(data.times)) if data.has_times else None


def score(
    active: Artifact, trained_until: float | None, request: Mapping[str, Any], source: Snapshot, run: Run
) -> tuple[Floats, Floats] | None:
    """Return each test user's nDCG under the active version, and under the retrain. None if there are too few users.

    `trained_until` is the `newest_time` of the active version's data. The retrain's own model has seen every row, so
    its method is fitted once more, without the test rows.
    """
    data = source.data
    held = _test_rows(data.events.times, trained_until)
    train = data.with_events(data.events.select(~held))
    later = data.with_events(data.events.select(held))
    is_repeat = np.isin(pair_keys(later.users, later.items), pair_keys(train.users, train.items))
    test = later.select(~is_repeat)
    users = np.unique(test.users[test.likes > 0])
    if len(users) < MIN_USERS:
        return None
    users = np.random.default_rng(run.seed).permutation(users)[:MAX_USERS]

    retrain = training.fit(registry.find(request["method"]), train, request["params"], run)
    new_gains = _gains(retrain.model, retrain.popularity, np.arange(data.n_items, dtype=np.int32), train, test, users)

    old_model, old_indexes = _with_new_items(active, source)
    old_gains = _gains(old_model, active.fitted.popularity, old_indexes, train, test, users)
    return old_gains, new_gains


def _test_rows(times: Floats, trained_until: float | None) -> Bools:
    """Mark the later half of the rows that are newer than all that the active version was trained on."""
    times = undated_first(times)
    is_new = np.isfinite(times) if trained_until is None else times > trained_until
    if not is_new.any():
        return is_new
    middle_of_new = np.median(times[is_new])
    earliest_allowed = np.quantile(times, 1 - _MAX_TEST_SHARE, method="lower")
    return times >= max(middle_of_new, earliest_allowed)


def _with_new_items(active: Artifact, source: Snapshot) -> tuple[Model, Ints]:
    """Return the active model with the items added since, as it is served, and its index for each of today's items."""
    index_of = {item_id: index for index, item_id in enumerate(active.item_ids.to_list())}
    added = [item for item, item_id in enumerate(source.item_ids) if item_id not in index_of]
    for item in added:
        index_of[source.item_ids[item]] = len(index_of)
    indexes = np.array([index_of[item_id] for item_id in source.item_ids], np.int32)
    if not added:
        return active.fitted.model, indexes
    attributes = [source.data.item_attributes[item] for item in added]
    return active.fitted.model.with_items(indexes[added], attributes), indexes


def _gains(model: Model, popularity: Floats, indexes: Ints, train: Dataset, test: Dataset, users: Ints) -> Floats:
    """Return the nDCG of each user's list. `indexes` holds the model's index for each of today's items."""
    in_catalogue = np.zeros(max(len(popularity), indexes.max() + 1), bool)
    in_catalogue[indexes] = True
    gains = []
    for user in users:
        history = _renumbered(train.history(user), indexes)
        eligible = in_catalogue.copy()
        eligible[history.items] = False
        ranking = recommend(model.fold_in(history), popularity, eligible, TOP)
        wanted = indexes[test.history(user).liked]
        gains.append(ndcg(np.isin(ranking.items, wanted), len(wanted)))
    return np.array(gains)


def _renumbered(history: History, indexes: Ints) -> History:
    events = replace(history.events, items=indexes[history.events.items])
    return History.from_events(events, history.attributes)
