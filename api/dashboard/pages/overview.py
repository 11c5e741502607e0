"""The first page: data, versions, jobs and live quality."""

from typing import Any

import flask

from api.dashboard import charts, forms, notices
from api.http.context import store
from api.resources.admin import Retrain
from service.jobs import job_requests
from service.monitoring import ab_tests, days, status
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
        test=ab_tests.running(store()),
        jobs=job_requests.page(store(), 8, 0)["items"],
        live=charts.live(live) if live else None,
        methods=methods.methods(),
    )


@blueprint.post("/retrain")
@forms.shown_again_by(show)
def retrain() -> Any:
    method = flask.request.form.get("method", "")
    with forms.naming(method):
        job_id = job_requests.retrain(store(), **forms.read(Retrain, params=forms.params(method)))
    return notices.tell(notices.of_training(job_id, ab_tests.running(store())), "overview.show")


@blueprint.post("/versions/<number:version>/activate")
def activate(version: int) -> Any:
    result = job_requests.activate(store(), version)
    if "job_id" in result:
        training = notices.of_training(result["job_id"], ab_tests.running(store()))
        return notices.tell(f"Version {version} is from an earlier release. {training}", "overview.show")
    text = f"Version {version} is active."
    if result["held"]:
        text += " It is held: automatic retrains wait until you release it."
    if result["ended_test"]:
        text += f" That ended A/B test {result['ended_test']}."
    return notices.tell(text, "overview.show")


@blueprint.post("/versions/release")
def release() -> Any:
    was_held = versions.release(store())["released"]
    return notices.tell("The hold is released." if was_held else "No version was held.", "overview.show")


@blueprint.get("/jobs/<number:job_id>")
def follow_job(job_id: int) -> Any:
    job = job_requests.get(store(), job_id)
    return {"state": job["status"], "progress": job["progress"], "stage": job["stage"]}


@blueprint.post("/jobs/<number:job_id>/cancel")
def cancel_job(job_id: int) -> Any:
    job = job_requests.cancel(store(), job_id)
    return notices.tell(notices.of_cancelling(f"Job {job_id}", job["status"]), "overview.show")
