"""Experiments, their results at each level, and their schedules."""

import tempfile
from typing import Any

import flask

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Paging, page_of
from api.resources import experiment_schemas as schemas
from api.resources.admin import Queued
from service.experiments import reports, requests, schedules

blueprint = Blueprint("experiments", __name__, url_prefix="/admin", description="Compare methods on held-out ratings.")

_EXAMPLE = {"name": "Baselines", "methods": [{"method": "popular"}, {"method": "trending"}], "folds": 2}


def send_csv(experiment_id: int, table: str) -> flask.Response:
    """Return one of an experiment's tables as a CSV download, whose name says if rows are missing.

    It is written to a file first, so that a slow download holds no database connection.
    """
    experiment = reports.get(store(), experiment_id)
    suffix = "" if reports.has_all_rows(experiment) else "-partial"
    file = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
    reports.export(store(), experiment_id, table, file)
    file.seek(0)
    name = f"experiment-{experiment_id}-{table}{suffix}.csv"
    return flask.send_file(file, "text/csv", as_attachment=True, download_name=name)


@blueprint.call("POST", "/experiments", "admin", "start_experiment")
@blueprint.arguments(schemas.ExperimentRequest, required=False, example=_EXAMPLE)
@blueprint.response(202, schemas.Started)
def start(body: dict[str, Any]) -> Any:
    """Queue an experiment"""
    planned = requests.plan(**body)
    return requests.start(store(), planned)


@blueprint.call("GET", "/experiments", "admin")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, page_of(schemas.Experiment))
def list_experiments(paging: dict[str, int]) -> Any:
    """List experiments, newest first, without the results of their batches"""
    return reports.page(store(), **paging)


@blueprint.call("GET", "/experiments/<number:experiment_id>", "admin")
@blueprint.response(200, schemas.Experiment)
def get_experiment(experiment_id: int) -> Any:
    """Get an experiment's status and its results so far, overall and for each batch"""
    return reports.get(store(), experiment_id)


@blueprint.call("DELETE", "/experiments/<number:experiment_id>", "admin")
@blueprint.response(204)
def delete_experiment(experiment_id: int) -> None:
    """Delete an experiment and its results"""
    requests.delete(store(), experiment_id)


@blueprint.call("GET", "/experiments/<number:experiment_id>/users", "admin", "list_experiment_users")
@blueprint.arguments(schemas.UsersQuery, location="query")
@blueprint.response(200, page_of(schemas.UserResult))
def list_users(query: dict[str, int], experiment_id: int) -> Any:
    """List one variant's results in one batch, for each user and item"""
    return reports.users(store(), experiment_id, **query)


@blueprint.call("GET", "/experiments/<number:experiment_id>/export", "admin", "export_experiment")
@blueprint.arguments(schemas.ExportQuery, location="query")
@blueprint.response(200, {"type": "string"}, content_type="text/csv")
def export(query: dict[str, str], experiment_id: int) -> Any:
    """Download the test ratings, the lists or each user's metrics as CSV

    The file's name ends in `-partial.csv` if the experiment is unfinished, or if retention has dropped some rows.
    """
    return send_csv(experiment_id, query["table"])


@blueprint.call("POST", "/experiments/<number:experiment_id>/promote", "admin", "promote_experiment")
@blueprint.arguments(schemas.Promotion, required=False, example={"variant": 1})
@blueprint.response(202, Queued)
def promote(body: dict[str, int], experiment_id: int) -> Any:
    """Train the winner on all the data, and activate it"""
    job_id = requests.promote(store(), experiment_id, **body)
    return {"job_id": job_id}


@blueprint.call("POST", "/schedules", "admin", "create_schedule")
@blueprint.arguments(schemas.ScheduleRequest, example=_EXAMPLE | {"every_hours": 168})
@blueprint.response(201, schemas.Schedule)
def schedule(body: dict[str, Any]) -> Any:
    """Schedule an experiment to run later, once or repeatedly

    If the same schedule exists, this returns it.
    """
    return schedules.add(store(), *_plan_and_timing(**body))


@blueprint.call("PUT", "/schedules/<number:schedule_id>", "admin", "put_schedule")
@blueprint.arguments(schemas.ScheduleRequest, example=_EXAMPLE | {"every_hours": 168})
@blueprint.response(200, schemas.Schedule)
def reschedule(body: dict[str, Any], schedule_id: int) -> Any:
    """Replace a schedule's experiment and times"""
    return schedules.replace(store(), schedule_id, *_plan_and_timing(**body))


def _plan_and_timing(
    start_at: int | None = None, every_hours: float | None = None, **request: Any
) -> tuple[dict[str, Any], int | None, float | None]:
    return requests.plan(**request), start_at, every_hours


@blueprint.call("GET", "/schedules", "admin")
@blueprint.response(200, page_of(schemas.Schedule))
def list_schedules() -> Any:
    """List scheduled experiments"""
    listed = schedules.listed(store())
    return {"items": listed, "total": len(listed)}


@blueprint.call("DELETE", "/schedules/<number:schedule_id>", "admin", "delete_schedule")
@blueprint.response(204)
def unschedule(schedule_id: int) -> None:
    """Delete a schedule, cancel its run if that is still queued, and keep the experiments that it has run"""
    schedules.remove(store(), schedule_id)
