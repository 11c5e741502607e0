"""Placements, and what their lists earned."""

from collections.abc import Mapping
from typing import Any

import marshmallow as ma
from marshmallow import fields

from api.http.blueprint import Blueprint
from api.http.context import context, store
from api.http.fields import Paging, about, whole
from api.resources import placement_options
from api.resources.placement_options import PlacementOptions
from cascade_errors import InvalidError
from service.placements import definitions, results
from service.placements.counter import KEPT_DAYS
from service.placements.resolver import combine

blueprint = Blueprint(
    "placements", __name__, url_prefix="/admin", description="Spots in the application, with their options and results."
)


class Placement(PlacementOptions):
    name = fields.String(**about("In a request it may be left out, and must otherwise be that of the path."))


class PlacementPage(ma.Schema):
    items = fields.List(fields.Nested(Placement), required=True)
    total = fields.Integer(required=True)
    labels = fields.List(fields.String(), required=True, **about("The names in use that have no stored options."))


class ResultsPeriod(ma.Schema):
    days = whole(1, KEPT_DAYS, load_default=7, **about("The lists of so many days in UTC, today included."))


def _interval(**options: Any) -> fields.List[float]:
    return fields.List(fields.Float(), allow_none=True, **options)


class Earnings(ma.Schema):
    lists = fields.Integer(required=True)
    events = fields.Dict(fields.String(), fields.Integer(), required=True, **about("The sum of each type's counts."))
    value = fields.Float(required=True, **about("The sum of the events' values."))
    rates = fields.Dict(
        fields.String(), fields.Float(allow_none=True), **about("For each type, the share of lists that led to one.")
    )
    intervals = fields.Dict(fields.String(), _interval(), **about("The 95% confidence interval of each rate."))
    value_per_list = fields.Float(allow_none=True)
    value_interval = _interval(**about("The 95% confidence interval of `value_per_list`."))


class PlacementResults(Earnings):
    name = fields.String(required=True)
    days = fields.Integer(required=True)


def try_out(options: Mapping[str, Any]) -> None:
    """Make a list with a placement's options, so that a misspelt attribute fails now and not in every later request."""
    own = combine({}, placement_options.load(options))
    recommender = context().recommender
    recommender.for_session(None, (), own, recommender.revisions())


@blueprint.call("GET", "/placements", "admin")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, PlacementPage)
def list_placements(paging: dict[str, int]) -> Any:
    """List the placements that have stored options, and the labels in use"""
    return definitions.page(store(), **paging)


@blueprint.call("PUT", "/placements/<id:name>", "admin")
@blueprint.arguments(Placement, example={"n": 8, "diversity": 0.3})
@blueprint.response(200, Placement)
def put_placement(body: dict[str, Any], name: str) -> Any:
    """Store a placement's default options, in place of all that it had

    A request's own options win, except that both filters hold. A change ends an A/B test of this placement's options.
    """
    if body.pop("name", name) != name:
        raise InvalidError("differs from the name in the path", "name")
    try_out(body)
    return definitions.put(store(), name, body)


@blueprint.call("GET", "/placements/<id:name>", "admin")
@blueprint.response(200, Placement)
def get_placement(name: str) -> Any:
    """Read a placement's options"""
    return definitions.get(store(), name)


@blueprint.call("DELETE", "/placements/<id:name>", "admin")
@blueprint.response(204)
def delete_placement(name: str) -> None:
    """Delete a placement's options. Its name goes on as a label, and its results stay"""
    definitions.delete(store(), name)


@blueprint.call("GET", "/placements/<id:name>/results", "admin")
@blueprint.arguments(ResultsPeriod, location="query")
@blueprint.response(200, PlacementResults)
def get_placement_results(period: dict[str, int], name: str) -> Any:
    """Count a placement's lists, and the events and the value that carry their ids"""
    return results.of_placement(store(), name, period["days"])
