"""Train a model version, store it, and activate it.

A request names the `method`, its explicit `params` and the `seed`. Two more keys are optional:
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
from service.jobs.progress import Progress, no_progress
from service.store import Store
from service.training import acceptance, cluster, snapshot, versions
from service.training.artifact import Artifact
from storage.evaluation import ab_tests
from storage.operations import state
from storage.versions import artifacts, model_versions

# How much of the progress bar is filled when each stage ends.
_READ = 0.15
_FITTED = 0.95


def plan(
    store: Store, method: str | None = None, params: Mapping[str, Any] | None = None, seed: int | None = None
) -> dict[str, Any]:
    """Return a checked request. Without a method it repeats the active version's, with its parameters and seed."""
    params = params or {}
    active = None if method else versions.active_row(store)
    if active is None:
        return _checked(method or registry.DEFAULT, params, seed or 0)
    return _checked(active.method, {**active.params, **params}, active.seed if seed is None else seed)


def _checked(method: str, params: Mapping[str, Any], seed: int) -> dict[str, Any]:
    declared = registry.find(method).params
    return {"method": method, "params": parse_params(declared, params), "seed": seed}


def train(store: Store, request: Mapping[str, Any], progress: Progress = no_progress) -> dict[str, Any]:
    """Carry out a request, drop the versions that are no longer kept, and describe the new one."""
    version = add_version(store, request, progress)
    versions.expire(store)
    return versions.get(store, version)


def add_version(store: Store, request: Mapping[str, Any], progress: Progress) -> int:
    """Fit the method on the stored data, and save the result. Returns the number of the new version."""
    source = snapshot.take(store, lambda share: progress(_READ * share, "reading ratings"))
    run = Run(request["seed"], progress).between(_READ, _FITTED)
    fitted, report = _fit(store, request, source, run)
    progress(_FITTED, "saving")
    artifact = Artifact.of(fitted, source, run.seed)
    with artifacts.packed(store, to_plain(artifact)) as packed:
        return _save(store, request, source, report, packed)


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


def _save(
    store: Store,
    request: Mapping[str, Any],
    source: snapshot.Snapshot,
    report: dict[str, Any],
    packed: artifacts.Packed,
) -> int:
    """Store the version and, unless there is an objection, activate it in the same transaction."""
    automatic = "replaces" in request
    with store.write() as connection:
        current = state.lock(connection)
        if current.generation != source.generation:
            raise InvalidError("the store was restored from a backup during training; train again")
        objection = None
        if automatic:
            objection = acceptance.objection(connection, store.settings, request["replaces"], report, source)
        version = model_versions.add(
            connection,
            packed,
            method=request["method"],
            params=request["params"],
            seed=request["seed"],
            report=report,
            snapshot=source.summary,
            note=objection,
        )
        if objection is None:
            held = current.held if automatic else request.get("hold", False)
            state.update(connection, active_version=version, held=held)
            ab_tests.end(connection)
    return version
