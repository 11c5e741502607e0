"""Train a model version, store it, and activate it.

A request names the `method`, its explicit `params` and the `seed`. Three more keys are optional:
- `activations` is how many activations by hand there had been when it was asked for. A later one overrules it.
- `replaces` marks an automatic retrain, and names the version that was active when it was asked for.
- `hold` makes the new version hold against automatic retrains, as a rollback does.
"""

from collections.abc import Mapping
from typing import Any

from cascade_errors import InvalidError
from models import registry, training
from models.core.method import Run
from models.core.params import parse_params
from models.core.parts import to_plain
from service.jobs import claims
from service.jobs.progress import Progress, no_progress
from service.store import Store
from service.training import acceptance, cluster, head_to_head, snapshot, versions
from service.training.artifact import Artifact
from storage.evaluation import ab_tests
from storage.operations import jobs, state
from storage.versions import artifacts, model_versions

# How much of the progress bar is filled when each stage ends.
_READ = 0.15
_FITTED = 0.9
_JUDGED = 0.95


def plan(
    store: Store, method: str | None = None, params: Mapping[str, Any] | None = None, seed: int | None = None
) -> dict[str, Any]:
    """Return a checked request. Without a method it repeats the active version's, with its parameters and seed."""
    params = params or {}
    asked = _asked_now(store)
    active = None if method else versions.active_row(store)
    if active is None:
        return asked | _checked(method or registry.DEFAULT, params, seed or 0)
    return asked | _checked(active.method, {**active.params, **params}, active.seed if seed is None else seed)


def _asked_now(store: Store) -> dict[str, Any]:
    with store.connect() as connection:
        return {"activations": state.read(connection).activations}


def _checked(method: str, params: Mapping[str, Any], seed: int) -> dict[str, Any]:
    declared = registry.find(method).params
    return {"method": method, "params": parse_params(declared, params), "seed": seed}


def train(
    store: Store, request: Mapping[str, Any], progress: Progress = no_progress, claim: jobs.Claim | None = None
) -> dict[str, Any]:
    """Carry out a request, drop the versions that are no longer kept, and describe the new one."""
    version = add_version(store, request, progress, claim)
    described = versions.get(store, version)
    versions.expire(store)
    return described


def add_version(store: Store, request: Mapping[str, Any], progress: Progress, claim: jobs.Claim | None = None) -> int:
    """Fit the method on the stored data, and save the result. Returns the number of the new version.

    A job passes its `claim`. The version is then saved only if the claim still holds, and the job succeeds with it.
    """
    request = {**_asked_now(store), **request}
    source = snapshot.take(store, lambda share: progress(_READ * share, "reading ratings"))
    run = Run(request["seed"], progress)
    fitted, report = _fit(store, request, source, run.between(_READ, _FITTED))
    objection = None
    if "replaces" in request:
        objection = acceptance.objection(store, request, report, source, run.between(_FITTED, _JUDGED))
    progress(_JUDGED, "saving")
    artifact = Artifact.of(fitted, source, run.seed)
    with artifacts.packed(store, to_plain(artifact)) as packed, store.write() as connection:
        current = state.lock(connection)
        if current.generation != source.generation:
            raise InvalidError("the store was restored from a backup during training; train again")
        note = _overruled(request, current) or objection
        version = _save(connection, request, source, report, packed, note)
        if note is None:
            held = current.held if "replaces" in request else request.get("hold", False)
            state.update(connection, active_version=version, held=held)
            ab_tests.end(connection)
        if claim:
            claims.succeed(connection, claim, {"version": version, "active": note is None, "note": note})
    return version


def _fit(
    store: Store, request: Mapping[str, Any], source: snapshot.Snapshot, run: Run
) -> tuple[training.Fitted, dict[str, Any]]:
    method = registry.find(request["method"])
    try:
        with cluster.on_cluster(store.settings):
            return training.train(method, source.data, request["params"], run)
    except training.NotFiniteError as error:
        if "replaces" not in request:
            raise
        return error.fitted, {"diverged": True}  # kept as a version, so that the operator can see what happened


def _overruled(request: Mapping[str, Any], current: Any) -> str | None:
    """Return the note for a result whose activation would undo a choice made since the request, or else None."""
    chosen_by_hand = current.activations != request["activations"]
    already_replaced = "replaces" in request and current.active_version != request["replaces"]
    if chosen_by_hand or already_replaced:
        return f"version {current.active_version} was activated while this one trained"
    return None


def _save(
    connection: Any,
    request: Mapping[str, Any],
    source: snapshot.Snapshot,
    report: dict[str, Any],
    packed: artifacts.Packed,
    note: str | None,
) -> int:
    return model_versions.add(
        connection,
        packed,
        method=request["method"],
        params=request["params"],
        seed=request["seed"],
        report=report,
        snapshot=source.summary | {"newest_time": head_to_head.newest_time(source.data)},
        note=note,
    )
