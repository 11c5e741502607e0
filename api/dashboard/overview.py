"""The first page: data, versions, jobs and live quality."""

from typing import Any

import flask

from api.dashboard import charts, forms
from api.dashboard.shell import go
from api.http.context import store
from api.resources.admin import Retrain
from service.jobs import job_requests
from service.monitoring import days, status
from service.training import methods, versions

blueprint = flask.Blueprint("overview", __name__)


@blueprint.get("/")
@blueprint.get("")
def show() -> Any:
    kept = versions.listed(store())
    live = days.listed(store(), 30)
    return flask.render_template(
        "overview.html",
        data=status.overview(store()),
        versions=kept,
        active=next((version for version in kept if version["active"]), None),
        jobs=job_requests.page(store(), 8, 0)["items"],
        live=charts.live(live) if live else None,
        methods=methods.methods(),
    )


@blueprint.post("/retrain")
def retrain() -> Any:
    params = forms.params(flask.request.form.get("method", ""))
    job_requests.retrain(store(), **forms.read(Retrain, params=params))
    return go("overview.show", done="queued")


@blueprint.post("/versions/<number:version>/activate")
def activate(version: int) -> Any:
    described = job_requests.activate(store(), version)
    return go("overview.show", done="queued" if "job_id" in described else "activated")


@blueprint.get("/jobs/<number:job_id>")
def follow_job(job_id: int) -> Any:
    job = job_requests.get(store(), job_id)
    return {name: job[name] for name in ("status", "progress", "stage")}


@blueprint.post("/jobs/<number:job_id>/cancel")
def cancel_job(job_id: int) -> Any:
    job_requests.cancel(store(), job_id)
    return go("overview.show", done="cancelled")
