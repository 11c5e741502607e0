"""Lists and predictions."""

from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http import metrics
from api.http.blueprint import Blueprint
from api.http.context import context
from api.http.fields import MAX_BATCH, Bounded, Id, about
from api.resources.list_fields import Interests
from api.resources.list_schemas import BodyOptions, ItemList, ListOptions, send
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


def _record_and_send(answer: Answer) -> flask.Response:
    """Count a list for the metrics and for live monitoring, and return its response."""
    metrics.count_list(answer.personal)
    context().recorder.note(answer)
    return send(answer)


@blueprint.call("GET", "/users/<id:user_id>/recommendations", "read")
@blueprint.arguments(ListOptions, location="query")
@blueprint.response(200, Recommendations)
def get_recommendations(options: dict[str, Any], user_id: str) -> Any:
    """Recommend items to a user, best first

    It reflects every rating stored so far. An unknown user gets a fallback list, such as the trending items.
    """
    answer = context().recommender.for_user(user_id, Options(**options), flask.g.revisions)
    return _record_and_send(answer)


@blueprint.call("POST", "/recommendations", "read")
@blueprint.arguments(RecommendationRequest)
@blueprint.response(200, Recommendations)
def post_recommendations(options: dict[str, Any]) -> Any:
    """Recommend items for a user, a session or a basket, with the options in a body"""
    recommender = context().recommender
    user_id = options.pop("user_id", None)
    history = options.pop("history", ())
    # The key check reads a user's revision only for an id in the path.
    revisions = recommender.revisions(user_id) if user_id else flask.g.revisions
    if user_id is None or history:
        answer = recommender.for_session(user_id, history, Options(**options), revisions)
    else:
        answer = recommender.for_user(user_id, Options(**options), revisions)
    return _record_and_send(answer)


@blueprint.call("POST", "/groups/recommendations", "read")
@blueprint.arguments(GroupRequest)
@blueprint.response(200, GroupRecommendations)
def recommend_to_group(options: dict[str, Any]) -> Any:
    """Recommend one list to a group of users

    Nothing that a member has rated is offered. `predicted_rating` is the mean of the members' predicted ratings.
    """
    user_ids = options.pop("user_ids")
    strategy = options.pop("strategy")
    answer = context().recommender.for_group(user_ids, strategy, Options(**options), flask.g.revisions)
    return _record_and_send(answer)


@blueprint.call("POST", "/predictions", "read")
@blueprint.arguments(Pairs)
@blueprint.response(200, Predictions)
def predict(body: dict[str, Any]) -> Any:
    """Predict a rating for each pair of a user and an item, in the order given"""
    return context().recommender.predict(body["pairs"], flask.g.revisions)
