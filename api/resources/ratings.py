"""Ratings and events."""

from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Id, ListId, Paging, Timestamp, about, whole
from service.data import ratings, scale, user_changes
from storage.values.events import MAX_COUNT, MAX_VALUE

blueprint = Blueprint("ratings", __name__, description="What users think of items.")


class HistoryEntry(ma.Schema):
    item_id = Id(required=True)
    rating = fields.Float(allow_none=True, **about("On the scale. With neither this nor `event`, the row is a like."))
    event = fields.String(
        allow_none=True, **about("A type of `GET /admin/scale`, in place of `rating`.", example="view")
    )
    timestamp = Timestamp(allow_none=True, **about("ISO 8601, epoch seconds or epoch milliseconds. Default: now."))
    count = whole(1, MAX_COUNT, allow_none=True, **about("Plays or quantity.", default=1))
    value = fields.Float(
        allow_none=True, validate=validate.Range(-MAX_VALUE, MAX_VALUE), **about("Money, for the whole row.")
    )
    basket_id = Id(allow_none=True, **about("The order that the row belongs to."))
    list_id = ListId(allow_none=True, **about("That of the list that led to it. A wrong one never fails the write."))

    @ma.validates_schema
    def _rating_or_event(self, row: dict[str, Any], **options: Any) -> None:
        if row.get("event") is not None and row.get("rating") is not None:
            raise ma.ValidationError("give a rating or an event, not both", "event")
        if (row.get("count") or 1) > 1 and row.get("rating") is not None:
            raise ma.ValidationError("a rating has no count", "count")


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


class StoredEvent(ma.Schema):
    item_id = Id(required=True)
    event = fields.String(required=True, allow_none=True, **about("Null for a like."))
    timestamp = Timestamp(required=True, allow_none=True)
    count = fields.Integer(required=True)
    value = fields.Float(required=True, allow_none=True)
    basket_id = Id(required=True, allow_none=True)
    list_id = Id(required=True, allow_none=True)


class EventLog(ma.Schema):
    user_id = Id(required=True)
    items = fields.List(fields.Nested(StoredEvent), required=True)
    total = fields.Integer(required=True)


class Withdrawal(ma.Schema):
    event = fields.String(**about("Withdraw only this type of event, or only `like` or `rating`."))


class Merge(ma.Schema):
    from_id = Id(required=True, data_key="from", **about("The user whose rows move, such as a visitor who signed in."))


class MergeReceipt(ma.Schema):
    merged = fields.Boolean(required=True, **about("False if `from` is unknown, or was merged before."))
    moved = fields.Integer(required=True)
    skipped = fields.Integer(required=True, **about("Rows that a deletion or a withdrawal of this user covers."))


@blueprint.call("POST", "/ratings", "write")
@blueprint.batch(
    Rating,
    example=[
        {"user_id": "ann", "item_id": "mug", "event": "purchase", "count": 2, "value": 18.5},
        {"user_id": "ann", "item_id": "teapot", "event": "view"},
    ],
)
@blueprint.response(200, RatingsReceipt)
def post_ratings(rows: list[dict[str, Any]]) -> Any:
    """Store one rating, like or event, or a batch

    Either all the rows are stored or none is. Unknown users and items are created. Of several ratings by one user for
    one item, the one with the newest timestamp is kept, and at a tie the last received. Every like and event is kept.
    One that comes without a timestamp, and repeats its pair's last row within a minute, is taken for a retry.
    """
    rating_scale = scale.parse(flask.g.revisions.scale)
    return ratings.add(store(), rows, rating_scale)


@blueprint.call("GET", "/users/<id:user_id>/ratings", "read")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, History)
def get_history(paging: dict[str, int], user_id: str) -> Any:
    """List a user's ratings, newest first"""
    return ratings.page(store(), user_id, **paging)


@blueprint.call("GET", "/users/<id:user_id>/events", "read")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, EventLog)
def get_events(paging: dict[str, int], user_id: str) -> Any:
    """List a user's likes and events, newest first"""
    return ratings.page_of_events(store(), user_id, **paging)


@blueprint.call("DELETE", "/users/<id:user_id>/ratings/<id:item_id>", "write")
@blueprint.arguments(Withdrawal, location="query")
@blueprint.response(204)
def withdraw_rating(query: dict[str, str], user_id: str, item_id: str) -> None:
    """Withdraw a user's rating of an item and their events for it, or one type of event"""
    rating_scale = scale.parse(flask.g.revisions.scale)
    ratings.withdraw(store(), user_id, item_id, rating_scale, query.get("event"))


@blueprint.call("POST", "/users/<id:user_id>/merge", "write")
@blueprint.arguments(Merge, example={"from": "visitor-7"})
@blueprint.response(200, MergeReceipt)
def merge_user(body: dict[str, str], user_id: str) -> Any:
    """Move another user's rows to this one

    The other id becomes an alias: later rows, withdrawals and a deletion that name it apply to this user.
    """
    return user_changes.merge(store(), user_id, body["from_id"])
