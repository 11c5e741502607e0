"""The form that describes an experiment: from its fields to a plan, and from a schedule back to its fields."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import flask
from werkzeug.datastructures import MultiDict

from api.dashboard import forms
from api.resources import experiment_schemas as schemas
from cascade_errors import InvalidError
from evaluation.experiments import design
from models.validation.kinds import KINDS
from service.experiments import requests
from service.training import methods
from storage.values import timestamps

_MINUTE = 60 * timestamps.SECOND


def render(filled: MultiDict[str, str], **values: Any) -> str:
    """Show the form with these texts in its fields, or with those that were posted."""
    return flask.render_template(
        "experiment_form.html",
        form=flask.request.form or filled,
        methods=methods.methods(),
        settings={param.name: param for param in design.SETTINGS},
        splits=KINDS,
        **values,
    )


def plan(variants: Sequence[Mapping[str, Any]] = ()) -> dict[str, Any]:
    """Return the experiment that the posted form describes. `variants` take the place of the form's methods."""
    entries = variants or [_grid(method) for method in flask.request.form.getlist("method")]
    if not entries and not flask.request.form.get("study"):
        raise InvalidError("choose at least one", "method")
    return requests.plan(**forms.read(schemas.ExperimentRequest, methods=entries))


def _grid(method: str) -> dict[str, Any]:
    """Return a method with its parameters' values, as the API takes them. It is checked alone, to name it in errors."""
    with forms.naming(method):
        (entry,) = design.from_text([method], forms.params(method))
        design.plan([entry])
    return entry


def timing(next_at: int | None = None) -> dict[str, Any]:
    """Return the form's `start_at` and `every_hours`. A schedule's `next_at` is kept if its field is unchanged."""
    given = forms.read(schemas.Timing)
    start_at = given.get("start_at")
    if next_at is not None and start_at == _whole_minute(next_at):
        return given | {"start_at": next_at}
    if start_at is not None and start_at < _whole_minute(timestamps.now()):
        raise InvalidError(f"is in the past; in UTC it is {_time_field(timestamps.now())} now", "start_at")
    return given


def _whole_minute(timestamp: int) -> int:
    return timestamp - timestamp % _MINUTE


def _time_field(timestamp: int) -> str:
    return timestamps.to_iso(timestamp)[:16]


def fields_of(schedule: Mapping[str, Any]) -> MultiDict[str, str]:
    """Return the texts that make the form describe this schedule."""
    settings = dict(schedule["design"])
    variants = settings.pop("variants")
    settings |= {"name": schedule["name"], "every_hours": schedule["every_hours"]}
    fields = MultiDict({name: str(value) for name, value in settings.items() if value})
    fields["start_at"] = _time_field(schedule["next_at"])
    for method, grid in _grids(variants).items():
        fields.add("method", method)
        for name, text in design.to_text(method, grid).items():
            fields[f"{method}.{name}"] = text
    return fields


def fits(variants: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the form can describe these variants: each method's must be all the combinations of one grid."""
    grids = _grids(variants)
    n_combinations = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    set_all = all(variant["params"].keys() == grids[variant["method"]].keys() for variant in variants)
    return set_all and n_combinations == len(variants)


def _grids(variants: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, list[Any]]]:
    """Return the values that each parameter of each method takes."""
    grids: dict[str, dict[str, list[Any]]] = {}
    for variant in variants:
        grid = grids.setdefault(variant["method"], defaultdict(list))
        for name, value in variant["params"].items():
            if value not in grid[name]:
                grid[name].append(value)
    return grids
