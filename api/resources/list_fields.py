"""The fields of the list options that are more than a value: they load into the hashable forms of `Options`."""

from typing import Any

import marshmallow as ma
import orjson
from marshmallow import fields, validate

from api.http.fields import Bounded, CommaSeparated, Id, about, whole
from service.serving.filters.grammar import MAX_LENGTH
from service.serving.options import (
    MAX_BOOST,
    MAX_BOOSTS,
    MAX_DEPTH,
    MAX_INTERESTS,
    MAX_LIMITS,
    MAX_PINS,
    Boost,
    JoinedIds,
    Pin,
)
from storage.values.ids import MAX_ID_LENGTH

_MAX_JSON_LENGTH = 50_000


class ItemIds(CommaSeparated):
    """Item ids, which may hold commas themselves. In a query, a value that could be one id is left to the catalogue."""

    def split(self, text: str) -> list[str]:
        if "," in text and len(text) <= MAX_ID_LENGTH:
            return [JoinedIds(text)]
        return super().split(text)


def filter_field(description: str, **options: Any) -> fields.String:
    """Return a field for a condition on attributes."""
    return fields.String(validate=validate.Length(max=MAX_LENGTH), **about(description), **options)


class BoostSchema(ma.Schema):
    filter = filter_field("The items that match have their scores multiplied.", required=True)
    factor = fields.Float(validate=validate.Range(0, MAX_BOOST), **about("A factor under 1 demotes.", default=2))

    @ma.post_load
    def _to_boost(self, given: dict[str, Any], **options: Any) -> Boost:
        return Boost(**given)


class PinSchema(ma.Schema):
    position = whole(1, MAX_DEPTH, required=True)
    item_id = Id()
    filter = filter_field("In place of `item_id`: the best item that matches gets the place.")

    @ma.post_load
    def _to_pin(self, given: dict[str, Any], **options: Any) -> Pin:
        if ("item_id" in given) == ("filter" in given):
            raise ma.ValidationError("give either item_id or filter")
        return Pin(**given)


def boosts(**options: Any) -> Bounded:
    """Return the field of an array of boosts."""
    return Bounded(fields.Nested(BoostSchema), MAX_BOOSTS, **options)


def pins(**options: Any) -> Bounded:
    """Return the field of an array of pins."""
    field = Bounded(fields.Nested(PinSchema), MAX_PINS, **options)
    field.validators.append(_check_positions)
    return field


def _check_positions(given: tuple[Pin, ...]) -> None:
    if len({pin.position for pin in given}) < len(given):
        raise ma.ValidationError("two pins have one position")


class InJson(fields.String):
    """A body's field in a query, where its value is written as JSON."""

    def __init__(self, inner: fields.Field[Any], **options: Any) -> None:
        super().__init__(**options)
        self._inner = inner

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if len(value) > _MAX_JSON_LENGTH:
            raise ma.ValidationError(f"must have at most {_MAX_JSON_LENGTH:,} characters in a query")
        try:
            return self._inner.deserialize(orjson.loads(value))
        except orjson.JSONDecodeError as error:
            raise ma.ValidationError(f"is not valid JSON: {error}") from None


class Limits(fields.Dict):
    """`{"brand": 2}`, loaded as pairs."""

    def __init__(self, **options: Any) -> None:
        super().__init__(fields.String(), whole(1), **options)
        self.metadata = {**self.metadata, "maxProperties": MAX_LIMITS}

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        return tuple(_load_values(self, value, MAX_LIMITS).items())


class LimitsInQuery(CommaSeparated):
    """`brand:2,genres:3`, loaded as `Limits` are."""

    def __init__(self, **options: Any) -> None:
        super().__init__(fields.String(), MAX_LIMITS, **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        parts = [entry.rpartition(":") for entry in super()._deserialize(value, *args, **kwargs)]
        if not all(name for name, _, _ in parts):
            raise ma.ValidationError("must be an attribute and a number, as in brand:2")
        return Limits().deserialize({name: most for name, _, most in parts})


class _Value(fields.Raw):
    """One value of an attribute."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(value, str | int | float):
            raise ma.ValidationError("must be a text, a number or a boolean")
        return value


class Interests(fields.Dict):
    """`{"genres": ["jazz", "soul"]}`, loaded as pairs of a name and one value."""

    def __init__(self, **options: Any) -> None:
        super().__init__(fields.String(), Bounded(_Value(), MAX_INTERESTS), **options)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Any:
        by_name = _load_values(self, value, MAX_INTERESTS)
        pairs = [(name, entry) for name, entries in by_name.items() for entry in entries]
        if len(pairs) > MAX_INTERESTS:
            raise ma.ValidationError(f"must have at most {MAX_INTERESTS} values in all")
        return tuple(dict.fromkeys(pairs))


def _load_values(field: fields.Dict, given: Any, most: int) -> dict[str, Any]:
    """Load an object's values, with a fault at `limit_per.brand` where marshmallow has `limit_per.brand.value`."""
    if not isinstance(given, dict):
        raise field.make_error("invalid")
    if len(given) > most:
        raise ma.ValidationError(f"must name at most {most} attributes")
    assert field.value_field
    loaded = {}
    for name, value in given.items():
        try:
            loaded[name] = field.value_field.deserialize(value)
        except ma.ValidationError as error:
            raise ma.ValidationError({name: error.messages}) from None
    return loaded
