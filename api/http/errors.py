"""Every error has one shape, which names the field and the cause."""

import logging
from collections.abc import Iterator
from typing import Any

import flask
import marshmallow as ma
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from cascade_errors import CascadeError, NotFoundError, UnavailableError

log = logging.getLogger(__name__)

RETRY_AFTER = "2"
_MOST_DISCARDED_MIB = 128


class Cause(ma.Schema):
    status = ma.fields.Integer(required=True)
    field = ma.fields.String(required=True, allow_none=True, metadata={"example": "[2].rating"})
    message = ma.fields.String(required=True, metadata={"example": "55 is off the scale 1 to 5"})


class Error(ma.Schema):
    error = ma.fields.Nested(Cause, required=True)


def reply(status: int, message: str, field: str | None = None) -> flask.Response:
    response = flask.jsonify(error={"status": status, "field": field, "message": message})
    response.status_code = status
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if status == 503:
        response.headers["Retry-After"] = RETRY_AFTER
    return response


def register(app: flask.Flask) -> None:
    for kind in HTTPException, ma.ValidationError, CascadeError:
        app.register_error_handler(kind, respond)


def respond(error: Any) -> flask.Response:
    if isinstance(error, HTTPException):
        return _http(error)
    return _invalid(error) if isinstance(error, ma.ValidationError) else _refused(error)


def _http(error: HTTPException) -> flask.Response:
    if isinstance(error, RequestEntityTooLarge):
        # Many clients read no reply until they have sent everything, and would see only a broken connection.
        for _ in range(_MOST_DISCARDED_MIB):
            if not flask.request.environ["wsgi.input"].read(2**20):
                break
        return reply(
            413, f"the body is over the limit of {flask.current_app.config['MAX_CONTENT_LENGTH']:,} bytes", "body"
        )
    response = reply(error.code or 500, error.description or error.name, getattr(error, "field", None))
    response.headers.extend(header for header in error.get_headers() if header[0] == "Allow")
    return response


def _refused(error: CascadeError) -> flask.Response:
    if isinstance(error, UnavailableError):
        log.warning("%s", error)
        # The cause may name the database's host and user, and health checks are open to anyone.
        return reply(503, error.message.partition(":")[0])
    return reply(404 if isinstance(error, NotFoundError) else 422, error.message, error.field)


def _invalid(error: ma.ValidationError) -> flask.Response:
    (field, message), *others = _faults(error.normalized_messages(), "")
    return reply(422, message + (f" (and {len(others)} more)" if others else ""), field.lstrip(".") or "body")


def _faults(messages: Any, path: str) -> Iterator[tuple[str, str]]:
    if not isinstance(messages, dict):
        yield path, " ".join(map(str, messages)) if isinstance(messages, list) else messages
        return
    for key, inner in messages.items():
        step = f"[{key}]" if isinstance(key, int) else "" if key == "_schema" else f".{key}"
        yield from _faults(inner, path + step)
