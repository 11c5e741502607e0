"""Keys and roles. A route needs the admin role unless it says otherwise."""

from collections.abc import Callable
from typing import Any, TypeVar

import flask
from werkzeug.exceptions import Forbidden, Unauthorized

from api.http.context import context
from service.access.roles import ROLES

View = TypeVar("View", bound=Callable[..., Any])

OPEN = "open"


def needs(role: str) -> Callable[[View], View]:
    def mark(view: Any) -> Any:
        view.role = role
        return view

    return mark


def role_of(view: Callable[..., Any]) -> str:
    return getattr(view, "role", "admin")


def guard() -> None:
    """Check the key. The one query that this takes also tells the view whether its caches are current."""
    request = flask.request._get_current_object()  # type: ignore[attr-defined]  # each use of the proxy is a lookup
    if (endpoint := request.endpoint) is None:
        return  # routing has failed, and says why
    needed = role_of(flask.current_app.view_functions[endpoint])
    if needed == OPEN:
        return
    scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthorized("send a key as `Authorization: Bearer KEY`")
    shared = context()
    revisions = flask.g.revisions = shared.recommender.revisions((request.view_args or {}).get("user_id"))
    role = shared.keyring.role(key.strip(), revisions.keys)
    if role is None:
        raise Unauthorized("the key is unknown or revoked")
    if ROLES.index(role) < ROLES.index(needed):
        raise Forbidden(f"this needs a key with the {needed} role, and this key has the {role} role")
