"""Experiments: list, create, and show at each level."""

from collections.abc import Mapping
from typing import Any

import flask

from api.dashboard import charts, forms
from api.dashboard.shell import REFUSALS, explain, go
from api.http.context import store
from api.resources import experiment_schemas as schemas
from api.resources.experiments import send_csv
from evaluation.experiments.design import SETTINGS, USUAL_METHODS, from_text
from evaluation.experiments.splits import KINDS
from evaluation.experiments.studies import STUDIES
from evaluation.metrics.glossary import METRICS
from service.experiments import reports, requests
from service.training import trainer

blueprint = flask.Blueprint("experiments", __name__, url_prefix="/experiments")

_PAGE = 25
_USERS = 100


@blueprint.get("")
def index() -> Any:
    offset = forms.offset()
    page, schedules = reports.page(store(), _PAGE, offset), requests.schedules(store())
    return flask.render_template(
        "experiments.html", experiments=page, schedules=schedules, studies=STUDIES, size=_PAGE, offset=offset
    )


@blueprint.get("/new")
def new(problem: str | None = None) -> Any:
    return flask.render_template(
        "new_experiment.html",
        problem=problem,
        methods=trainer.methods(),
        chosen=flask.request.form.getlist("method") if problem else USUAL_METHODS,
        settings={param.name: param for param in SETTINGS},
        splits=KINDS,
    )


@blueprint.post("/new")
def create() -> Any:
    names = flask.request.form.getlist("method")
    if not names and not flask.request.form.get("study"):
        return new("Choose at least one method."), 422
    try:
        params = {f"{name}.{key}": text for name in names for key, text in forms.params(name).items()}
        planned = requests.plan(**forms.read(schemas.ExperimentRequest, methods=from_text(names, params)))
        if timing := forms.read(schemas.Timing):
            requests.schedule(store(), planned, **timing)
            return go("experiments.index", done="scheduled")
        return go("experiments.show", experiment_id=requests.start(store(), planned)["experiment_id"])
    except REFUSALS as error:
        message, status = explain(error)
        return new(message), status


def _render(template: str, experiment: Mapping[str, Any], **values: Any) -> Any:
    return flask.render_template(template, experiment=experiment, noun=charts.batch_noun(experiment), **values)


def _choice(experiment: Mapping[str, Any], *found: Mapping[str, Any]) -> tuple[str, list[str]]:
    """The metric to show, and those that these reports have."""
    offered = [name for name in METRICS if any(report["metrics"].get(name) is not None for report in found)]
    wanted = flask.request.args.get("metric"), experiment["metric"], *offered
    return next((name for name in wanted if name in offered), experiment["metric"]), offered


@blueprint.get("/<number:experiment_id>")
def show(experiment_id: int) -> Any:
    experiment = reports.get(store(), experiment_id)
    metric, offered = _choice(experiment, *experiment["results"])
    return _render(
        "experiment.html",
        experiment,
        metric=metric,
        offered=offered,
        bars=charts.by_method(experiment, metric),
        wins=charts.wins(experiment, metric),
        curves=charts.over_time(experiment, metric),
        sweeps=charts.sweeps(experiment),
    )


@blueprint.get("/<number:experiment_id>/variants/<number:variant>")
def show_variant(experiment_id: int, variant: int) -> Any:
    experiment = reports.get(store(), experiment_id)
    result = reports.variant_of(experiment, variant)
    metric, offered = _choice(experiment, *result["batches"])
    bars = charts.by_batch(experiment, result, metric)
    return _render("variant.html", experiment, result=result, metric=metric, offered=offered, bars=bars)


@blueprint.get("/<number:experiment_id>/variants/<number:variant>/batches/<number:batch>")
def show_batch(experiment_id: int, variant: int, batch: int) -> Any:
    experiment, offset = reports.get(store(), experiment_id), forms.offset()
    result, users = (
        reports.variant_of(experiment, variant),
        reports.users(store(), experiment_id, variant, batch, _USERS, offset),
    )
    paging = {"users": users, "size": _USERS, "offset": offset, "most": charts.MOST_PER_USER}
    return _render(
        "batch.html", experiment, result=result, batch=batch, scatter=charts.scatter(users["items"]), **paging
    )


@blueprint.get("/<number:experiment_id>/export")
def export(experiment_id: int) -> Any:
    return send_csv(experiment_id, forms.read(schemas.ExportQuery)["table"])


@blueprint.post("/<number:experiment_id>/promote")
def promote(experiment_id: int) -> Any:
    requests.promote(store(), experiment_id, **forms.read(schemas.Promotion))
    return go("overview.show", done="queued")


@blueprint.post("/<number:experiment_id>/cancel")
def cancel(experiment_id: int) -> Any:
    requests.cancel(store(), experiment_id)
    return go("experiments.show", experiment_id=experiment_id, done="cancelled")


@blueprint.post("/<number:experiment_id>/delete")
def delete(experiment_id: int) -> Any:
    requests.delete(store(), experiment_id)
    return go("experiments.index", done="deleted")


@blueprint.post("/schedules/<number:schedule_id>/delete")
def unschedule(schedule_id: int) -> Any:
    requests.unschedule(store(), schedule_id)
    return go("experiments.index", done="deleted")
