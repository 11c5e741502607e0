"""Every error has one shape, which names the field and the cause."""

import logging
from collections.abc import Iterator
from typing import Any, NoReturn

import flask
import marshmallow as ma
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from cascade_errors import CascadeError, NotFoundError, UnavailableError

log = logging.getLogger(__name__)

_RETRY_AFTER_SECONDS = 2
_MOST_DISCARDED_MIB = 128


class Cause(ma.Schema):
    status = ma.fields.Integer(required=True)
    field = ma.fields.String(required=True, allow_none=True, metadata={"example": "[2].rating"})
    message = ma.fields.String(required=True, metadata={"example": "55 is off the scale 1 to 5"})


class Error(ma.Schema):
    error = ma.fields.Nested(Cause, required=True)


def reply(status: int, message: str, field: str | None = None) -> flask.Response:
    """Return an error response in the API's shape."""
    response = flask.jsonify(error={"status": status, "field": field, "message": message})
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response.headers["Retry-After"] = str(_RETRY_AFTER_SECONDS)
    return response


def abort(status: int, message: str, field: str) -> NoReturn:
    """End the request with an error response, where no class in `cascade_errors` will do."""
    flask.abort(reply(status, message, field))


def register(app: flask.Flask) -> None:
    """Make the application answer every error with `respond`."""
    for kind in (HTTPException, ma.ValidationError, CascadeError):
        app.register_error_handler(kind, respond)


def respond(error: Any) -> flask.Response:
    """Return the response for an error of Werkzeug, of a schema or of Cascade."""
    if isinstance(error, RequestEntityTooLarge):
        return _body_too_large()
    if isinstance(error, HTTPException):
        return _http_error(error)
    if isinstance(error, ma.ValidationError):
        return _validation_error(error)
    return _cascade_error(error)


def _body_too_large() -> flask.Response:
    # Many clients read no reply until they have sent everything, and would see only a broken connection.
    body = flask.request.environ["wsgi.input"]
    for _ in range(_MOST_DISCARDED_MIB):
        if not body.read(2**20):
            break
    limit = flask.current_app.config["MAX_CONTENT_LENGTH"]
    return reply(413, f"the body is over the limit of {limit:,} bytes", "body")


def _http_error(error: HTTPException) -> flask.Response:
    response = reply(error.code or 500, error.description or error.name)
    for name, value in error.get_headers():
        if name == "Allow":
            response.headers[name] = value
    return response


def _cascade_error(error: CascadeError) -> flask.Response:
    if isinstance(error, UnavailableError):
        log.warning("%s", error)
        # The cause may name the database's host and user, and health checks are open to anyone.
        summary, _, _cause = error.message.partition(":")
        return reply(503, summary)
    if isinstance(error, NotFoundError):
        return reply(404, error.message, error.field)
    return reply(422, error.message, error.field)


def _validation_error(error: ma.ValidationError) -> flask.Response:
    """Name the first fault, and count the others."""
    first, *others = _faults(error.normalized_messages(), "")
    path, message = first
    if others:
        message += f" (and {len(others)} more)"
    return reply(422, message, path.lstrip(".") or "body")


def _faults(messages: Any, path: str) -> Iterator[tuple[str, str]]:
    """Flatten marshmallow's nested messages into pairs of a path, such as `[2].rating`, and a message."""
    if isinstance(messages, dict):
        for key, inner in messages.items():
            yield from _faults(inner, path + _path_step(key))
    elif isinstance(messages, list):
        yield path, " ".join(map(str, messages))
    else:
        yield path, messages


def _path_step(key: int | str) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    if key == "_schema":  # marshmallow's key for a fault of the whole object
        return ""
    return f".{key}"
