"""The steps that every call for a list of items takes, around the making of its answer."""

from collections.abc import Callable, Mapping
from typing import Any

import flask

from api.http.context import context
from service.serving.options import Options
from service.serving.recommender import Answer


def send_list(
    given: Mapping[str, Any], user_id: str | None, make: Callable[[Options], Answer], by_version: bool = True
) -> flask.Response:
    """Apply the request's placement, make the answer, and return it with a new `list_id`.

    An answer is cached as JSON, so the schemas of lists only document it.
    """
    resolver = context().resolver
    placed = resolver.place(given, user_id, flask.g.revisions, by_version)
    answer = make(placed.options)
    list_id = resolver.issue(placed, answer.version)
    body = b'%b,"list_id":"%b"}' % (answer.json[:-1], list_id.encode())
    return flask.Response(body, content_type="application/json")
