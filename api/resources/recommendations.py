"""Lists and predictions."""

from collections.abc import Callable
from functools import partial
from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http import metrics
from api.http.blueprint import Blueprint
from api.http.context import context
from api.http.fields import MAX_BATCH, Bounded, Id, about
from api.resources.list_fields import Interests
from api.resources.list_replies import send_list
from api.resources.list_schemas import BodyOptions, ItemList, ListOptions
from api.resources.ratings import HistoryEntry
from service.serving.options import MAX_BASKET, MAX_MEMBERS, STRATEGIES, Options
from service.serving.recommender import Answer

blueprint = Blueprint("recommendations", __name__, description="Recommendation lists and predicted ratings.")


class RecommendationRequest(BodyOptions):
    user_id = Id()
    history = Bounded(
        fields.Nested(HistoryEntry), MAX_BATCH, **about("Rows on top of the user's stored ones. They are not stored.")
    )
    basket = Bounded(Id(), MAX_BASKET, **about("List what goes with these items in one order."))
    interests = Interests(**about("Values of attributes that the user says they like, such as some genres."))

    @ma.validates_schema
    def _names_someone(self, body: dict[str, Any], **options: Any) -> None:
        if not body.keys() & {"user_id", "history", "basket", "interests", "query"}:
            raise ma.ValidationError("give user_id, history, basket, interests or query", "user_id")


class GroupRequest(BodyOptions):
    user_ids = Bounded(Id(), MAX_MEMBERS, 1, required=True)
    strategy = fields.String(load_default="average", validate=validate.OneOf(STRATEGIES))


class Recommendations(ItemList):
    user_id = Id(required=True, allow_none=True)


class GroupRecommendations(ItemList):
    user_ids = fields.List(Id(), required=True)
    strategy = fields.String(required=True)


class Pair(ma.Schema):
    user_id = Id(required=True)
    item_id = Id(required=True)


class Pairs(ma.Schema):
    pairs = Bounded(fields.Nested(Pair), MAX_BATCH, required=True)


class Prediction(Pair):
    predicted_rating = fields.Float(required=True, allow_none=True)


class Predictions(ma.Schema):
    model_version = fields.Integer(required=True, allow_none=True)
    predictions = fields.List(fields.Nested(Prediction), required=True)


def _record_and_send(given: dict[str, Any], user_id: str | None, make: Callable[[Options], Answer]) -> flask.Response:
    """Return the response for a list, and count it for the metrics and for live monitoring."""

    def make_and_record(options: Options) -> Answer:
        answer = make(options)
        metrics.count_list(answer.personal)
        context().recorder.note(answer)
        return answer

    return send_list(given, user_id, make_and_record)


@blueprint.call("GET", "/users/<id:user_id>/recommendations", "read")
@blueprint.arguments(ListOptions, location="query")
@blueprint.response(200, Recommendations)
def get_recommendations(options: dict[str, Any], user_id: str) -> Any:
    """Recommend items to a user, best first

    It reflects every rating stored so far. An unknown user gets a fallback list, such as the trending items.
    """
    make = partial(context().recommender.for_user, user_id, revisions=flask.g.revisions)
    return _record_and_send(options, user_id, make)


@blueprint.call("POST", "/recommendations", "read")
@blueprint.arguments(RecommendationRequest, example={"user_id": "ann", "n": 5})
@blueprint.response(200, Recommendations)
def post_recommendations(options: dict[str, Any]) -> Any:
    """Recommend items for a user, a session or a basket, with the options in a body"""
    recommender = context().recommender
    user_id = options.pop("user_id", None)
    history = options.pop("history", ())
    # The key check reads a user's revision only for an id in the path.
    revisions = recommender.revisions(user_id) if user_id else flask.g.revisions
    if user_id is None or history:
        make = partial(recommender.for_session, user_id, history, revisions=revisions)
    else:
        make = partial(recommender.for_user, user_id, revisions=revisions)
    return _record_and_send(options, user_id, make)


@blueprint.call("POST", "/groups/recommendations", "read")
@blueprint.arguments(GroupRequest, example={"user_ids": ["ann", "bob"], "n": 5})
@blueprint.response(200, GroupRecommendations)
def recommend_to_group(options: dict[str, Any]) -> Any:
    """Recommend one list to a group of users

    Nothing that a member has rated is offered. `predicted_rating` is the mean of the members' predicted ratings.
    """
    user_ids = options.pop("user_ids")
    strategy = options.pop("strategy")
    make = partial(context().recommender.for_group, user_ids, strategy, revisions=flask.g.revisions)
    return _record_and_send(options, None, make)


@blueprint.call("POST", "/predictions", "read")
@blueprint.arguments(Pairs, example={"pairs": [{"user_id": "ann", "item_id": "mug"}]})
@blueprint.response(200, Predictions)
def predict(body: dict[str, Any]) -> Any:
    """Predict a rating for each pair of a user and an item, in the order given"""
    return context().recommender.predict(body["pairs"], flask.g.revisions)
