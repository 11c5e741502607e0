"""Read a form or a query through the API's schemas, so that both refuse the same things."""

from typing import Any

import flask
import marshmallow as ma

from api.http.fields import whole


class _Offset(ma.Schema):
    offset = whole(0, load_default=0)


def read(schema: type[ma.Schema], **more: Any) -> dict[str, Any]:
    """An empty field is one that was left out."""
    given = {name: text for name, value in flask.request.values.items() if (text := value.strip())}
    return schema(unknown=ma.EXCLUDE).load(given | more)


def offset() -> int:
    return read(_Offset)["offset"]


def params(method: str) -> dict[str, str]:
    """The filled fields that are named METHOD.KEY."""
    fields = ((name.partition("."), value.strip()) for name, value in flask.request.form.items())
    return {key: text for (owner, _, key), text in fields if owner == method and key and text}
