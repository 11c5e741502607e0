"""A generated week of traffic for the demo, so that live quality and placements have figures from the start.

The lists are the model's own. What follows them is drawn at random, and says nothing about the model.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from service.data import ratings, scale
from service.monitoring import days
from service.placements import definitions
from service.placements.list_ids import NO_TEST, ListId, Signer
from service.serving.options import Options
from service.serving.recommender import Recommender
from service.store import Store
from storage.evaluation import attribution, served_lists
from storage.evaluation.served_lists import ServedList
from storage.operations import state
from storage.values import timestamps

_PLACEMENTS: dict[str, dict[str, Any]] = {
    "front-page": {"n": 8, "diversity": 0.3},
    "sidebar": {"n": 4, "explore": 0.25},
}
_DAYS = 7
_VISIT_CHANCE = 0.5  # for each user, placement and day
_CLICK_CHANCE = 0.04  # for each listed item
_PURCHASE_CHANCE = 0.3  # after a click
_USUAL_PRICE = 0.99


class _Visit(NamedTuple):
    user_id: str
    list_id: ListId
    items: list[dict[str, Any]]


def add(store: Store, user_ids: Sequence[str]) -> None:
    """Store two placements, the lists that they gave these users in the last days, and the events that followed."""
    for name, options in _PLACEMENTS.items():
        definitions.put(store, name, options)
    with store.connect() as connection:
        signer = Signer(state.read(connection).list_secret)
    chance = random.Random(0)
    visits = list(_visits(store, signer, user_ids, chance))
    _record(store, visits)
    events = [event for visit in visits for event in _events(visit, signer, chance)]
    ratings.add(store, events, scale.get(store))
    days.update(store)


def _visits(store: Store, signer: Signer, user_ids: Sequence[str], chance: random.Random) -> Iterator[_Visit]:
    recommender = Recommender(store, warm=False)
    for name, stored in _PLACEMENTS.items():
        options = Options(**stored, attributes=("price",))
        for user_id in user_ids:
            answer = recommender.for_user(user_id, options, recommender.revisions(user_id))
            items = orjson.loads(answer.json)["items"]
            for days_ago in range(_DAYS):
                if chance.random() < _VISIT_CHANCE:
                    list_id = signer.new(name, user_id, answer.version, NO_TEST, 0)
                    served_at = list_id.served_at - days_ago * timestamps.DAY
                    yield _Visit(user_id, list_id._replace(served_at=served_at), items)


def _record(store: Store, visits: Sequence[_Visit]) -> None:
    """Store what a web worker would have stored on those days."""
    lists = []
    for user_id, list_id, items in visits:
        predictions = [(item["item_id"], item["predicted_rating"]) for item in items]
        lists.append(ServedList(user_id, list_id.served_at, list_id.version, predictions))
    by_day = Counter((visit.list_id.cell.day, visit.list_id.version) for visit in visits)
    with store.write() as connection:
        attribution.add_counts(connection, Counter(visit.list_id.cell for visit in visits))
        served_lists.add(connection, lists)
        for (day, version), n_lists in by_day.items():
            served_lists.count(connection, day, version, n_lists, fallbacks=0)


def _events(visit: _Visit, signer: Signer, chance: random.Random) -> Iterator[dict[str, Any]]:
    time = visit.list_id.served_at + timestamps.SECOND
    after_list = {"user_id": visit.user_id, "list_id": signer.write(visit.list_id), "timestamp": time}
    for item in visit.items:
        if chance.random() < _CLICK_CHANCE:
            row = after_list | {"item_id": item["item_id"]}
            yield row | {"event": "click"}
            if chance.random() < _PURCHASE_CHANCE:
                yield row | {"event": "purchase", "value": item["attributes"].get("price", _USUAL_PRICE)}
