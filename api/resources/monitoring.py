"""Live quality and A/B tests."""

from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Paging, PlacementName, Timestamp, about, page_of, whole
from api.resources.experiment_schemas import Gap, Measures
from api.resources.placement_options import PlacementOptions
from api.resources.placements import Earnings, try_out
from cascade_errors import InvalidError
from service.monitoring import ab_tests, days

blueprint = Blueprint(
    "monitoring", __name__, url_prefix="/admin", description="How good the lists that users got turned out to be."
)


class Period(ma.Schema):
    days = whole(1, 3660, load_default=30, **about("How many days, today included."))


class Quality(Measures):
    model_version = fields.Integer(required=True, allow_none=True)
    sample = fields.Dict(allow_none=True, **about("The lists, users and later ratings that the metrics rest on."))


class Day(Quality):
    day = fields.String(required=True, **about("In UTC.", format="date"))
    lists = fields.Integer(required=True)
    settled = fields.Boolean(**about("Whether the figures are final."))


class AbTestRequest(ma.Schema):
    challenger = whole(1, **about("A kept version. The control is the active one."))
    placement = PlacementName(**about("In place of `challenger`: the placement whose options are the control."))
    options = fields.Nested(PlacementOptions, **about("What the challenger gets in place of the placement's options."))
    metric = fields.String(
        validate=validate.OneOf(ab_tests.METRICS),
        **about("What the test is judged by. The default is `hit_rate` for versions, and `clicks` for options."),
    )
    share = fields.Float(
        validate=validate.Range(0.01, 0.99), **about("The share of users who get the challenger.", default=0.5)
    )
    days = fields.Float(
        validate=validate.Range(0.001),
        **about("How long the test runs. It must be under `CASCADE_MONITOR_DAYS`.", default=ab_tests.USUAL_DAYS),
    )

    @ma.validates_schema
    def _versions_or_options(self, body: dict[str, Any], **options: Any) -> None:
        if ("challenger" in body) == ("placement" in body):
            raise ma.ValidationError("give either challenger, or placement and options", "challenger")
        if ("placement" in body) != ("options" in body):
            raise ma.ValidationError("placement and options go together", "options")


class Arm(Quality):
    options = fields.Nested(PlacementOptions, allow_none=True, **about("Null in a test of versions."))
    results = fields.Nested(Earnings)


class Verdict(Gap):
    better = fields.String(allow_none=True, **about("`control` or `challenger`; null while it may be noise."))
    measured = fields.Dict(
        fields.String(), fields.Integer(), **about("For each arm, the users or buckets of users that this rests on.")
    )


class AbTest(ma.Schema):
    test_id = fields.Integer(required=True)
    running = fields.Boolean(required=True)
    settled = fields.Boolean(**about("Whether the figures are final."))
    placement = fields.String(allow_none=True, **about("Null in a test of versions."))
    metric = fields.String()
    better = fields.String(allow_none=True, **about("The arm that is better in `metric`; null while it may be noise."))
    share = fields.Float()
    started_at = Timestamp()
    ends_at = Timestamp()
    control = fields.Nested(Arm)
    challenger = fields.Nested(Arm)
    differences = fields.Dict(
        fields.String(), fields.Nested(Verdict), **about("For each metric, the challenger's value minus the control's.")
    )


@blueprint.call("GET", "/monitoring", "admin", "list_live_quality")
@blueprint.arguments(Period, location="query")
@blueprint.response(200, page_of(Day))
def list_days(period: dict[str, int]) -> Any:
    """List live quality by day and model version, oldest first"""
    listed = days.listed(store(), period["days"])
    return {"items": listed, "total": len(listed)}


@blueprint.call("POST", "/ab-tests", "admin", "start_ab_test")
@blueprint.arguments(
    AbTestRequest, example={"placement": "home", "options": {"n": 8, "diversity": 0.6}, "metric": "clicks"}
)
@blueprint.response(201, AbTest)
def start_test(body: dict[str, Any]) -> Any:
    """Start an A/B test, which splits users between two versions, or between two sets of a placement's options

    Automatic retrains wait for a test of versions, and training or activating a version ends it.
    """
    if "challenger" in body:
        return ab_tests.start(store(), **body)
    try:
        try_out(body["options"])
    except InvalidError as error:
        raise InvalidError(error.message, f"options.{error.field}") from None
    return ab_tests.start_on_placement(store(), **body)


@blueprint.call("GET", "/ab-tests", "admin", "list_ab_tests")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, page_of(AbTest))
def list_tests(paging: dict[str, Any]) -> Any:
    """List A/B tests, newest first"""
    return ab_tests.page(store(), **paging)


@blueprint.call("GET", "/ab-tests/<number:test_id>", "admin", "get_ab_test")
@blueprint.response(200, AbTest)
def get_test(test_id: int) -> Any:
    """Get the live quality of the control and the challenger, and their differences"""
    return ab_tests.get(store(), test_id)


@blueprint.call("POST", "/ab-tests/<number:test_id>/stop", "admin", "stop_ab_test")
@blueprint.response(200, AbTest)
def stop_test(test_id: int) -> Any:
    """Stop an A/B test, so that everyone gets the control again"""
    return ab_tests.stop(store(), test_id)
