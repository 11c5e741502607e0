"""Keys and roles. A route needs the admin role unless it says otherwise."""

from collections.abc import Callable
from typing import Any

import flask
from werkzeug.exceptions import Forbidden, Unauthorized

from api.http.context import context
from service.access.roles import ROLES

OPEN = "open"  # in place of a role, for a route that needs no key


def set_role(view: Callable[..., Any], role: str) -> None:
    """Record the lowest role that may call a view."""
    view.__dict__["role"] = role  # a bound method takes no attribute, but shares its function's __dict__


def guard() -> None:
    """Refuse the request unless its key has the role that the view needs.

    The one query that this takes reads all the revisions, which tell whether a cache is current. They are left in
    `flask.g.revisions` for the view.
    """
    endpoint = flask.request.endpoint
    if endpoint is None:
        return  # routing has failed, and says why
    view = flask.current_app.view_functions[endpoint]
    needed = getattr(view, "role", "admin")
    if needed == OPEN:
        return

    key = _bearer_key()
    path_arguments = flask.request.view_args or {}
    shared = context()
    revisions = shared.recommender.revisions(path_arguments.get("user_id"))
    flask.g.revisions = revisions
    role = shared.keyring.role(key, revisions.keys)
    if role is None:
        raise Unauthorized("the key is unknown or revoked")
    if ROLES.index(role) < ROLES.index(needed):
        raise Forbidden(f"this needs a key with the {needed} role, and this key has the {role} role")


def _bearer_key() -> str:
    scheme, _, key = flask.request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("send a key as `Authorization: Bearer KEY`")
    return key.strip()
