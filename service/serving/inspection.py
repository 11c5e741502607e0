"""Lists for an operator to look at. They are those that the API makes, but no monitoring counts them."""

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

from service.serving import discovery
from service.serving.options import MAX_DEPTH, Options
from service.serving.recommender import Recommender

_ITEMS_SHOWN = 10

ListedItem = dict[str, Any]  # as the API describes it


def of_user(recommender: Recommender, user_id: str) -> dict[str, Any]:
    """Return a user's list as `answer`, and samples of what `level1` decided. An unknown user gets the fallback."""
    revisions = recommender.revisions(user_id)

    def recommend(options: Options) -> dict[str, Any]:
        return orjson.loads(recommender.for_user(user_id, options, revisions).json)

    answer = recommend(Options(n=_ITEMS_SHOWN, explain=True))
    has_level1 = any(item["explanation"]["level1"] for item in answer["items"])
    long_list = recommend(Options(n=MAX_DEPTH))["items"] if has_level1 else []
    return {"answer": answer, "level1": _sample_verdicts(long_list)}


def _sample_verdicts(listed: list[ListedItem]) -> dict[str, Any]:
    """Count and sample the items that level 1 accepted and rejected. It never judged those that only fill the list."""
    accepted = [item for item in listed if item["source"] not in ("popular", "outside-taste")]
    rejected = [item for item in listed if item["source"] == "outside-taste"]
    return {"accepted": _sample(accepted), "rejected": _sample(rejected)}


def _sample(listed: list[ListedItem]) -> dict[str, Any]:
    """Take items at even steps, because the best accepted ones are already in the user's list."""
    step = max(len(listed) // _ITEMS_SHOWN, 1)
    return {"count": len(listed), "items": listed[::step][:_ITEMS_SHOWN]}


def of_item(recommender: Recommender, item_id: str) -> dict[str, list[ListedItem]]:
    """Return the items that are `similar` to this one, and those that go `together` with it."""
    revisions = recommender.revisions()
    options = Options(n=_ITEMS_SHOWN)
    similar = discovery.similar_items(recommender, item_id, None, options, revisions)
    together = discovery.together(recommender, item_id, None, options, revisions)
    return {"similar": orjson.loads(similar.json)["items"], "together": orjson.loads(together.json)["items"]}


def search(recommender: Recommender, query: str, n: int) -> list[str]:
    """Return the ids of the shown items that match these words best, as a visitor would find them."""
    answer = recommender.for_session(None, (), Options(n=n, query=query), recommender.revisions())
    return [item["item_id"] for item in orjson.loads(answer.json)["items"]]


def named_in(rows: Iterable[Mapping[str, Any]]) -> set[str]:
    """Return the ids of the items in these rows of lists or histories, and in their explanations."""
    item_ids = set()
    for row in rows:
        item_ids.add(row["item_id"])
        item_ids.update(row.get("explanation", {}).get("items", ()))
    return item_ids
