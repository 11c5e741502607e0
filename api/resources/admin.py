"""Training, jobs, model versions and the scale."""

from typing import Any

import marshmallow as ma
from marshmallow import fields, validate

from api.http.blueprint import Blueprint
from api.http.context import store
from api.http.fields import Paging, Timestamp, about, page_of, whole
from service.data import scale
from service.jobs import job_requests
from service.training import methods, versions

blueprint = Blueprint("admin", __name__, url_prefix="/admin", description="Training, jobs and model versions.")


class Retrain(ma.Schema):
    method = fields.String(allow_none=True, **about("Default: the active version's, with its parameters."))
    params = fields.Dict(allow_none=True)
    seed = whole(0)


class Queued(ma.Schema):
    job_id = fields.Integer(required=True)


class Job(Queued):
    kind = fields.String(required=True)
    status = fields.String(
        required=True, validate=validate.OneOf(["queued", "running", "succeeded", "failed", "cancelled"])
    )
    progress = fields.Float(required=True, **about("From 0 to 1."))
    stage = fields.String(allow_none=True)
    request = fields.Dict()
    result = fields.Dict(allow_none=True)
    error = fields.String(allow_none=True)
    attempts = fields.Integer()
    created_at = Timestamp()
    started_at = Timestamp(allow_none=True)
    finished_at = Timestamp(allow_none=True)


class Version(ma.Schema):
    version = fields.Integer(required=True)
    active = fields.Boolean(required=True)
    held = fields.Boolean(**about("Rolled back to by hand, so automatic retrains leave it active."))
    note = fields.String(allow_none=True, **about("Why training did not activate it."))
    method = fields.String(required=True)
    params = fields.Dict()
    seed = fields.Integer()
    created_at = Timestamp()
    size = fields.Integer(**about("Bytes in the artifact."))
    checksum = fields.String()
    data = fields.Dict(**about("How many ratings, users and items it was trained on."))
    report = fields.Dict()


class Activation(Version):
    job_id = fields.Integer(**about("With status 202: the job that trains this version again."))
    ended_test = fields.Integer(allow_none=True, **about("The A/B test that this has ended."))


class Release(ma.Schema):
    released = fields.Boolean(required=True, **about("False if the active version was not held."))


class Parameter(ma.Schema):
    name = fields.String(required=True)
    type = fields.String(required=True)
    default = fields.Raw(required=True, allow_none=True, **about("Null where training chooses the value."))
    low = fields.Float()
    high = fields.Float()
    choices = fields.List(fields.String())
    allowed = fields.String(**about("The range or the choices, in words."))
    help = fields.String()


class Method(ma.Schema):
    name = fields.String(required=True)
    summary = fields.String(required=True)
    params = fields.List(fields.Nested(Parameter), required=True)


class Scale(ma.Schema):
    low = fields.Float()
    high = fields.Float()
    like = fields.Float(**about("The lowest rating that is a like."))
    events = fields.Dict(fields.String(), fields.Float(), **about("Each event's strength, where a like is 1."))


@blueprint.call("GET", "/methods", "admin")
@blueprint.response(200, page_of(Method))
def list_methods() -> Any:
    """The methods, with their parameters"""
    listed = methods.methods()
    return {"items": listed, "total": len(listed)}


@blueprint.call("POST", "/retrain", "admin")
@blueprint.arguments(Retrain, required=False, example={"seed": 0})
@blueprint.response(202, Queued)
def retrain(body: dict[str, Any]) -> Any:
    """Queue a training job

    If an identical one is waiting, this returns it.
    """
    return {"job_id": job_requests.retrain(store(), **body)}


@blueprint.call("GET", "/jobs", "admin")
@blueprint.arguments(Paging, location="query")
@blueprint.response(200, page_of(Job))
def list_jobs(paging: dict[str, int]) -> Any:
    """Jobs, newest first"""
    return job_requests.page(store(), **paging)


@blueprint.call("GET", "/jobs/<number:job_id>", "admin")
@blueprint.response(200, Job)
def get_job(job_id: int) -> Any:
    """A job's status and progress"""
    return job_requests.get(store(), job_id)


@blueprint.call("POST", "/jobs/<number:job_id>/cancel", "admin")
@blueprint.response(200, Job)
def cancel_job(job_id: int) -> Any:
    """Cancel a job that has not finished"""
    return job_requests.cancel(store(), job_id)


@blueprint.call("GET", "/models", "admin")
@blueprint.response(200, page_of(Version))
def list_versions() -> Any:
    """Kept model versions with their reports, newest first"""
    kept = versions.listed(store())
    return {"items": kept, "total": len(kept)}


@blueprint.call("POST", "/models/<number:version>/activate", "admin", "activate_version")
@blueprint.response(200, Activation)
@blueprint.alt_response(202, schema=Activation, success=True)
def activate(version: int) -> Any:
    """Roll back or forward

    A rollback holds against automatic retrains until someone trains, or activates the newest version.
    A version from a release with another artifact format is trained again, and the result becomes active.
    """
    described = job_requests.activate(store(), version)
    status = 202 if "job_id" in described else 200
    return described, status


@blueprint.call("POST", "/models/release", "admin")
@blueprint.response(200, Release)
def release_hold() -> Any:
    """End a rollback's hold, so that automatic retrains go on with the active version's method"""
    return versions.release(store())


@blueprint.call("GET", "/scale", "admin")
@blueprint.response(200, Scale)
def get_scale() -> Any:
    """The scale, the like threshold and the strengths of events"""
    return scale.get(store())


@blueprint.call("PATCH", "/scale", "admin")
@blueprint.arguments(Scale, example={"events": {"share": 0.8}})
@blueprint.response(200, Scale)
def change_scale(body: dict[str, Any]) -> Any:
    """Change any of them

    Stored ratings must fit the new scale. Lists follow from the next training on, which the worker starts by itself.
    """
    old = scale.get(store())
    ends = body.get("low", old.low), body.get("high", old.high)
    return scale.change(store(), ends, body.get("like"), body.get("events"))
