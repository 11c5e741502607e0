"""Health and metrics."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import flask
import marshmallow as ma
import prometheus_client as prometheus

from api.http import errors, metrics
from api.http.auth import OPEN
from api.http.blueprint import Blueprint
from api.http.context import context, store
from cascade_errors import UnavailableError
from service.serving.recommender import Recommender

blueprint = Blueprint("health", __name__, description="For load balancers and monitoring.")

_READY_SECONDS = 4
_checker = ThreadPoolExecutor(1, "readiness")  # a check runs apart, so that the reply need not wait for its end


class Health(ma.Schema):
    status = ma.fields.String(required=True)


@blueprint.call("GET", "/health/live", OPEN, "check_live")
@blueprint.response(200, Health)
def live() -> Any:
    """Check that the process answers"""
    return {"status": "live"}


@blueprint.call("GET", "/health/ready", OPEN, "check_ready")
@blueprint.response(200, Health)
def ready() -> Any:
    """Check that the database answers and takes writes, and that a model is loaded if there is one"""
    check = _checker.submit(_is_ready, context().recommender)
    try:
        is_ready = check.result(_READY_SECONDS)
    except TimeoutError:
        check.cancel()
        raise UnavailableError(f"the database did not answer within {_READY_SECONDS} seconds") from None
    if not is_ready:
        return errors.reply(503, "no model is loaded yet")
    return {"status": "ready"}


def _is_ready(recommender: Recommender) -> bool:
    recommender.store.require_writable()
    return recommender.is_ready()


@blueprint.call("GET", "/metrics", "read")
@blueprint.response(200, {"type": "string"}, content_type="text/plain")
def get_metrics() -> Any:
    """Get the Prometheus metrics of all web workers"""
    text = prometheus.generate_latest(metrics.Report(store()))
    return flask.Response(text, content_type="text/plain; version=0.0.4")
