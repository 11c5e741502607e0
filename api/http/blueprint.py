"""The blueprint with which every resource declares its routes."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

import flask_smorest
import marshmallow as ma

from api.http import auth, parsing
from api.http.fields import MAX_BATCH
from cascade_errors import InvalidError, NotFoundError

Decorator = Callable[[Any], Any]

_PATH_EXAMPLES = {"user_id": "ann", "item_id": "mug", "name": "home"}  # the other parts of paths are numbers


class Blueprint(flask_smorest.Blueprint):
    """flask-smorest's blueprint, with a role for each route, and with batches of rows."""

    ARGUMENTS_PARSER = parsing.Parser()

    def call(self, method: str, rule: str, role: str, operation_id: str | None = None) -> Decorator:
        """Register a view as a route that needs a key with `role`, and say so in the OpenAPI document.

        Generated clients call it by `operation_id`, which is the view's name by default, so that must not change. A
        view that declares no query refuses every option in one.
        """
        security: dict[str, Any] = {"security": []} if role == auth.OPEN else {"x-role": role}
        names = re.findall(r"<\w+:(\w+)>", rule)
        parameters = [{"name": name, "in": "path", "example": _PATH_EXAMPLES.get(name, 1)} for name in names]

        def register(view: Any) -> Any:
            if not getattr(view, "takes_query", False):
                view = _without_query(view)
            documented = self.doc(operationId=operation_id or view.__name__, **security)(view)
            auth.set_role(documented, role)
            return self.route(rule, methods=[method], parameters=parameters)(documented)

        return register

    def arguments(self, schema: type[ma.Schema], **options: Any) -> Decorator:
        """Pass the view the body, or with `location="query"` the query, as the schema loads it."""
        parse = super().arguments(schema(), **options)  # given the class, webargs would build it for each request

        def decorate(view: Any) -> Any:
            parsing_view = parse(view)
            if options.get("location") == "query":
                parsing_view.takes_query = True  # `wraps` hands this on through any further decorators
            return parsing_view

        return decorate

    def batch(self, schema: type[ma.Schema], example: list[dict[str, Any]]) -> Decorator:
        """Pass the view a list of rows, from a body of one row, an array of rows, or an array under `items`."""
        row_schema = schema()

        def decorate(view: Any) -> Any:
            @wraps(view)
            def view_with_rows(**path: str) -> Any:
                posted = parsing.read_json()
                if isinstance(posted, dict) and posted.keys() == {"items"}:
                    posted = posted["items"]
                if not isinstance(posted, list):
                    return _call_with_one_row(view, row_schema.load(posted), path)
                if len(posted) > MAX_BATCH:
                    raise InvalidError(f"has {len(posted):,} rows; the limit is {MAX_BATCH:,}", "body")
                return view(row_schema.load(posted, many=True), **path)

            return self.doc(requestBody=_batch_request_body(schema, example))(view_with_rows)

        return decorate


def _without_query(view: Any) -> Any:
    @wraps(view)
    def checked_view(**path: Any) -> Any:
        parsing.refuse_query()
        return view(**path)

    return checked_view


def _call_with_one_row(view: Any, row: Any, path: dict[str, str]) -> Any:
    """Call a batch's view. The caller sent no array, so an error names `rating` and not `[0].rating`."""
    try:
        return view([row], **path)
    except (InvalidError, NotFoundError) as error:
        if error.field is None:
            raise
        raise type(error)(error.message, error.field.removeprefix("[0].")) from None


def _batch_request_body(schema: type[ma.Schema], example: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the OpenAPI description of the three forms of a batch."""
    array = {"type": "array", "items": schema, "maxItems": MAX_BATCH}
    under_items = {
        "type": "object",
        "properties": {"items": dict(array)},
        "required": ["items"],
        "additionalProperties": False,
    }
    forms = {"oneOf": [schema, array, under_items]}
    return {"required": True, "content": {"application/json": {"schema": forms, "example": example}}}
