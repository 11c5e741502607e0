"""The options of a list as the fields of a form. They follow from the API's schema, so a new option gets its field."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson
from marshmallow import fields

from api.dashboard import forms
from api.dashboard.formats import json
from api.resources.recommendations import RecommendationRequest
from cascade_errors import InvalidError

_NOT_OPTIONS = ("user_id", "history", "basket")  # they say whom the list is for
_EXAMPLES = {
    "n": "10",
    "filter": "year >= 1990 AND genres = 'jazz'",
    "boost": "year >= 2020",
    "boosts": '[{"filter": "year >= 2020", "factor": 3}]',
    "pins": '[{"position": 1, "item_id": "mug"}]',
    "limit_per": '{"brand": 2}',
    "interests": '{"genres": ["jazz"]}',
    "attributes": "title, price",
    "hide_after": "purchase, rating",
}


class OptionField(NamedTuple):
    """One option's field. Its `kind` is `switch`, `number`, `text`, `words` (with commas between them) or `json`."""

    name: str
    kind: str
    help: str
    example: str


def _kind(field: fields.Field[Any]) -> str:
    if isinstance(field, fields.Boolean):
        return "switch"
    if isinstance(field, fields.Number):
        return "number"
    if isinstance(field, fields.String):
        return "text"
    if isinstance(field, fields.List) and isinstance(field.inner, fields.String):
        return "words"
    return "json"


FIELDS = [
    OptionField(name, _kind(field), field.metadata.get("description", ""), _EXAMPLES.get(name, ""))
    for name, field in RecommendationRequest().fields.items()
    if name not in _NOT_OPTIONS
]


def read(form: Mapping[str, str]) -> dict[str, Any]:
    """Return the filled fields as the JSON of a request's body."""
    texts = forms.filled(form)
    return {field.name: _to_value(field, texts[field.name]) for field in FIELDS if field.name in texts}


def _to_value(field: OptionField, text: str) -> Any:
    if field.kind == "text":
        return text
    if field.kind == "words" and not text.startswith("["):
        return [word.strip() for word in text.split(",") if word.strip()]
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        message = "must be a number, such as 5 or 0.3" if field.kind == "number" else f"is not valid JSON: {error}"
        raise InvalidError(message, field.name) from None


def write(options: Mapping[str, Any]) -> dict[str, str]:
    """Return the texts that `read` turns into these options. An empty field stands for one that is off."""
    texts = {}
    for field in FIELDS:
        value = options.get(field.name)
        if value is None or (field.kind == "switch" and value not in fields.Boolean.truthy):
            continue
        texts[field.name] = value if isinstance(value, str) else json(value)
    return texts
