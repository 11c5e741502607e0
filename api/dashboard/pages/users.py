"""Find a user, and see what they are shown and why."""

from functools import partial
from typing import Any

import flask
import marshmallow as ma

from api.dashboard import forms, paging
from api.http.context import context, store
from api.http.fields import Id
from service.data import entities, ratings
from service.serving import inspection

blueprint = flask.Blueprint("users", __name__, url_prefix="/users")

_USERS_PER_PAGE = 60
_RATINGS_PER_PAGE = 25


class _UserQuery(ma.Schema):
    id = Id(required=True)


@blueprint.get("")
def index() -> Any:
    """Show a page of users."""
    users = paging.page(partial(entities.page, store(), entities.USERS), _USERS_PER_PAGE)
    return flask.render_template("users.html", users=users)


@blueprint.get("/show")
def show() -> Any:
    """Show a user's recommendations and history.

    The id is in the query, since browsers rewrite a path that holds `..`.
    """
    exact_id = flask.request.args.get("id", "")  # `forms.read` would strip its spaces
    user_id = forms.read(_UserQuery, id=exact_id)["id"]
    history = paging.page(partial(ratings.page, store(), user_id), _RATINGS_PER_PAGE)
    user = inspection.of_user(context().recommender, user_id, _RATINGS_PER_PAGE, history["offset"])
    return flask.render_template("user.html", user=user, history=history)
