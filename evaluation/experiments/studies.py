"""Studies: ready-made experiments that a request can start from."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evaluation.generators import drift
from models import registry
from models.core.data import Dataset

_NU_VALUES = [0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95]
_STREAM_PARAMS = {"neighbours": 7, "step": drift.STEP_SECONDS}


class Study(NamedTuple):
    """A ready-made request for an experiment, and perhaps the data to run it on."""

    summary: str
    request: dict[str, Any]  # for `design.plan`
    generate: Callable[[int], Dataset] | None = None  # from a seed; without it, the study is of the stored ratings


STUDIES = {
    "cascade": Study(
        "Sweeps level 1's nu on your ratings, and counts the users for whom each cascade is best.",
        {
            "methods": [
                {"method": "cascade-pearson", "params": {"nu": _NU_VALUES}},
                {"method": "cascade-vector"},
                {"method": "cascade-personality"},
                {"method": "cascade-content"},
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
                    "params": {"window": [2, 4, 8], "weight": [1, 0.66, 0.33], **_STREAM_PARAMS},
                },
                {"method": "cfstream", "params": {"window": [2, 4, 8], **_STREAM_PARAMS}},
                {"method": registry.DEFAULT},
            ],
            "split": "prequential",
            "folds": drift.STEPS,
            "metric": "rmse",
        },
        lambda seed: drift.generate(seed=seed),
    ),
}
