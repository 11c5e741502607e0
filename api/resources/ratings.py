"""Ratings and events."""

from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Id, Paging, Timestamp, about
from service.data import ratings, scale
from storage.values.events import EVENTS

blueprint = Blueprint("ratings", __name__, description="What users think of items.")


class HistoryEntry(ma.Schema):
    item_id = Id(required=True)
    rating = fields.Float(allow_none=True, **about("On the scale. With neither this nor `event`, the row is a like."))
    event = fields.String(allow_none=True, validate=validate.OneOf(list(EVENTS)), **about("In place of `rating`."))
    timestamp = Timestamp(allow_none=True, **about("ISO 8601, epoch seconds or epoch milliseconds. Default: now."))

    @ma.validates_schema
    def _rating_or_event(self, row: dict[str, Any], **options: Any) -> None:
        if row.get("event") and row.get("rating") is not None:
            raise ma.ValidationError("give a rating or an event, not both", "event")


class Rating(HistoryEntry):
    user_id = Id(required=True)


class RatingsReceipt(ma.Schema):
    received = fields.Integer(required=True)
    skipped = fields.Integer(required=True, **about("Rows dated before the deletion of their user or pair."))


class StoredRating(ma.Schema):
    item_id = Id(required=True)
    explicit = fields.Boolean(required=True, **about("False where the pair has only events."))
    rating = fields.Float(required=True, allow_none=True)
    timestamp = Timestamp(required=True, allow_none=True)
    events = fields.List(fields.String(), required=True)
    event_timestamp = Timestamp(required=True, allow_none=True)


class History(ma.Schema):
    user_id = Id(required=True)
    items = fields.List(fields.Nested(StoredRating), required=True)
    total = fields.Integer(required=True)


@blueprint.call("POST", "/ratings", "write")
@blueprint.batch(Rating)
@blueprint.response(200, RatingsReceipt)
def post_ratings(rows: list[dict[str, Any]]) -> Any:
    """Store one rating or a batch

    Either all the rows are stored or none is. Unknown users and items are created. Of several ratings by one user for
    one item, the one with the newest timestamp is kept, and at a tie the last received.
    """
    rating_scale = scale.parse(flask.g.revisions.scale)
    return ratings.add(store(), rows, rating_scale)


@blueprint.call("GET", "/users/<id:user_id>/ratings", "read")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, History)
def get_history(paging: dict[str, int], user_id: str) -> Any:
    """List a user's ratings, newest first"""
    return ratings.page(store(), user_id, **paging)


@blueprint.call("DELETE", "/users/<id:user_id>/ratings/<id:item_id>", "write")
@blueprint.response(204)
def withdraw_rating(user_id: str, item_id: str) -> None:
    """Withdraw a user's rating of an item, and their events for it"""
    ratings.withdraw(store(), user_id, item_id)
