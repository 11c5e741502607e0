"""The options and the items that every kind of list shares."""

from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http.fields import Bounded, CommaSeparated, Id, about, whole
from service.serving.filters.grammar import MAX_LENGTH
from service.serving.options import MAX_BOOST, MAX_CANDIDATES, MAX_DEPTH, JoinedIds
from service.serving.recommender import Answer
from storage.values.events import MAX_TYPES
from storage.values.ids import MAX_ID_LENGTH


class _ItemIds(CommaSeparated):
    """Item ids, which may hold commas themselves. In a query, a value that could be one id is left to the catalogue."""

    def split(self, text: str) -> list[str]:
        if "," in text and len(text) <= MAX_ID_LENGTH:
            return [JoinedIds(text)]
        return super().split(text)


def _filter_field(description: str) -> fields.String:
    return fields.String(validate=validate.Length(max=MAX_LENGTH), **about(description))


def _share_field(description: str) -> fields.Float:
    return fields.Float(validate=validate.Range(0, 1), **about(description))


class Depth(ma.Schema):
    n = whole(1, MAX_DEPTH, **about("How many to list.", default=10))
    offset = whole(0, MAX_DEPTH - 1, **about(f"How many to skip. `n + offset` is at most {MAX_DEPTH}.", default=0))
    model = whole(1, **about("A kept version to use in place of the active one."))


class ItemOptions(Depth):
    filter = _filter_field("A condition on attributes, such as `genres IN ('jazz', 'blues') AND year >= 1990`.")
    exclude = _ItemIds(  # type: ignore[assignment]
        Id(), MAX_CANDIDATES, **about("Item ids to leave out. In a query, `a,b` is two ids unless it is itself an id.")
    )
    boost = _filter_field("A condition like `filter`. The items that match have their scores multiplied.")
    boost_factor = fields.Float(
        validate=validate.Range(0, MAX_BOOST),
        **about("What `boost` multiplies by. A factor under 1 demotes.", default=2),
    )
    diversity = _share_field("At 0 only relevance counts. At 1 only an item's difference from those above it counts.")
    explore = _share_field("The share of places that go to long-tail and new items.")
    seed = whole(0, **about("Another seed explores other items.", default=0))


class ListOptions(ItemOptions):
    include_seen = fields.Boolean(**about("Also offer what the user has rated."))
    hide_after = CommaSeparated(
        fields.String(),
        MAX_TYPES + 2,
        **about(
            "Only these kinds of row make an item seen: types of event, `like`, `rating`. A disliked item stays out."
        ),
    )
    only_seen = fields.Boolean(**about("Offer only the user's own items, the most likely next first."))
    explain = fields.Boolean(**about("Give each item an `explanation`."))


class BodyOptions(ListOptions):
    candidates = Bounded(Id(), MAX_CANDIDATES, **about("Rank just these items; without `n`, list them all."))

    @ma.post_load
    def _all_candidates(self, options: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        """Without `n`, list all the candidates that follow the offset."""
        remaining = len(options.get("candidates", ())) - options.get("offset", 0)
        if remaining > 0:
            options.setdefault("n", remaining)
        return options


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
    source = fields.String(required=True, **about("The method's name, `outside-taste`, `explore`, or a fallback."))
    explanation = fields.Nested(Explanation)


class ItemList(ma.Schema):
    model_version = fields.Integer(required=True, allow_none=True)
    items = fields.List(fields.Nested(Listed), required=True)


def send(answer: Answer) -> flask.Response:
    """Return the response for a list. An answer is cached as JSON, so the schemas here only document it."""
    return flask.Response(answer.json, content_type="application/json")
