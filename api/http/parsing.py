"""Read a request's JSON body or its query."""

from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

import flask
import marshmallow as ma
import orjson
from webargs.flaskparser import FlaskParser
from werkzeug.exceptions import RequestEntityTooLarge

from api.http import errors
from api.http.fields import MAX_BATCH, CommaSeparated
from cascade_errors import InvalidError

MAX_BODY = 16 * 2**20
_MAX_FIELDS = 32
_LONGEST_CACHED_QUERY = 1024
_FREE_FORM = {"attributes", "params", "limit_per", "interests"}  # objects whose keys the caller chooses


class Parser(FlaskParser):
    """The parser behind `Blueprint.arguments`. Unlike webargs' own, it ignores no body, option or repeated value."""

    def parse(self, argmap: Any, req: Any = None, *, location: str | None = None, **options: Any) -> Any:
        """Return the query or the body, as the schema `argmap` loads it."""
        if location != "query":
            return argmap.load(read_json())
        query = flask.request.query_string
        if len(query) > _LONGEST_CACHED_QUERY:
            return _load_query(argmap, query)
        return dict(_load_query_cached(argmap, query))  # a copy, since views change it


def refuse_query() -> None:
    """Refuse any option in the query, for a route that takes none."""
    if query := flask.request.query_string:
        _load_query(ma.Schema(), query)


def _load_query(schema: ma.Schema, query: bytes) -> dict[str, Any]:
    """Return a query's options, as the schema loads them. Only an option that is a list may be repeated."""
    values_by_name = parse_qs(query.decode(errors="replace"), keep_blank_values=True)
    if len(values_by_name) > _MAX_FIELDS:
        raise InvalidError(f"has {len(values_by_name):,} options, and no call takes that many", "query")
    options: dict[str, Any] = {}
    for name, values in values_by_name.items():
        field = schema.fields.get(name)
        if isinstance(field, CommaSeparated):
            options[name] = [entry for value in values for entry in field.split(value)]
        elif isinstance(field, ma.fields.List):
            options[name] = values
        elif len(values) > 1:
            raise InvalidError("is given more than once", name)
        else:
            options[name] = values[0]
    return schema.load(options)


# An application sends the same few queries over and over. With webargs' parsing in place of this cache, a server
# answers a fifth fewer requests for cached lists.
_load_query_cached = lru_cache(1024)(_load_query)


def read_json() -> Any:
    """Return the body as JSON values, whatever its Content-Type, since `curl -d` sends the wrong one.

    An empty body is an empty object.
    """
    # A chunked body has no length to check beforehand, and Werkzeug cuts it off silently at the limit.
    flask.request.max_content_length = MAX_BODY + 1
    body = flask.request.get_data()
    if len(body) > MAX_BODY:
        raise RequestEntityTooLarge
    try:
        posted = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        errors.abort(400, f"is not valid JSON: {error}", "body")
    _refuse_wide_objects(posted)
    return posted


def _refuse_wide_objects(value: Any, depth: int = 3) -> None:
    """Refuse an object with more fields than any schema has, down to `depth` levels below `value`.

    marshmallow would spend seconds on naming each of a million unknown fields.
    """
    if isinstance(value, dict):
        if len(value) > _MAX_FIELDS:
            raise InvalidError(f"has an object of {len(value):,} fields, and no call takes that many", "body")
        children = [child for name, child in value.items() if name not in _FREE_FORM]
    elif isinstance(value, list):
        children = value[: MAX_BATCH + 1]  # a longer list is refused for its length
    else:
        return
    if depth == 0:
        return
    for child in children:
        if isinstance(child, dict | list):
            _refuse_wide_objects(child, depth - 1)
