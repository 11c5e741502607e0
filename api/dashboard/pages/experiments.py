"""List, create, cancel and delete experiments, and train their winners."""

from functools import partial
from typing import Any

import flask
from werkzeug.datastructures import MultiDict

from api.dashboard import experiment_form, forms, notices, paging
from api.dashboard.formats import timing
from api.dashboard.shell import go
from api.http.context import store
from api.resources.experiment_schemas import Promotion
from evaluation.experiments.design import USUAL_METHODS
from evaluation.experiments.studies import STUDIES
from service.experiments import reports, requests, schedules
from service.monitoring import ab_tests

blueprint = flask.Blueprint("experiments", __name__, url_prefix="/experiments")

_PER_PAGE = 25


@blueprint.get("")
def index() -> Any:
    """Show a page of experiments, the schedules and the ready-made studies."""
    experiments = paging.page(partial(reports.page, store()), _PER_PAGE)
    listed = schedules.listed(store())
    return flask.render_template("experiments.html", experiments=experiments, schedules=listed, studies=STUDIES)


@blueprint.get("/new")
def new() -> Any:
    """Show the form for a new experiment."""
    return experiment_form.render(MultiDict({"method": USUAL_METHODS}))


@blueprint.post("/new")
@forms.shown_again_by(new)
def create() -> Any:
    """Start or schedule the experiment that the form describes."""
    planned = experiment_form.plan()
    times = experiment_form.timing()
    if not times:
        started = requests.start(store(), planned)
        return go("results.show", experiment_id=started["experiment_id"])
    schedule = schedules.add(store(), planned, **times)
    outcome = "was added" if schedule["is_new"] else "exists already"
    return notices.tell(f"Schedule {schedule['schedule_id']} {outcome}: {timing(schedule)}.", "experiments.index")


@blueprint.post("/<number:experiment_id>/promote")
def promote(experiment_id: int) -> Any:
    job_id = requests.promote(store(), experiment_id, **forms.read(Promotion))
    return notices.tell(notices.of_training(job_id, ab_tests.running(store())), "overview.show")


@blueprint.post("/<number:experiment_id>/cancel")
def cancel(experiment_id: int) -> Any:
    status = requests.cancel(store(), experiment_id)
    return notices.tell(notices.of_cancelling("The experiment", status), "results.show", experiment_id=experiment_id)


@blueprint.post("/<number:experiment_id>/delete")
def delete(experiment_id: int) -> Any:
    requests.delete(store(), experiment_id)
    return notices.tell(f"Experiment {experiment_id} is deleted.", "experiments.index")
