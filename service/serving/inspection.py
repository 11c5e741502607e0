"""What the dashboard shows about one user: their history, their list with its reasons, and level 1's verdicts."""

from typing import Any

import orjson

from service.data import entities, ratings
from service.serving.options import MAX_DEPTH, Options
from service.serving.recommender import Recommender
from storage.data import items

_ITEMS_SHOWN = 10

ListedItem = dict[str, Any]  # as the API describes it


def of_user(recommender: Recommender, user_id: str, n: int, offset: int) -> dict[str, Any]:
    """Return the user with their `history`, their list as `answer`, and samples of what `level1` decided.

    `n` and `offset` page the history. `catalogue` has the attributes of every item that is named.
    """
    store = recommender.store
    revisions = recommender.revisions(user_id)
    user = entities.get(store, entities.USERS, user_id)
    history = ratings.page(store, user_id, n, offset)

    def recommend(options: Options) -> dict[str, Any]:
        return orjson.loads(recommender.for_user(user_id, options, revisions).json)

    answer = recommend(Options(n=_ITEMS_SHOWN, explain=True))
    has_level1 = any(item["explanation"]["level1"] for item in answer["items"])
    long_list = recommend(Options(n=MAX_DEPTH))["items"] if has_level1 else []
    level1 = _sample_verdicts(long_list)

    rows = [*history["items"], *answer["items"], *level1["accepted"]["items"], *level1["rejected"]["items"]]
    named_ids = {row["item_id"] for row in rows}
    for item in answer["items"]:
        named_ids.update(item["explanation"]["items"])
    with store.connect() as connection:
        catalogue = {row.id: orjson.loads(row.attributes) for row in items.some(connection, named_ids)}
    return {**user, "history": history, "answer": answer, "level1": level1, "catalogue": catalogue}


def _sample_verdicts(listed: list[ListedItem]) -> dict[str, Any]:
    """Count and sample the items that level 1 accepted and rejected. It never judged those that only fill the list."""
    accepted = [item for item in listed if item["source"] not in ("popular", "outside-taste")]
    rejected = [item for item in listed if item["source"] == "outside-taste"]
    return {"accepted": _sample(accepted), "rejected": _sample(rejected)}


def _sample(listed: list[ListedItem]) -> dict[str, Any]:
    """Take items at even steps, because the best accepted ones are already in the user's list."""
    step = max(len(listed) // _ITEMS_SHOWN, 1)
    return {"count": len(listed), "items": listed[::step][:_ITEMS_SHOWN]}
