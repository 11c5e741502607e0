"""Two ready-made experiments."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evaluation.generators import drift
from models import registry
from models.core.data import Dataset

_NU = [round(0.05 + 0.1 * step, 2) for step in range(10)]
_STEP = {"step": drift.STEP_SECONDS}


class Study(NamedTuple):
    summary: str
    request: dict[str, Any]  # for `design.plan`
    generate: Callable[[int], Dataset] | None = None  # from a seed; without it, the study is of the stored ratings


STUDIES = {
    "cascade": Study(
        "Sweeps level 1's nu on your ratings, and counts the users for whom each cascade is best.",
        {
            "methods": [
                {"method": "cascade-pearson", "params": {"nu": _NU}},
                *({"method": f"cascade-{name}"} for name in ("vector", "personality", "content")),
                {"method": "pearson"},
                {"method": registry.DEFAULT},
            ],
            "split": "holdout",
            "metric": "user_mae",
            "max_users": 1000,
        },
    ),
    "drift": Study(
        "Follows xStreams, CFStream and the default method through a change of taste, on generated ratings.",
        {
            "methods": [
                {
                    "method": "xstreams",
                    "params": {"window": [2, 4, 8], "weight": [1, 0.66, 0.33], "neighbours": 7, **_STEP},
                },
                {"method": "cfstream", "params": {"window": [2, 4, 8], "neighbours": 7, **_STEP}},
                {"method": registry.DEFAULT},
            ],
            "split": "prequential",
            "folds": drift.STEPS,
            "metric": "rmse",
        },
        lambda seed: drift.generate(seed=seed),
    ),
}
