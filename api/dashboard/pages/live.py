"""Live quality day by day, and A/B tests."""

from functools import partial
from typing import Any

import flask

from api.dashboard import charts, forms, notices, paging
from api.dashboard.formats import moment
from api.http.context import store
from api.resources.monitoring import AbTestRequest
from service.monitoring import ab_tests, days
from service.training import versions

blueprint = flask.Blueprint("live", __name__, url_prefix="/live")

_DAYS = 90
_TABLE_ROWS = 100
_TESTS_PER_PAGE = 3


@blueprint.get("")
def show() -> Any:
    """Show live quality as charts and as a table, and the A/B tests."""
    listed = days.listed(store(), _DAYS)
    newest_first = listed[::-1]
    return flask.render_template(
        "live.html",
        days=newest_first[:_TABLE_ROWS],
        live=charts.live(listed) if listed else None,
        tests=paging.page(partial(ab_tests.page, store()), _TESTS_PER_PAGE),
        running=ab_tests.running(store()),
        challengers=[version for version in versions.listed(store()) if not version["active"]],
        most_days=ab_tests.most_days(store()),
    )


@blueprint.post("/tests")
@forms.shown_again_by(show)
def start_test() -> Any:
    test = ab_tests.start(store(), **forms.read(AbTestRequest))
    return notices.tell(notices.of_starting(test), "live.show")


@blueprint.post("/tests/<number:test_id>/stop")
def stop_test(test_id: int) -> Any:
    test = ab_tests.stop(store(), test_id)
    other = ab_tests.running(store())
    now = f"A/B test {other['test_id']} is still running." if other else "No test is running."
    return notices.tell(f"A/B test {test_id} ended at {moment(test['ends_at'])}. {now}", "live.show")
