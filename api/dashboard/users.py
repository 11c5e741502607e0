"""Find a user, and see what they are shown and why."""

from typing import Any

import flask
import marshmallow as ma

from api.dashboard import forms
from api.http.context import context, store
from api.http.fields import Id
from service.data import entities
from service.serving import inspection

blueprint = flask.Blueprint("users", __name__, url_prefix="/users")

_USERS = 60
_PAGE = 25


class _Who(ma.Schema):
    id = Id(required=True)


@blueprint.get("")
def index() -> Any:
    offset = forms.offset()
    users = entities.page(store(), entities.USERS, _USERS, offset)
    return flask.render_template("users.html", users=users, size=_USERS, offset=offset)


@blueprint.get("/show")
def show() -> Any:
    """The id is in the query, since browsers rewrite a path that holds `..`."""
    user_id, offset = forms.read(_Who, id=flask.request.args.get("id", ""))["id"], forms.offset()
    user = inspection.of_user(context().recommender, user_id, _PAGE, offset)
    return flask.render_template("user.html", user=user, size=_PAGE, offset=offset)
