"""The options and the items that every kind of list shares."""

from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.fields import Bounded, CommaSeparated, Id, PlacementName, about, whole
from api.resources import list_fields
from api.resources.list_fields import filter_field
from service.serving.options import LEADING_FACTOR, MAX_ATTRIBUTES, MAX_BOOST, MAX_CANDIDATES, MAX_DEPTH, MAX_QUERY
from storage.values.events import MAX_TYPES

_BOOSTS = f"Several boosts at once. A factor of {LEADING_FACTOR} or more puts every match first."
_PINS = "Fixed places, counted from 1, each for an `item_id` or for the best match of a `filter`."
_LIMIT_PER = "At most so many items with one value or tag of an attribute, on all pages together."


def _share_field(description: str) -> fields.Float:
    return fields.Float(validate=validate.Range(0, 1), **about(description))


# No list option declares a `default`. A generated client would send it, and so override the placement's.
class Depth(ma.Schema):
    n = whole(1, MAX_DEPTH, **about("How many to list, 10 by default."))
    offset = whole(0, MAX_DEPTH - 1, **about(f"How many to skip. `n + offset` is at most {MAX_DEPTH}."))
    model = whole(1, **about("A kept version to use in place of the active one."))


class ItemOptions(Depth):
    placement = PlacementName(**about("The spot that the list is for. Its stored options are the defaults."))
    filter = filter_field("A condition on attributes, such as `genres IN ('jazz', 'blues') AND year >= 1990`.")
    exclude = list_fields.ItemIds(  # type: ignore[assignment]
        Id(), MAX_CANDIDATES, **about("Item ids to leave out. In a query, `a,b` is two ids unless it is itself an id.")
    )
    boost = filter_field("A condition like `filter`. The items that match have their scores multiplied.")
    boost_factor = fields.Float(
        validate=validate.Range(0, MAX_BOOST),
        **about("What `boost` multiplies by, 2 by default. A factor under 1 demotes."),
    )
    boosts: fields.Field[Any] = list_fields.InJson(list_fields.boosts(), **about(f"{_BOOSTS} As JSON."))
    pins: fields.Field[Any] = list_fields.InJson(list_fields.pins(), **about(f"{_PINS} As JSON."))
    limit_per: fields.Field[Any] = list_fields.LimitsInQuery(**about(f"{_LIMIT_PER} Such as `brand:2`."))
    query = fields.String(
        validate=validate.Length(max=MAX_QUERY), **about("Only items whose texts have words that start with these.")
    )
    attributes = CommaSeparated(fields.String(), MAX_ATTRIBUTES, **about("Each listed item carries these."))
    diversity = _share_field("From 0 to 1: how far relevance yields to variety, and to each of the user's interests.")
    explore = _share_field("The share of places that go to long-tail and new items.")
    seed = whole(0, **about("Another seed explores other items."))


class SeenOptions(ItemOptions):
    include_seen = fields.Boolean(**about("Also offer what the user has rated."))
    hide_after = CommaSeparated(
        fields.String(),
        MAX_TYPES + 2,
        **about(
            "Only these kinds of row make an item seen: types of event, `like`, `rating`. A disliked item stays out."
        ),
    )
    only_seen = fields.Boolean(**about("Offer only the user's own items, the most likely next first."))


class ListOptions(SeenOptions):
    explain = fields.Boolean(**about("Give each item an `explanation`."))


class BodyOptions(ListOptions):
    boosts = list_fields.boosts(**about(_BOOSTS))
    pins = list_fields.pins(**about(_PINS))
    limit_per = list_fields.Limits(**about(_LIMIT_PER))
    candidates = Bounded(Id(), MAX_CANDIDATES, **about("Rank just these items; without `n`, list them all."))


class Reason(ma.Schema):
    name = fields.String(required=True)
    value = fields.Raw(required=True, allow_none=True, **about("Null where the attribute is a number or a vector."))


class Explanation(ma.Schema):
    items = fields.List(Id(), required=True, **about("The history items that raised the score most."))
    attributes = fields.List(fields.Nested(Reason), required=True)
    level1 = fields.String(required=True, allow_none=True, **about("`accepted` or `rejected`, where level 1 judged."))


class Listed(ma.Schema):
    item_id = Id(required=True)
    score = fields.Float(required=True, **about("Scores can be compared only within one `source`."))
    predicted_rating = fields.Float(required=True, allow_none=True)
    predicted_ratings = fields.Dict(
        Id(), fields.Float(allow_none=True), **about("In a group's list, each member's predicted rating.")
    )
    source = fields.String(required=True, **about("The method's name, `outside-taste`, `pinned` and so on."))
    attributes = fields.Dict(**about("Those that the request names and the item has."))
    explanation = fields.Nested(Explanation)


class ItemList(ma.Schema):
    list_id = fields.String(required=True, **about("Send it back with the events that the list leads to."))
    model_version = fields.Integer(required=True, allow_none=True)
    items = fields.List(fields.Nested(Listed), required=True)
