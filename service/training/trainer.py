"""Train a model version, and activate it."""

import math
from collections.abc import Mapping
from typing import Any

from cascade_errors import InvalidError
from models import registry, training
from models.core.method import Run
from models.core.params import Param, parse_params
from models.core.parts import to_plain
from service.jobs.progress import Progress
from service.store import Store
from service.training import cluster, snapshot, versions
from service.training.artifact import Artifact
from storage.evaluation import ab_tests
from storage.operations import state
from storage.values import timestamps
from storage.versions import artifacts, model_versions
from storage.versions.artifact_format import FORMAT

_FAR_BELOW = 0.7
_PARAM_FACTS = ("name", "default", "allowed", "choices", "help")


def methods() -> list[dict[str, Any]]:
    """Every method with its parameters, as they are declared."""
    return [
        {
            "name": method.name,
            "summary": method.summary,
            "params": [
                {name: getattr(param, name) for name in _PARAM_FACTS} | _range(param) for param in method.params
            ],
        }
        for method in registry.METHODS.values()
    ]


def _range(param: Param) -> dict[str, Any]:
    bounds = {"low": param.low, "high": param.high}
    return {"type": param.kind.__name__, **{name: bound for name, bound in bounds.items() if math.isfinite(bound)}}


def plan(
    store: Store, method: str | None = None, params: Mapping[str, Any] | None = None, seed: int | None = None
) -> dict[str, Any]:
    """A checked request. Without a method it repeats the active version's, with its explicit parameters."""
    base: dict[str, Any] = {"method": method or registry.DEFAULT, "params": {}, "seed": 0}
    if method is None:
        with store.snapshot() as connection:
            if (active := state.read(connection).active_version) is not None:
                row = model_versions.get(connection, active)
                base = {name: getattr(row, name) for name in base}
    checked = parse_params(registry.find(base["method"]).params, {**base["params"], **(params or {})})
    return {"method": base["method"], "params": checked, "seed": base["seed"] if seed is None else seed}


def train(store: Store, request: Mapping[str, Any], progress: Progress = lambda share, stage: None) -> dict[str, Any]:
    """Carry out a request from `plan`. An automatic one also names, as `replaces`, the version that was active."""
    automatic, objection = "replaces" in request, None
    taken = snapshot.take(store, lambda share: progress(0.15 * share, "reading ratings"))
    run = Run(request["seed"], progress).between(0.15, 0.95)
    try:
        with cluster.spreading(store.settings):
            fitted, report = training.train(registry.find(request["method"]), taken.data, request["params"], run)
    except training.NotFiniteError as error:
        if not automatic:
            raise
        fitted, report, objection = error.fitted, {"diverged": True}, error.message
    progress(0.95, "saving")
    facts = {name: request[name] for name in ("method", "params", "seed")}
    with (
        artifacts.packed(store, to_plain(Artifact.of(fitted, taken, run.seed))) as artifact,
        store.write() as connection,
    ):
        shared = state.lock(connection)
        if shared.generation != taken.generation:
            raise InvalidError("the store was restored from a backup during training; train again")
        if automatic and not objection:
            objection = _objection(
                store, connection, shared.active_version, request["replaces"], report, taken.data.n_items
            )
        version = model_versions.add(
            connection, artifact, report=report, snapshot=taken.summary, note=objection, **facts
        )
        if not objection:
            state.update(connection, active_version=version, held=shared.held and automatic)
            ab_tests.end(connection)
    versions.expire(store)
    return versions.get(store, version)


def _objection(
    store: Store, connection: Any, active: int | None, replaces: int | None, report: Mapping[str, Any], items: int
) -> str | None:
    """Why an automatic retrain must not take over."""
    if active != replaces:
        return f"version {active} was activated while this one trained"
    if active is None:
        return None
    row = model_versions.get(connection, active)
    outdated = (
        timestamps.now() - row.snapshot["taken_at"] > store.settings.keep_days * timestamps.DAY or row.format < FORMAT
    )
    old, new = row.report.get("validation"), report.get("validation")
    if old and new and not outdated and _far_below(new, old, items / max(row.snapshot["items"], 1)):
        return f"it validates far below version {active}: nDCG {new['ndcg']:.3f} against {old['ndcg']:.3f}"
    return None


def _far_below(new: Mapping[str, float], old: Mapping[str, float], growth: float) -> bool:
    noise = 2 * math.hypot(new["ndcg_error"], old["ndcg_error"])
    # A growing catalogue lowers every method's nDCG, and that is no fault while the lead over `popular` holds.
    excused = growth >= 1.5 and new["ndcg"] * old["popular_ndcg"] > old["ndcg"] * new["popular_ndcg"]
    return new["ndcg"] < min(_FAR_BELOW * old["ndcg"], old["ndcg"] - noise) and not excused
