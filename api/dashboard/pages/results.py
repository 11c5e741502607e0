"""An experiment's results: by variant, by batch and by user."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import flask

from api.dashboard import charts, forms, paging
from api.http.context import store
from api.resources.experiment_schemas import ExportQuery
from api.resources.experiments import send_csv
from evaluation.metrics.glossary import METRICS
from service.experiments import reports
from service.monitoring import ab_tests
from service.serving import item_attributes

blueprint = flask.Blueprint("results", __name__, url_prefix="/experiments/<number:experiment_id>")

_USERS_PER_PAGE = 100


def _render(template: str, experiment: Mapping[str, Any], **values: Any) -> Any:
    noun = charts.batch_noun(experiment)
    return flask.render_template(template, experiment=experiment, noun=noun, test=ab_tests.running(store()), **values)


def _offered_metrics(results: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the metrics that at least one of the results has."""
    return [metric for metric in METRICS if charts.having(metric, results)]


def _shown_metric(experiment: Mapping[str, Any], offered: list[str]) -> str:
    """Return the first on offer of: the metric in the query, the experiment's own, and any other."""
    for metric in (flask.request.args.get("metric"), experiment["metric"], *offered):
        if metric in offered:
            return metric
    return experiment["metric"]


def _state(experiment: Mapping[str, Any]) -> str:
    """Return a text that changes whenever the experiment's page has more to show."""
    finished = [result for result in experiment["results"] if result["metrics"] or result["error"]]
    return f"{experiment['status']} {len(finished)}"


@blueprint.get("")
def show(experiment_id: int) -> Any:
    """Compare an experiment's variants."""
    experiment = reports.get(store(), experiment_id)
    offered = _offered_metrics(experiment["results"])
    metric = _shown_metric(experiment, offered)
    return _render(
        "experiment.html",
        experiment,
        state=_state(experiment),
        metric=metric,
        offered=offered,
        rows=reports.kept_batches(experiment),
        bars=charts.by_method(experiment, metric),
        wins=charts.wins(experiment, metric),
        curves=charts.over_time(experiment, metric),
        sweeps=charts.sweeps(experiment),
    )


@blueprint.get("/progress")
def follow(experiment_id: int) -> Any:
    experiment = reports.get(store(), experiment_id)
    return {"state": _state(experiment), "progress": experiment["progress"], "stage": experiment["stage"]}


@blueprint.get("/variants/<number:variant>")
def show_variant(experiment_id: int, variant: int) -> Any:
    """Show one variant's results in each batch."""
    experiment = reports.get(store(), experiment_id)
    result = reports.variant_of(experiment, variant)
    offered = _offered_metrics(result["batches"])
    metric = _shown_metric(experiment, offered)
    bars = charts.by_batch(experiment, result, metric)
    return _render("variant.html", experiment, result=result, metric=metric, offered=offered, bars=bars)


@blueprint.get("/variants/<number:variant>/batches/<number:batch>")
def show_batch(experiment_id: int, variant: int, batch: int) -> Any:
    """Show one variant's results in one batch, for a page of users."""
    experiment = reports.get(store(), experiment_id)
    result = reports.variant_of(experiment, variant)
    report = reports.batch_of(result, batch)
    users = paging.page(partial(reports.users, store(), experiment_id, variant, batch), _USERS_PER_PAGE)
    item_ids = {row["item_id"] for user in users["items"] for row in user["ratings"]}
    item_ids.update(item_id for user in users["items"] for item_id in user["recommended"])
    titles = item_attributes.titles_of(store(), item_ids)
    return _render(
        "batch.html",
        experiment,
        result=result,
        report=report,
        titles=titles,
        scatter=charts.scatter(users["items"], titles),
        most=charts.MOST_PER_USER,
        users=users,
    )


@blueprint.get("/export")
def export(experiment_id: int) -> Any:
    table = forms.read(ExportQuery)["table"]
    return send_csv(experiment_id, table)
