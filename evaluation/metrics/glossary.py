"""The name and meaning of every metric that an experiment or the live monitor reports."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from evaluation.metrics.tally import Tally


class Metric(NamedTuple):
    label: str
    meaning: str
    lower_is_better: bool = False
    most: float = 1


def _error(label: str, meaning: str) -> Metric:
    return Metric(label, meaning, lower_is_better=True, most=math.inf)


METRICS = {
    "ndcg": Metric("nDCG", "Liked items in the list, discounted by place, against the best possible list."),
    "precision": Metric("Precision", "The share of the list's places that hold a liked item."),
    "recall": Metric("Recall", "The share of the liked items that are in the list."),
    "map": Metric("MAP", "The mean of the precision at each liked item's place."),
    "mrr": Metric("MRR", "One over the place of the first liked item."),
    "hit_rate": Metric("Hit rate", "The share of lists that hold a liked item."),
    "ranked_score": Metric("Ranked score", "Ratings above neutral, halved every four places, out of 100.", most=100),
    "coverage": Metric("Coverage", "The share of the catalogue that is in some list."),
    "novelty": Metric("Novelty", "How rarely rated the listed items are, in bits.", most=math.inf),
    "diversity": Metric("Diversity", "One less the mean cosine between the listed items' attributes.", most=2),
    "serendipity": Metric("Serendipity", "Precision, counting only items that popularity would not have listed."),
    "rmse": _error("RMSE", "The root of the mean squared error of the predicted ratings."),
    "mae": _error("MAE", "The mean absolute error of the predicted ratings."),
    "user_mae": _error("Per-user MAE", "The mean of each user's MAE, so that all users weigh the same."),
    "like_precision": Metric("Like precision", "The share of predicted likes that are likes."),
    "like_recall": Metric("Like recall", "The share of likes that are predicted as likes."),
    "like_f1": Metric("Like F1", "The harmonic mean of like precision and like recall."),
    "like_accuracy": Metric("Like accuracy", "The share of ratings predicted on the right side of the threshold."),
    "level1_precision": Metric("Level 1 precision", "The share of accepted test items that are liked."),
    "level1_recall": Metric("Level 1 recall", "The share of liked test items that are accepted."),
    "level1_f1": Metric("Level 1 F1", "The harmonic mean of level 1's precision and recall."),
    "mae_lower": _error("MAE, lower bound", "The least per-user MAE that any level 2 can reach after this level 1."),
    "mae_upper": _error("MAE, upper bound", "The most per-user MAE that any level 2 can reach after this level 1."),
}


def best(metric: str, values: Mapping[int, float | None]) -> int | None:
    """The key of the best value; of equal ones, the first."""
    sign = 1 if METRICS[metric].lower_is_better else -1
    measured = {key: sign * value for key, value in values.items() if value is not None}
    return min(measured, key=measured.__getitem__, default=None)


def summarise(tally: Tally, coverage: float | None) -> dict[str, Any]:
    """Values and intervals by name. Coverage is a count of distinct items, not a ratio of sums, and has no interval."""
    values = {name: ratio.value() for name, ratio in tally.items()} | {"coverage": coverage}
    intervals = {
        name: [max(ends[0], 0), min(ends[1], METRICS[name].most)]
        for name, ratio in tally.items()
        if (ends := ratio.interval())
    }
    return {"metrics": values, "intervals": intervals}
