"""Read a form or a query through the API's schemas, so that both refuse the same things."""

from collections.abc import Mapping
from typing import Any

import flask
import marshmallow as ma

from api.http.fields import whole


class _Offset(ma.Schema):
    offset = whole(0, load_default=0)


def read(schema: type[ma.Schema], **more: Any) -> dict[str, Any]:
    """Return the form and the query, and `more`, as the schema loads them. An empty field counts as left out."""
    given = _filled(flask.request.values) | more
    return schema(unknown=ma.EXCLUDE).load(given)


def offset() -> int:
    """Return the offset of the page that is asked for."""
    return read(_Offset)["offset"]


def params(method: str) -> dict[str, str]:
    """Return the text of a method's parameters by name, from the filled fields that are named METHOD.PARAMETER."""
    found = {}
    for field, text in _filled(flask.request.form).items():
        owner, _, name = field.partition(".")
        if owner == method and name:
            found[name] = text
    return found


def _filled(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: text.strip() for name, text in fields.items() if text.strip()}
