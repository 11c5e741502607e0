"""Live quality day by day, and A/B tests."""

from typing import Any

import flask

from api.dashboard import charts, forms
from api.dashboard.shell import go
from api.http.context import store
from api.resources.monitoring import AbTestRequest
from evaluation.metrics.glossary import METRICS
from service.monitoring import ab_tests, days
from service.training import versions

blueprint = flask.Blueprint("live", __name__, url_prefix="/live")

_DAYS = 90
_TABLE_ROWS = 100
_TESTS = 5
_TEST_METRICS = {
    "clicks": "Lists with a click",
    "purchases": "Lists with a purchase",
    "value": "Value per list",
    **{name: METRICS[name].label for name in ("hit_rate", "mae", "rmse")},
}


@blueprint.get("")
def show() -> Any:
    """Show live quality as charts and as a table, and the latest A/B tests."""
    listed = days.listed(store(), _DAYS)
    newest_first = listed[::-1]
    return flask.render_template(
        "live.html",
        days=newest_first[:_TABLE_ROWS],
        live=charts.live(listed) if listed else None,
        tests=ab_tests.page(store(), _TESTS, 0)["items"],
        challengers=[version for version in versions.listed(store()) if not version["active"]],
        most_days=ab_tests.most_days(store()),
        test_metrics=_TEST_METRICS,
        judged_by=ab_tests.METRICS,
        usual_days=ab_tests.USUAL_DAYS,
    )


@blueprint.post("/tests")
def start_test() -> Any:
    ab_tests.start(store(), **forms.read(AbTestRequest))
    return go("live.show", done="testing")


@blueprint.post("/tests/<number:test_id>/stop")
def stop_test(test_id: int) -> Any:
    ab_tests.stop(store(), test_id)
    return go("live.show", done="stopped")
