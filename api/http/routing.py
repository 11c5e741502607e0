"""Ids in paths. WSGI decodes %2F before routing, which would split the id `a/b` in two."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from werkzeug.exceptions import UnprocessableEntity
from werkzeug.routing import BaseConverter, IntegerConverter, Map

from cascade_errors import InvalidError
from storage.values.ids import parse_id

MAX_NUMBER = 2**31 - 1


def keep_path_encoded(app: Callable[..., Any]) -> Callable[..., Any]:
    def route_on_raw_path(environ: dict[str, Any], start_response: Any) -> Any:
        path = environ["RAW_URI"].partition("?")[0]
        if "%" in path:
            environ["PATH_INFO"] = path.removeprefix(environ["SCRIPT_NAME"])
        return app(environ, start_response)

    return route_on_raw_path


class _BadId(UnprocessableEntity):
    field = "path"


class IdConverter(BaseConverter):
    def to_python(self, value: str) -> str:
        try:
            return parse_id(unquote(value, errors="strict"))
        except UnicodeDecodeError:
            raise _BadId("an id must be percent-encoded UTF-8") from None
        except InvalidError as error:
            raise _BadId(error.message) from None

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class NumberConverter(IntegerConverter):
    """The number of a job, a key or a version: one that a database can compare."""

    regex = "[0-9]{1,10}"

    def __init__(self, map: Map) -> None:
        super().__init__(map, min=1, max=MAX_NUMBER)
