"""Find an item, and see what it is, what goes with it, and what users did with it."""

from functools import partial
from typing import Any

import flask
import marshmallow as ma

from api.dashboard import forms, paging
from api.http.context import context, store
from api.resources.list_schemas import ItemOptions
from service.data import activity, entities
from service.serving import inspection, item_attributes
from service.serving.options import MAX_DEPTH

blueprint = flask.Blueprint("items", __name__, url_prefix="/items")

_PER_PAGE = 60
_NEWEST_ROWS = 15


def find(field: str) -> list[str]:
    """Return the item whose id is in this field of the query, hidden or not, and then those that match its words."""
    text = flask.request.args.get(field, "")
    if not text.strip():
        return []
    exact = item_attributes.cards(store(), [text])
    try:
        query = ItemOptions().load({"query": text})["query"]
    except ma.ValidationError as error:
        if exact:  # an id may be longer than a query
            return list(exact)
        raise ma.ValidationError(error.messages_dict["query"], field) from None
    return list(dict.fromkeys([*exact, *inspection.search(context().recommender, query, MAX_DEPTH)]))


def _page_of_ids(n: int, offset: int) -> dict[str, Any]:
    page = entities.page(store(), entities.ITEMS, n, offset)
    return page | {"items": [item["item_id"] for item in page["items"]]}


def _page_of_matches(item_ids: list[str], n: int, offset: int) -> dict[str, Any]:
    return {"items": item_ids[offset : offset + n], "total": len(item_ids)}


@blueprint.get("")
def index() -> Any:
    """Show a page of all items, or of those that a search finds."""
    query = flask.request.args.get("q", "").strip()
    page = paging.page(partial(_page_of_matches, find("q")) if query else _page_of_ids, _PER_PAGE)
    cards = item_attributes.cards(store(), page["items"])
    return flask.render_template("items.html", page=page, cards=cards, query=query, most=MAX_DEPTH)


@blueprint.get("/show")
def show() -> Any:
    """Show one item."""
    item_id = forms.exact_id("id")
    item = entities.get(store(), entities.ITEMS, item_id)
    lists = inspection.of_item(context().recommender, item_id)
    cards = item_attributes.cards(store(), {item_id, *inspection.named_in(lists["similar"] + lists["together"])})
    rows = activity.of_item(store(), item_id, _NEWEST_ROWS)
    return flask.render_template("item.html", item=item, cards=cards, activity=rows, **lists)
