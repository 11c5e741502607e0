"""The name and meaning of every metric that an experiment or the live monitor reports."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from evaluation.metrics.ratios import Ratios


class Metric(NamedTuple):
    """How a metric is shown and read."""

    label: str
    meaning: str
    lower_is_better: bool = False
    maximum: float = 1  # no metric is below 0


def _error(label: str, meaning: str) -> Metric:
    return Metric(label, meaning, lower_is_better=True, maximum=math.inf)


METRICS = {
    "ndcg": Metric("nDCG", "Liked items in the list, discounted by place, against the best possible list."),
    "precision": Metric("Precision", "The share of the list's places that hold a liked item."),
    "recall": Metric("Recall", "The share of the liked items that are in the list."),
    "map": Metric("MAP", "The mean of the precision at each liked item's place."),
    "mrr": Metric("MRR", "One over the place of the first liked item."),
    "hit_rate": Metric("Hit rate", "The share of lists that hold a liked item."),
    "ranked_score": Metric("Ranked score", "Ratings above neutral, halved every four places, out of 100.", maximum=100),
    "coverage": Metric("Coverage", "The share of the catalogue that is in some list."),
    "novelty": Metric("Novelty", "How rarely rated the listed items are, in bits.", maximum=math.inf),
    "diversity": Metric("Diversity", "One less the mean cosine between the listed items' attributes.", maximum=2),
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
    """Return the key of the best value, or None if there is no value. Of equal values, the first wins."""
    measured = {key: value for key, value in values.items() if value is not None}
    choose = min if METRICS[metric].lower_is_better else max
    return choose(measured, key=lambda key: measured[key], default=None)


def summarise(ratios: Ratios, coverage: float | None) -> dict[str, Any]:
    """Return `metrics` and `intervals`, both by name. Each interval is cut to the values that its metric can take.

    Coverage is a count of distinct items, not a ratio of sums, so it has no interval.
    """
    values = {}
    intervals = {}
    for name, ratio in ratios.items():
        values[name] = ratio.value()
        interval = ratio.interval()
        if interval:
            low, high = interval
            intervals[name] = [max(low, 0), min(high, METRICS[name].maximum)]
    values["coverage"] = coverage
    return {"metrics": values, "intervals": intervals}
