"""What a request for an experiment holds, and what its results look like."""

from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.fields import Bounded, Id, Paging, Timestamp, about, checked, whole
from api.resources.admin import Queued
from evaluation.experiments.design import MAX_VARIANTS, SETTINGS
from evaluation.experiments.studies import STUDIES
from models.core.params import Param
from service.experiments import reports
from storage.values import timestamps


class Grid(ma.Schema):
    method = fields.String(required=True)
    params = fields.Dict(**about("Give a parameter a list of values to try each of them."))

    @ma.pre_load
    def from_name(self, given: Any, **kwargs: Any) -> Any:
        return {"method": given} if isinstance(given, str) else given


def _field(param: Param) -> fields.Field[Any]:
    """Return the field that validates and documents one setting of an experiment."""
    notes = about(param.help)
    if param.default is not None:
        notes = about(param.help, default=param.default)
    if param.kind is str:
        return fields.String(validate=validate.OneOf(param.choices), **notes)
    if param.kind is bool:
        return fields.Boolean(**notes)
    if param.kind is int:
        return whole(int(param.low), int(param.high), **notes)
    return fields.Float(validate=validate.Range(param.low, param.high), **notes)


class ExperimentRequest(ma.Schema):
    class Meta:
        include = {param.name: _field(param) for param in SETTINGS}  # noqa: RUF012

    name = fields.String(validate=validate.Length(max=100))
    methods = Bounded(
        fields.Nested(Grid), MAX_VARIANTS, **about("Each is a method's name, or an object with its parameters.")
    )
    study = fields.String(validate=validate.OneOf(list(STUDIES)), **about("Start from a ready-made experiment."))


class _ScheduledTime(Timestamp):
    """A time that may lie in the future."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> int:
        return checked(lambda given: timestamps.parse_timestamp(given, future=True), value)


class Timing(ma.Schema):
    start_at = _ScheduledTime(**about("The first run. Default: now."))
    every_hours = fields.Float(validate=validate.Range(0.01, 24 * 366), **about("Without it, there is one run."))


class ScheduleRequest(ExperimentRequest, Timing):
    pass


class Schedule(ma.Schema):
    schedule_id = fields.Integer(required=True)
    name = fields.String()
    design = fields.Dict()
    next_at = Timestamp()
    every_hours = fields.Float(allow_none=True)


class Started(Queued):
    experiment_id = fields.Integer(required=True)


class Measures(ma.Schema):
    metrics = fields.Dict(
        fields.String(), fields.Float(allow_none=True), **about("A metric is null where it does not apply.")
    )
    intervals = fields.Dict(
        fields.String(), fields.List(fields.Float()), **about("The 95% confidence interval of each metric, over users.")
    )


class BatchResult(Measures):
    batch = fields.Integer(required=True)
    error = fields.String(allow_none=True)
    fit_seconds = fields.Float()
    kept_rows = fields.Integer(**about("Test ratings and listed items that are still stored."))


class Gap(ma.Schema):
    difference = fields.Float()
    interval = fields.List(fields.Float(), allow_none=True)


class Result(Measures):
    variant = fields.Integer(required=True)
    method = fields.String(required=True)
    params = fields.Dict(required=True)
    error = fields.String(allow_none=True)
    fit_seconds = fields.Float()
    versus_best = fields.Dict(
        fields.String(),
        fields.Nested(Gap),
        **about("For each metric, the difference from the best variant, paired by user."),
    )
    wins = fields.Dict(
        fields.String(),
        fields.Integer(),
        **about("For each metric, the number of users for whom this variant is best."),
    )
    batches = fields.List(fields.Nested(BatchResult))


class Batch(ma.Schema):
    batch = fields.Integer(required=True)
    train = fields.Integer(**about("The number of ratings trained on."))
    test = fields.Integer(**about("The number of ratings held out."))
    until = Timestamp(allow_none=True, **about("The time of the newest held-out rating."))


class Experiment(ma.Schema):
    experiment_id = fields.Integer(required=True)
    name = fields.String()
    study = fields.String(allow_none=True)
    job_id = fields.Integer()
    schedule_id = fields.Integer(allow_none=True)
    status = fields.String(
        required=True, **about("The job's status. Once the job has expired, `succeeded` or `unfinished`.")
    )
    progress = fields.Float()
    error = fields.String(allow_none=True)
    created_at = Timestamp()
    finished_at = Timestamp(allow_none=True)
    split = fields.String(allow_none=True)
    folds = fields.Integer(allow_none=True)
    test_share = fields.Float()
    repeats = fields.Boolean()
    metric = fields.String()
    k = fields.Integer()
    max_users = fields.Integer()
    seed = fields.Integer()
    data = fields.Dict(allow_none=True)
    batches = fields.List(fields.Nested(Batch))
    winner = fields.Integer(
        allow_none=True, **about("The variant with the best `metric` so far. Null once cancelled or failed.")
    )
    results = fields.List(fields.Nested(Result), required=True)


class UsersQuery(Paging):
    variant = whole(1, load_default=1)
    batch = whole(1, load_default=1)


class TestRating(ma.Schema):
    item_id = Id(required=True)
    rating = fields.Float(allow_none=True)
    predicted_rating = fields.Float(allow_none=True)
    liked = fields.Boolean()
    accepted = fields.Boolean(allow_none=True, **about("Whether level 1, the user's one-class SVM, accepted the item."))


class UserResult(ma.Schema):
    user_id = Id(required=True)
    ratings = fields.List(fields.Nested(TestRating))
    recommended = fields.List(Id())
    metrics = fields.Dict(fields.String(), fields.Float())


class ExportQuery(ma.Schema):
    table = fields.String(validate=validate.OneOf(list(reports.TABLES)), load_default="ratings")


class Promotion(ma.Schema):
    variant = whole(1, **about("Default: the best of those that have finished."))
