"""Trending, similar and complementary items, and similar users."""

from functools import partial
from typing import Any

import flask
import marshmallow as ma
from marshmallow import fields, validate

from api.http.blueprint import Blueprint
from api.http.context import context, store
from api.http.fields import Id, about, page_of
from api.resources.list_replies import send_list
from api.resources.list_schemas import Depth, ItemList, ItemOptions, ListOptions, SeenOptions
from service.data import similarity_reports
from service.serving import discovery
from service.serving.options import Options

blueprint = Blueprint("discovery", __name__, description="Trending, similar and complementary items; similar users.")


class SimilarOptions(SeenOptions):
    user_id = Id(**about("Leave out what this user has seen, and go by their similarity reports if they made any."))


class SimilarItems(ItemList):
    item_id = Id(required=True)
    subset = fields.List(
        fields.String(), required=True, allow_none=True, **about("The attributes that the personal metric uses.")
    )


class TogetherOptions(ListOptions):
    user_id = Id(**about("The user who has the item in their basket."))


class Together(ItemList):
    item_id = Id(required=True)
    user_id = Id(required=True, allow_none=True)


class SimilarUser(ma.Schema):
    user_id = Id(required=True)
    score = fields.Float(required=True)


class SimilarUsers(ma.Schema):
    user_id = Id(required=True)
    model_version = fields.Integer(required=True, allow_none=True)
    items = fields.List(fields.Nested(SimilarUser), required=True)


class SimilarityReport(ma.Schema):
    item_id = Id(required=True)
    other_item_id = Id(required=True)
    similarity = fields.Float(required=True, validate=validate.Range(0, 1))


class ReportsReceipt(ma.Schema):
    received = fields.Integer(required=True)


class Cluster(ma.Schema):
    subset = fields.List(fields.String(), required=True)
    user_ids = fields.List(Id(), required=True)


@blueprint.call("GET", "/trending", "read", "get_trending")
@blueprint.arguments(ItemOptions, location="query")
@blueprint.response(200, ItemList)
def trending(options: dict[str, Any]) -> Any:
    """List the items with the most recent likes, as of the last training"""
    make = partial(discovery.trending, context().recommender, revisions=flask.g.revisions)
    return send_list(options, None, make)


@blueprint.call("GET", "/items/<id:item_id>/similar", "read", "get_similar_items")
@blueprint.arguments(SimilarOptions, location="query")
@blueprint.response(200, SimilarItems)
def similar_items(options: dict[str, Any], item_id: str) -> Any:
    """List similar items, judged by ratings and attributes together"""
    user_id = options.pop("user_id", None)
    make = partial(discovery.similar_items, context().recommender, item_id, user_id, revisions=flask.g.revisions)
    return send_list(options, user_id, make, by_version=False)


@blueprint.call("GET", "/items/<id:item_id>/together", "read", "get_together")
@blueprint.arguments(TogetherOptions, location="query")
@blueprint.response(200, Together)
def together(options: dict[str, Any], item_id: str) -> Any:
    """List what goes with this item in one order"""
    recommender = context().recommender
    user_id = options.pop("user_id", None)
    revisions = recommender.revisions(user_id) if user_id else flask.g.revisions
    make = partial(discovery.together, recommender, item_id, user_id, revisions=revisions)
    return send_list(options, user_id, make)


@blueprint.call("GET", "/users/<id:user_id>/similar", "read", "get_similar_users")
@blueprint.arguments(Depth, location="query")
@blueprint.response(200, SimilarUsers)
def similar_users(options: dict[str, Any], user_id: str) -> Any:
    """List users with similar likes"""
    return discovery.similar_users(context().recommender, user_id, Options(**options), flask.g.revisions)


@blueprint.call("POST", "/users/<id:user_id>/similarities", "write")
@blueprint.batch(SimilarityReport, example=[{"item_id": "mug", "other_item_id": "teapot", "similarity": 0.8}])
@blueprint.response(200, ReportsReceipt)
def report_similarities(rows: list[dict[str, Any]], user_id: str) -> Any:
    """Report how similar pairs of items seem to this user, from 0 to 1"""
    return similarity_reports.add(store(), user_id, rows)


@blueprint.call("GET", "/admin/similarity-clusters", "admin", "list_similarity_clusters")
@blueprint.response(200, page_of(Cluster))
def similarity_clusters() -> Any:
    """Group users by the attributes that they judge similarity by"""
    loaded_model = context().recommender.model_cache.get(flask.g.revisions)
    clusters = similarity_reports.clusters(store(), loaded_model)
    return {"items": clusters, "total": len(clusters)}
