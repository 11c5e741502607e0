"""Fields and schemas that several resources share."""

from collections.abc import Callable
from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.routing import MAX_NUMBER
from cascade_errors import InvalidError
from storage.values import timestamps
from storage.values.attributes import encode_attributes
from storage.values.ids import MAX_ID_LENGTH, parse_id

MAX_BATCH = 10_000


def checked(rule: Callable[[Any], Any], value: Any) -> Any:
    try:
        return rule(value)
    except InvalidError as error:
        _, _, inner = (error.field or "").partition(".")
        raise ma.ValidationError({inner: [error.message]} if inner else error.message) from None


class Id(fields.String):
    def __init__(self, **options: Any) -> None:
        limits = {"minLength": 1, "maxLength": MAX_ID_LENGTH}
        super().__init__(**options | {"metadata": limits | options.get("metadata", {})})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        return checked(parse_id, value)


class Timestamp(fields.Field[int]):
    """Reads ISO 8601 or an epoch time, and writes ISO 8601 in UTC."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        return checked(timestamps.parse_timestamp, value)

    def _serialize(self, value: int | None, *args: Any, **kwargs: Any) -> str | None:
        return None if value is None else timestamps.to_iso(value)


class Attributes(fields.Dict):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(value, dict):
            raise self.make_error("invalid")
        checked(encode_attributes, value)
        return value


class Bounded(fields.List[Any]):
    """A list that is refused for its length before any entry is read."""

    def __init__(self, inner: Any, most: int, least: int = 0, **options: Any) -> None:
        self._length = validate.Length(least, most, error="must have {min} to {max} entries")
        super().__init__(inner, validate=self._length, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, list):
            self._length(value)
        return tuple(super()._deserialize(value, *args, **kwargs))


def about(description: str, **more: Any) -> dict[str, Any]:
    return {"metadata": {"description": description, **more}}


def whole(low: int, high: int = MAX_NUMBER, **options: Any) -> fields.Integer:
    return _Whole(validate=validate.Range(low, high), **options)


class _Whole(fields.Integer):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():  # marshmallow would cut 2.5 to 2
            raise self.make_error("invalid")
        return super()._deserialize(value, *args, **kwargs)


class Paging(ma.Schema):
    n = whole(1, 1000, load_default=100)
    offset = whole(0, load_default=0)


def page_of(schema: type[ma.Schema]) -> type[ma.Schema]:
    listed = {"items": fields.List(fields.Nested(schema), required=True), "total": fields.Integer(required=True)}
    return ma.Schema.from_dict(listed, name=f"{schema.__name__}Page")  # type: ignore[arg-type]
