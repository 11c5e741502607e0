"""Placements: their options, what their lists earned, and tests of other options."""

from functools import partial
from typing import Any

import flask
import orjson

from api.dashboard import charts, forms, notices, option_fields, paging
from api.dashboard.pages import try_it
from api.http.context import store
from api.resources.monitoring import AbTestRequest
from api.resources.placement_options import PlacementOptions
from api.resources.placements import ResultsPeriod, try_out
from cascade_errors import InvalidError, NotFoundError
from service.monitoring import ab_tests
from service.placements import definitions, results
from service.placements.names import MAX_PLACEMENTS, check_name

blueprint = flask.Blueprint("placements", __name__, url_prefix="/placements")

_PER_PAGE = 20
_TESTS_PER_PAGE = 3


def _page_with_results(days: int, n: int, offset: int) -> dict[str, Any]:
    """Return a page of the placements that have options, and then of the labels."""
    stored = definitions.page(store(), MAX_PLACEMENTS, 0)
    names = [placement["name"] for placement in stored["items"]] + list(stored["labels"])
    listed = [
        results.of_placement(store(), name, days) | {"options": definitions.stored_options(store(), name)}
        for name in names[offset : offset + n]
    ]
    return {"items": listed, "total": len(names)}


@blueprint.get("")
def index() -> Any:
    days = forms.read(ResultsPeriod)["days"]
    page = paging.page(partial(_page_with_results, days), _PER_PAGE)
    return flask.render_template("placements.html", page=page, days=days)


@blueprint.get("/<name>")
def show(name: str) -> Any:
    days = forms.read(ResultsPeriod)["days"]
    by_day = results.by_day(store(), name, days)
    options = definitions.stored_options(store(), name)
    return flask.render_template(
        "placement.html",
        name=name,
        options=options,
        form=option_fields.write(options or {}),
        days=days,
        total=results.of_placement(store(), name, days),
        by_day=by_day,
        charts=charts.earnings(by_day),
        tests=paging.page(partial(ab_tests.page, store(), placement=name), _TESTS_PER_PAGE),
    )


def _posted_options() -> dict[str, Any]:
    """Return the options of the list that was tried, checked as the API checks a placement's."""
    try:
        posted = orjson.loads(flask.request.form.get("options", ""))
    except orjson.JSONDecodeError:
        raise InvalidError("is not valid JSON", "options") from None
    options = PlacementOptions().load(posted)
    try_out(options)
    return options


def _done(text: str, name: str, test: dict[str, Any] | None) -> Any:
    """Lead to the placement's page. `test` was running before the change, which may have ended it."""
    if test and not ab_tests.get(store(), test["test_id"])["running"]:
        text += f" That ended A/B test {test['test_id']}."
    return notices.tell(text, "placements.show", name=name)


@blueprint.post("")
@forms.shown_again_by(try_it.show)
def save() -> Any:
    """Store the options that were tried. A placement that exists is replaced only if it was opened, or on request."""
    form = flask.request.form
    name = check_name(form.get("name", "").strip(), "name")
    options = _posted_options()
    may_replace = form.get("replace") or name == flask.request.args.get("editing")
    if not may_replace and definitions.stored_options(store(), name) not in (None, options):
        raise InvalidError("has other options already; tick the box to replace them", "name")
    test = ab_tests.running(store())
    definitions.put(store(), name, options)
    return _done(f"The options are saved. Lists that name {name} have them from now on.", name, test)


@blueprint.post("/<name>/delete")
def delete(name: str) -> Any:
    test = ab_tests.running(store())
    definitions.delete(store(), name)
    return _done("The options are deleted. The results stay.", name, test)


@blueprint.post("/<name>/tests")
@forms.shown_again_by(lambda name: try_it.show())
def start_test(name: str) -> Any:
    """Test the options that were tried against the placement's own."""
    design = {key: text for key, text in forms.filled(flask.request.form).items() if key in ("metric", "share", "days")}
    request = AbTestRequest().load({"placement": name, "options": _posted_options(), **design})
    test = ab_tests.start_on_placement(store(), **request)
    return notices.tell(notices.of_starting(test), "placements.show", name=name)


@blueprint.post("/<name>/tests/<number:test_id>/adopt")
def adopt(name: str, test_id: int) -> Any:
    """Give the placement the options of a test's challenger."""
    adopted = ab_tests.get(store(), test_id)
    if adopted["placement"] != name:
        raise NotFoundError(f"placement {name!r} has no A/B test {test_id}", "test_id")
    test = ab_tests.running(store())
    definitions.put(store(), name, adopted["challenger"]["options"])
    return _done("The placement has the challenger's options now.", name, test)
