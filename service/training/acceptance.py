"""Decide whether the result of an automatic retrain is so much worse than the active version that it is refused.

Each version is validated on held-out rows of its own data. Some test sets are far harder than others, so the two
scores are never compared. A version's lead, its nDCG divided by popularity's on the same rows, raises the doubt, and
a test of both versions on the same cases settles it.
"""

import math
from collections.abc import Mapping
from typing import Any

from cascade_errors import MethodError
from models.core.data import Floats
from models.core.method import Run
from models.validation.metrics import standard_error
from service.store import Store
from service.training import artifact, cluster, head_to_head, versions
from service.training.snapshot import Snapshot
from storage.values import timestamps
from storage.versions.artifact_format import ArtifactError

_FAR_BELOW = 0.7  # of the figure that it is compared with
_NOISE = 2  # standard errors
_MAX_AGE = 30 * timestamps.DAY  # an older version makes way for any retrain, however long versions are kept


def objection(
    store: Store, request: Mapping[str, Any], report: Mapping[str, Any], source: Snapshot, run: Run
) -> str | None:
    """Return the reason why the retrain with this report must stay inactive, or None if there is none."""
    if report.get("diverged"):
        return "the fit diverged: the model holds values that are not finite"
    active = versions.active_row(store)
    if active is None or not _is_worth_keeping(store, active, source):
        return None
    old = active.report.get("validation")
    new = report.get("validation")
    if not (old and new and _lead_fell_far(old, new)):
        return None

    try:
        served = artifact.load(store, active)
    except ArtifactError:
        return None  # any model is better than one that cannot be served
    try:
        with cluster.on_cluster(store.settings):
            gains = head_to_head.score(served, active.snapshot.get("newest_time"), request, source, run)
    except MethodError:  # the rows that are left lack something that the whole data has
        gains = None

    refusal = f"it validates far below version {active.version}"
    if gains:
        old_gains, new_gains = gains
        if _is_clearly_higher(new_gains, old_gains):
            return None
        if _is_clearly_higher(old_gains, new_gains) and new_gains.mean() < _FAR_BELOW * old_gains.mean():
            return f"{refusal}: nDCG {new_gains.mean():.3f} against {old_gains.mean():.3f} on the same new rows"
    # The new rows do not tell the two apart. That is so when they are few, and also when they are noise.
    is_near_popularity = new["popular_ndcg"] > _FAR_BELOW * new["ndcg"]
    if _beats_popularity(old) and is_near_popularity:
        return f"{refusal}: it lost its lead over popularity, at nDCG {new['ndcg']:.3f} to {new['popular_ndcg']:.3f}"
    return None


def _is_worth_keeping(store: Store, active: Any, source: Snapshot) -> bool:
    """Whether the active version may stay in place of a retrain: it is recent, and was trained for today's scale."""
    age = timestamps.now() - active.snapshot["taken_at"]
    if age > _MAX_AGE or versions.is_old(active, store.settings):
        return False
    return bool(active.snapshot["scale"] == source.summary["scale"])


def _lead_fell_far(old: Mapping[str, float], new: Mapping[str, float]) -> bool:
    """Whether the new lead is far below the old one, by more than noise.

    Both leads are multiplied by both of popularity's scores, as either of those may be 0.
    """
    old_lead = old["ndcg"] * new["popular_ndcg"]
    new_lead = new["ndcg"] * old["popular_ndcg"]
    old_error = old["ndcg_error"] * new["popular_ndcg"]
    new_error = new["ndcg_error"] * old["popular_ndcg"]
    noise = _NOISE * math.hypot(old_error, new_error)
    return new_lead < min(_FAR_BELOW * old_lead, old_lead - noise)


def _beats_popularity(validation: Mapping[str, float]) -> bool:
    return validation["ndcg"] - _NOISE * validation["ndcg_error"] > validation["popular_ndcg"]


def _is_clearly_higher(gains: Floats, others: Floats) -> bool:
    differences = gains - others
    return bool(differences.mean() > _NOISE * standard_error(differences))
