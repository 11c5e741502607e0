"""Fields and schemas that several resources share."""

from collections.abc import Callable
from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.routing import MAX_NUMBER
from cascade_errors import InvalidError
from service.placements.names import NAME_PATTERN, check_name
from storage.values import timestamps
from storage.values.attributes import encode_attributes
from storage.values.ids import MAX_ID_LENGTH, parse_id

MAX_BATCH = 10_000


def checked(rule: Callable[[Any], Any], value: Any) -> Any:
    """Return `rule(value)`. An `InvalidError` becomes marshmallow's error, to which the schema adds the path."""
    try:
        return rule(value)
    except InvalidError as error:
        # Of a path such as `attributes.year`, the schema knows only the first part.
        _, _, inner_path = (error.field or "").partition(".")
        if inner_path:
            raise ma.ValidationError({inner_path: [error.message]}) from None
        raise ma.ValidationError(error.message) from None


class Id(fields.String):
    """A user's or an item's id."""

    def __init__(self, **options: Any) -> None:
        limits = {"minLength": 1, "maxLength": MAX_ID_LENGTH}
        options["metadata"] = limits | options.get("metadata", {})
        super().__init__(**options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        return checked(parse_id, value)


class ListId(Id):
    """The id of the list that led to an event. One that cannot be stored is dropped, as it must not cost the event."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return parse_id(value)
        except InvalidError:
            return None


class PlacementName(fields.String):
    """The name of a placement."""

    def __init__(self, **options: Any) -> None:
        options["metadata"] = {"pattern": NAME_PATTERN} | options.get("metadata", {})
        super().__init__(**options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        return str(checked(check_name, super()._deserialize(value, *args, **kwargs)))


class Timestamp(fields.Field[int]):
    """A time. It is read from ISO 8601 or an epoch time, and written as ISO 8601 in UTC."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        return checked(timestamps.parse_timestamp, value)

    def _serialize(self, value: int | None, *args: Any, **kwargs: Any) -> str | None:
        return None if value is None else timestamps.to_iso(value)


class Attributes(fields.Dict):
    """A user's or an item's attributes, checked by the rules of storage."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(value, dict):
            raise self.make_error("invalid")
        checked(encode_attributes, value)
        return value


class Bounded(fields.List[Any]):
    """A list of limited length, loaded as a tuple. The length is checked before any entry is read."""

    def __init__(self, inner: Any, most: int, least: int = 0, **options: Any) -> None:
        self._length = validate.Length(least, most, error="must have {min} to {max} entries")
        super().__init__(inner, validate=self._length, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(value, list):
            self._length(value)
        return tuple(super()._deserialize(value, *args, **kwargs))


class CommaSeparated(Bounded):
    """A list that is an array in a body, and `name=a,b` or `name=a&name=b` in a query.

    The entries of an array are never split. The limits count the entries, however they were written.
    """

    def split(self, text: str) -> list[str]:
        """Return the entries in one value of a query. An empty value has none."""
        return [entry for entry in text.split(",") if entry]


def about(description: str, **more: Any) -> dict[str, Any]:
    """Return the keyword arguments that describe a field in the OpenAPI document."""
    return {"metadata": {"description": description, **more}}


def whole(low: int, high: int = MAX_NUMBER, **options: Any) -> fields.Integer:
    """Return a field for a whole number from `low` to `high`."""
    return _Whole(validate=validate.Range(low, high), **options)


class _Whole(fields.Integer):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        if isinstance(value, float) and not value.is_integer():  # marshmallow would cut 2.5 to 2
            raise self.make_error("invalid")
        return super()._deserialize(value, *args, **kwargs)


class Paging(ma.Schema):
    """The query of a paged listing."""

    n = whole(1, 1000, load_default=100)
    offset = whole(0, load_default=0)


def page_of(schema: type[ma.Schema]) -> type[ma.Schema]:
    """Return the schema of a listing: its `items`, each in the given schema, and their `total`."""
    listed = {"items": fields.List(fields.Nested(schema), required=True), "total": fields.Integer(required=True)}
    return ma.Schema.from_dict(listed, name=f"{schema.__name__}Page")  # type: ignore[arg-type]
