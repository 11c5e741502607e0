"""flask-smorest, with this API's ways of reading a request."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any
from urllib.parse import parse_qs

import flask
import flask_smorest
import marshmallow as ma
import orjson
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from api.http import auth
from api.http.fields import MAX_BATCH
from cascade_errors import InvalidError

MAX_BODY = 16 * 2**20
_MAX_FIELDS = 24
_FREE = {"attributes", "params"}


class _NotJson(BadRequest):
    field = "body"


def read_json() -> Any:
    """The body, whatever its Content-Type: `curl -d` sends the wrong one."""
    # A chunked body has no length to check beforehand, and Werkzeug cuts it off silently at the limit.
    flask.request.max_content_length = MAX_BODY + 1
    if len(body := flask.request.get_data()) > MAX_BODY:
        raise RequestEntityTooLarge
    try:
        posted = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        raise _NotJson(f"is not valid JSON: {error}") from None
    _check_fields(posted)
    return posted


def _check_fields(value: Any, depth: int = 3) -> None:
    """marshmallow would spend seconds on naming each of a million unknown fields."""
    if isinstance(value, dict) and len(value) > _MAX_FIELDS:
        raise ma.ValidationError(f"has an object of {len(value):,} fields, and no call takes that many")
    if depth and isinstance(value, dict | list):
        inner = value[: MAX_BATCH + 1] if isinstance(value, list) else (value[name] for name in value.keys() - _FREE)
        for entry in inner:
            if isinstance(entry, dict | list):
                _check_fields(entry, depth - 1)


def _query_reader(schema: ma.Schema) -> Callable[[], dict[str, Any]]:
    repeatable = {name for name, field in schema.fields.items() if isinstance(field, ma.fields.List)}

    def load(query: str) -> dict[str, Any]:
        given = parse_qs(query.encode("latin-1").decode(errors="replace"), keep_blank_values=True)
        if twice := [name for name, values in given.items() if len(values) > 1 and name not in repeatable]:
            raise ma.ValidationError("is given more than once", twice[0])
        return schema.load({name: values if name in repeatable else values[0] for name, values in given.items()})

    remembered = lru_cache(1024)(load)  # an application asks in the same few ways over and over

    def read() -> dict[str, Any]:
        query = flask.request.environ["QUERY_STRING"]
        return dict((remembered if len(query) < 1024 else load)(query))

    return read


class _Parser:
    """In place of webargs' parser, which takes longer than a cached answer does, and ignores a mislabelled body."""

    DEFAULT_VALIDATION_STATUS = 422

    def use_args(self, schema: type[ma.Schema], location: str) -> Callable[[Any], Any]:
        loader = schema()
        read = _query_reader(loader) if location == "query" else lambda: loader.load(read_json())
        return lambda view: wraps(view)(lambda **path: view(read(), **path))


class Blueprint(flask_smorest.Blueprint):
    ARGUMENTS_PARSER = _Parser()

    def call(self, method: str, rule: str, role: str, **options: Any) -> Callable[[Any], Any]:
        """A route, with the role that it needs in its guard and in its documentation."""

        def register(view: Any) -> Any:
            security: dict[str, Any] = {"security": []} if role == auth.OPEN else {"x-role": role}
            view = auth.needs(role)(self.doc(**security)(view))
            return self.route(rule, methods=[method], **options)(view)

        return register

    def batch(self, schema: type[ma.Schema]) -> Callable[[Any], Any]:
        """Pass the view a list, from a body of one row, an array of rows, or an array under `items`."""
        loader, rows = schema(), {"type": "array", "items": schema, "maxItems": MAX_BATCH}
        wrapped = {
            "type": "object",
            "properties": {"items": dict(rows)},
            "required": ["items"],
            "additionalProperties": False,
        }
        body = {"required": True, "content": {"application/json": {"schema": {"oneOf": [schema, rows, wrapped]}}}}

        def decorate(view: Any) -> Any:
            @wraps(view)
            def parse(**path: str) -> Any:
                posted = read_json()
                if isinstance(posted, dict) and posted.keys() == {"items"}:
                    posted = posted["items"]
                if not isinstance(posted, list):
                    try:
                        return view([loader.load(posted)], **path)
                    except InvalidError as error:  # a lone row has no place in an array to be named by
                        raise InvalidError(error.message, error.field and error.field.removeprefix("[0].")) from None
                if len(posted) > MAX_BATCH:
                    raise ma.ValidationError(f"has {len(posted):,} rows; the limit is {MAX_BATCH:,}")
                return view(loader.load(posted, many=True), **path)

            return self.doc(requestBody=body)(parse)

        return decorate
