"""One user as the operator sees them: history, list, reasons, and level 1's verdicts."""

from typing import Any

import orjson

from service.data import entities, ratings
from service.serving.options import MAX_DEPTH, Options
from service.serving.recommender import Recommender
from storage.data import items

_SHOWN = 10


def of_user(recommender: Recommender, user_id: str, n: int, offset: int) -> dict[str, Any]:
    """`n` and `offset` page the history. `catalogue` has the attributes of every item that is named."""
    store, revisions = recommender.store, recommender.revisions(user_id)
    user, history = entities.get(store, entities.USERS, user_id), ratings.page(store, user_id, n, offset)
    answer = orjson.loads(recommender.for_user(user_id, Options(n=_SHOWN, explain=True), revisions).json)
    judged: dict[str, list[Any]] = {"accepted": [], "rejected": []}
    if any(item["explanation"]["level1"] for item in answer["items"]):
        for item in orjson.loads(recommender.for_user(user_id, Options(n=MAX_DEPTH), revisions).json)["items"]:
            if item["source"] != "popular":
                judged["rejected" if item["source"] == "outside-taste" else "accepted"].append(item)
    # An even sample of each, since the best accepted ones are the list itself.
    level1: dict[str, Any] = {
        verdict: {"count": len(found), "items": found[:: max(len(found) // _SHOWN, 1)][:_SHOWN]}
        for verdict, found in judged.items()
    }
    rows = [*history["items"], *answer["items"], *(item for side in level1.values() for item in side["items"])]
    named = {row["item_id"] for row in rows}.union(*(item["explanation"]["items"] for item in answer["items"]))
    with store.connect() as connection:
        attributes = {row.id: orjson.loads(row.attributes) for row in items.some(connection, named)}
    return {**user, "history": history, "answer": answer, "level1": level1, "catalogue": attributes}
