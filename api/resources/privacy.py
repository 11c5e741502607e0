"""A user's own data."""

from typing import Any

import flask

from api.http.blueprint import Blueprint
from api.http.context import store
from service.data import privacy

blueprint = Blueprint("privacy", __name__, description="A user's own data.")


@blueprint.call("GET", "/users/<id:user_id>/export", "read")
@blueprint.response(200, {"type": "object"})
def export_user(user_id: str) -> Any:
    """Export all that is stored about a user"""
    return flask.jsonify(privacy.export(store(), user_id))
