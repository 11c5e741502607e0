"""Ids in paths. WSGI decodes %2F before routing, which would split the id `a/b` in two."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from werkzeug.routing import BaseConverter, IntegerConverter, Map

from api.http import errors
from cascade_errors import InvalidError
from storage.values.ids import parse_id

MAX_NUMBER = 2**31 - 1


def keep_path_encoded(app: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a WSGI application so that it routes on the path as the client sent it."""

    def route_on_raw_path(environ: dict[str, Any], start_response: Any) -> Any:
        path, _, _query = environ["RAW_URI"].partition("?")
        if "%" in path:
            environ["PATH_INFO"] = path.removeprefix(environ["SCRIPT_NAME"])
        return app(environ, start_response)

    return route_on_raw_path


class IdConverter(BaseConverter):
    """A user's or an item's id in a path, percent-encoded.

    It aborts where other code raises `InvalidError`, since Flask handles only HTTP errors while it routes.
    """

    def to_python(self, value: str) -> str:
        try:
            return parse_id(unquote(value, errors="strict"))
        except UnicodeDecodeError:
            errors.abort(422, "an id must be percent-encoded UTF-8", "path")
        except InvalidError as error:
            errors.abort(422, error.message, "path")

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class NumberConverter(IntegerConverter):
    """The number of a job, an experiment or a version in a path. It must fit the database's integers."""

    regex = "[0-9]{1,10}"

    def __init__(self, map: Map) -> None:
        super().__init__(map, min=1, max=MAX_NUMBER)
