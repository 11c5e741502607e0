"""Find a user, and see what they did, what they were served, and what they would get now and why."""

from functools import partial
from typing import Any

import flask

from api.dashboard import forms, paging
from api.http.context import context, store
from cascade_errors import NotFoundError
from service.data import activity, entities, ratings
from service.serving import inspection, item_attributes

blueprint = flask.Blueprint("users", __name__, url_prefix="/users")

_USERS_PER_PAGE = 60
_ROWS_PER_PAGE = 15
_LISTS_PER_PAGE = 5


@blueprint.get("")
def index() -> Any:
    """Show a page of all users, or of those whose id holds some text."""
    query = forms.exact_id("q") if flask.request.args.get("q") else ""
    users = paging.page(partial(entities.page, store(), entities.USERS, id_part=query.strip()), _USERS_PER_PAGE)
    return flask.render_template("users.html", users=users, query=query)


def _stored_user(user_id: str) -> dict[str, Any] | None:
    try:
        return entities.get(store(), entities.USERS, user_id)
    except NotFoundError:
        return None


@blueprint.get("/show")
def show() -> Any:
    """Show one user. For an id that no user has, show the list that it would get."""
    user_id = forms.exact_id("id")
    now = inspection.of_user(context().recommender, user_id)
    history = paging.page(partial(ratings.page, store(), user_id), _ROWS_PER_PAGE)
    events = paging.page(partial(ratings.page_of_events, store(), user_id), _ROWS_PER_PAGE, "events")
    served = paging.page(partial(activity.served_to, store(), user_id), _LISTS_PER_PAGE, "served")

    tables = (now["answer"], *now["level1"].values(), history, events)
    item_ids = inspection.named_in(row for table in tables for row in table["items"])
    item_ids.update(item_id for served_list in served["items"] for item_id in served_list["item_ids"])
    return flask.render_template(
        "user.html",
        user_id=user_id,
        user=_stored_user(user_id),
        merged_into=entities.merged_into(store(), user_id),
        history=history,
        events=events,
        served=served,
        cards=item_attributes.cards(store(), item_ids),
        **now,
    )
