"""The pages that list and create experiments, and that show their results."""

from collections.abc import Mapping, Sequence
from typing import Any

import flask

from api.dashboard import charts, forms
from api.dashboard.shell import REFUSALS, explain, go
from api.http.context import store
from api.resources import experiment_schemas as schemas
from api.resources.experiments import send_csv
from evaluation.experiments.design import SETTINGS, USUAL_METHODS, from_text
from evaluation.experiments.studies import STUDIES
from evaluation.metrics.glossary import METRICS
from models.validation.kinds import KINDS
from service.experiments import reports, requests
from service.training import methods

blueprint = flask.Blueprint("experiments", __name__, url_prefix="/experiments")

_EXPERIMENTS_PER_PAGE = 25
_USERS_PER_PAGE = 100


@blueprint.get("")
def index() -> Any:
    """Show a page of experiments, the schedules and the ready-made studies."""
    offset = forms.offset()
    return flask.render_template(
        "experiments.html",
        experiments=reports.page(store(), _EXPERIMENTS_PER_PAGE, offset),
        schedules=requests.schedules(store()),
        studies=STUDIES,
        size=_EXPERIMENTS_PER_PAGE,
        offset=offset,
    )


@blueprint.get("/new")
def new(problem: str | None = None) -> Any:
    """Show the form for a new experiment. With a `problem`, show it again as it was filled in."""
    return flask.render_template(
        "new_experiment.html",
        problem=problem,
        methods=methods.methods(),
        chosen=flask.request.form.getlist("method") if problem else USUAL_METHODS,
        settings={param.name: param for param in SETTINGS},
        splits=KINDS,
    )


@blueprint.post("/new")
def create() -> Any:
    """Start or schedule the experiment that the form describes."""
    methods = flask.request.form.getlist("method")
    if not methods and not flask.request.form.get("study"):
        return new("Choose at least one method."), 422
    try:
        request = forms.read(schemas.ExperimentRequest, methods=_grids(methods))
        planned = requests.plan(**request)
        timing = forms.read(schemas.Timing)
        if timing:
            requests.schedule(store(), planned, **timing)
            return go("experiments.index", done="scheduled")
        started = requests.start(store(), planned)
        return go("experiments.show", experiment_id=started["experiment_id"])
    except REFUSALS as error:
        message, status = explain(error)
        return new(message), status


def _grids(methods: list[str]) -> Any:
    """Return the chosen methods with the parameter values in the form, as the API takes them."""
    params = {}
    for method in methods:
        for name, text in forms.params(method).items():
            params[f"{method}.{name}"] = text
    return from_text(methods, params)


def _render(template: str, experiment: Mapping[str, Any], **values: Any) -> Any:
    return flask.render_template(template, experiment=experiment, noun=charts.batch_noun(experiment), **values)


def _offered_metrics(results: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the metrics that at least one of the results has."""
    return [metric for metric in METRICS if charts.having(metric, results)]


def _shown_metric(experiment: Mapping[str, Any], offered: list[str]) -> str:
    """Return the first on offer of: the metric in the query, the experiment's own, and any other."""
    for metric in (flask.request.args.get("metric"), experiment["metric"], *offered):
        if metric in offered:
            return metric
    return experiment["metric"]


@blueprint.get("/<number:experiment_id>")
def show(experiment_id: int) -> Any:
    """Compare an experiment's variants."""
    experiment = reports.get(store(), experiment_id)
    offered = _offered_metrics(experiment["results"])
    metric = _shown_metric(experiment, offered)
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
    """Show one variant's results in each batch."""
    experiment = reports.get(store(), experiment_id)
    result = reports.variant_of(experiment, variant)
    offered = _offered_metrics(result["batches"])
    metric = _shown_metric(experiment, offered)
    bars = charts.by_batch(experiment, result, metric)
    return _render("variant.html", experiment, result=result, metric=metric, offered=offered, bars=bars)


@blueprint.get("/<number:experiment_id>/variants/<number:variant>/batches/<number:batch>")
def show_batch(experiment_id: int, variant: int, batch: int) -> Any:
    """Show one variant's results in one batch, for a page of users."""
    experiment = reports.get(store(), experiment_id)
    offset = forms.offset()
    result = reports.variant_of(experiment, variant)
    users = reports.users(store(), experiment_id, variant, batch, _USERS_PER_PAGE, offset)
    return _render(
        "batch.html",
        experiment,
        result=result,
        batch=batch,
        scatter=charts.scatter(users["items"]),
        most=charts.MOST_PER_USER,
        users=users,
        size=_USERS_PER_PAGE,
        offset=offset,
    )


@blueprint.get("/<number:experiment_id>/export")
def export(experiment_id: int) -> Any:
    query = forms.read(schemas.ExportQuery)
    return send_csv(experiment_id, query["table"])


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
