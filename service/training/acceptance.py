"""Decide whether the result of an automatic retrain may take over from the active version."""

import math
from collections.abc import Mapping
from typing import Any

from service.settings import Settings
from service.training import versions
from service.training.snapshot import Snapshot
from storage.operations import state
from storage.versions import model_versions

_FAR_BELOW = 0.7  # of the active version's nDCG


def objection(
    connection: Any, settings: Settings, replaces: int | None, report: Mapping[str, Any], source: Snapshot
) -> str | None:
    """Return the reason why the new version must stay inactive, or None if there is none."""
    if report.get("diverged"):
        return "the fit diverged: the model holds values that are not finite"
    active = state.read(connection).active_version
    if active != replaces:
        return f"version {active} was activated while this one trained"
    if active is None:
        return None
    row = model_versions.get(connection, active)
    if versions.is_old(row, settings) or versions.has_old_format(row):
        return None
    old = row.report.get("validation")
    new = report.get("validation")
    growth = source.data.n_items / max(row.snapshot["items"], 1)
    if old and new and _far_below(new, old, growth):
        return f"it validates far below version {active}: nDCG {new['ndcg']:.3f} against {old['ndcg']:.3f}"
    return None


def _far_below(new: Mapping[str, float], old: Mapping[str, float], growth: float) -> bool:
    noise = 2 * math.hypot(new["ndcg_error"], old["ndcg_error"])
    # A growing catalogue lowers every method's nDCG, and that is no fault while the lead over `popular` holds.
    excused = growth >= 1.5 and new["ndcg"] * old["popular_ndcg"] > old["ndcg"] * new["popular_ndcg"]
    return new["ndcg"] < min(_FAR_BELOW * old["ndcg"], old["ndcg"] - noise) and not excused
