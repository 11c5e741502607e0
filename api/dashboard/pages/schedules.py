"""Open, change and remove the schedule of an experiment."""

from typing import Any

import flask

from api.dashboard import experiment_form, forms, notices
from api.dashboard.formats import timing
from api.http.context import store
from service.experiments import schedules

blueprint = flask.Blueprint("schedules", __name__, url_prefix="/experiments/schedules")


def _fixed_variants(schedule: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the variants if the form cannot describe them, so that saving it keeps them as they are."""
    variants = schedule["design"]["variants"]
    return [] if experiment_form.fits(variants) else variants


@blueprint.get("/<number:schedule_id>")
def show(schedule_id: int) -> Any:
    schedule = schedules.get(store(), schedule_id)
    fields = experiment_form.fields_of(schedule)
    return experiment_form.render(fields, schedule=schedule, fixed=_fixed_variants(schedule))


@blueprint.post("/<number:schedule_id>")
@forms.shown_again_by(show)
def change(schedule_id: int) -> Any:
    stored = schedules.get(store(), schedule_id)
    planned = experiment_form.plan(_fixed_variants(stored))
    times = experiment_form.timing(stored["next_at"])
    schedule = schedules.replace(store(), schedule_id, planned, **times)
    return notices.tell(f"Schedule {schedule_id} is saved: {timing(schedule)}.", "experiments.index")


@blueprint.post("/<number:schedule_id>/delete")
def remove(schedule_id: int) -> Any:
    run = schedules.remove(store(), schedule_id)
    text = f"Schedule {schedule_id} is removed."
    if run:
        text += f" Its last run, experiment {run['experiment_id']}, is {run['status']}."
    return notices.tell(text, "experiments.index")
