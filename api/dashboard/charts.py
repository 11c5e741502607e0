"""The data of each chart, as JSON values. static/charts.js draws them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from api.dashboard.formats import link
from evaluation.experiments import design
from evaluation.generators import drift
from evaluation.metrics.glossary import METRICS

Chart = dict[str, Any]
Report = Mapping[str, Any]

LIVE = {
    "hit_rate": "Hit rate",
    "mae": "MAE of predicted ratings",
    "coverage": "Coverage",
    "fallback_share": "Fallbacks",
}
MOST_PER_USER = 60  # points in the scatter


def _point(x: Any, report: Report, metric: str, **more: Any) -> dict[str, Any]:
    return {"x": x, "y": report["metrics"].get(metric), "interval": report["intervals"].get(metric), **more}


def _having(metric: str, reports: Sequence[Report]) -> list[Report]:
    return [report for report in reports if report["metrics"].get(metric) is not None]


def _variant_page(experiment: Report, result: Report, metric: str) -> str:
    return link(
        "experiments.show_variant", experiment_id=experiment["experiment_id"], variant=result["variant"], metric=metric
    )


def by_method(experiment: Report, metric: str) -> Chart:
    """Best first."""
    results = _having(metric, experiment["results"])
    results.sort(key=lambda result: result["metrics"][metric], reverse=not METRICS[metric].lower_is_better)
    points = [_point(one["label"], one, metric, link=_variant_page(experiment, one, metric)) for one in results]
    return {"kind": "ranking", "points": points, "y": METRICS[metric].label}


def wins(experiment: Report, metric: str) -> Chart | None:
    results = [result for result in experiment["results"] if metric in result.get("wins", {})]
    results.sort(key=lambda result: -result["wins"][metric])
    points = [
        {"x": one["label"], "y": one["wins"][metric], "link": _variant_page(experiment, one, metric)} for one in results
    ]
    return {"kind": "ranking", "points": points, "y": "Users", "whole": True} if len(points) > 1 else None


def batch_noun(experiment: Report) -> str:
    return "Step" if experiment["split"] == "prequential" else "Fold"


def by_batch(experiment: Report, result: Report, metric: str) -> Chart:
    place = {"experiment_id": experiment["experiment_id"], "variant": result["variant"]}
    points = [
        _point(str(one["batch"]), one, metric, link=link("experiments.show_batch", batch=one["batch"], **place))
        for one in _having(metric, result["batches"])
    ]
    return {"kind": "columns", "points": points, "x": batch_noun(experiment), "y": METRICS[metric].label}


def over_time(experiment: Report, metric: str) -> Chart | None:
    """Variants that differ only in their window share a colour."""
    if experiment["split"] != "prequential":
        return None
    series = [
        {
            "name": result["label"],
            "family": design.label({**result, "params": {**result["params"], "window": None}}),
            "points": [{"x": one["batch"], "y": one["metrics"].get(metric)} for one in result["batches"]],
        }
        for result in _having(metric, experiment["results"])
    ]
    drifts = experiment["study"] == "drift" and experiment["folds"] == drift.STEPS
    marks = [{"x": step - 0.5, "text": "tastes change"} for step in drift.CHANGES if drifts]
    return {"kind": "curves", "series": series, "marks": marks, "x": "Time step", "y": METRICS[metric].label}


def sweeps(experiment: Report) -> list[dict[str, Any]]:
    """For each method whose variants differ only in `nu`: level 1's verdicts, and the MAE between its bounds."""
    groups = defaultdict(list)
    for result in _having("level1_recall", experiment["results"]):
        if "nu" in result["params"]:
            others = {name: value for name, value in result["params"].items() if name != "nu"}
            groups[design.label({**result, "params": others})].append(result)
    return [
        {
            "name": name,
            "verdicts": _along_nu(results, "", "level1_precision", "level1_recall", "level1_f1"),
            "errors": _along_nu(results, "MAE", "mae_upper", "user_mae", "mae_lower"),
        }
        for name, results in groups.items()
        if len(results) > 1
    ]


def _along_nu(results: Sequence[Report], axis: str, *metrics: str) -> Chart:
    results = sorted(results, key=lambda result: result["params"]["nu"])
    series = [
        {"name": METRICS[name].label, "points": [_point(one["params"]["nu"], one, name) for one in found]}
        for name in metrics
        if (found := _having(name, results))
    ]
    return {"kind": "curves", "series": series, "x": "nu: the share of likes that level 1 may reject", "y": axis}


def scatter(users: Sequence[Report]) -> Chart:
    """A point for each test rating: user, item, rating, prediction, and place in the user's list."""
    points = []
    for user in users:
        places = {item_id: place for place, item_id in enumerate(user["recommended"], 1)}
        for row in user["ratings"][:: -(-len(user["ratings"]) // MOST_PER_USER)]:
            item_id = row["item_id"]
            points.append((user["user_id"], item_id, row["rating"], row["predicted_rating"], places.get(item_id)))
    return {"kind": "scatter", "points": points}


def live(days: Sequence[Report]) -> dict[str, Chart]:
    """By title. A version has the same place, and so the same colour, in each."""
    by_version = defaultdict(list)
    for day in days:
        by_version[f"Version {day['model_version']}" if day["model_version"] else "No model"].append(day)
    return {
        title: {
            "kind": "days",
            "percent": metric != "mae",
            "series": [
                {"name": name, "points": [_point(day["day"], day, metric) for day in _having(metric, theirs)]}
                for name, theirs in by_version.items()
            ],
        }
        for metric, title in LIVE.items()
    }
