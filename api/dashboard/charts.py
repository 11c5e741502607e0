"""The data of each chart, as JSON values. static/charts.js draws them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from api.dashboard.formats import day, link
from evaluation.experiments import design
from evaluation.generators import drift
from evaluation.metrics.glossary import METRICS
from models import registry

Chart = dict[str, Any]
Report = Mapping[str, Any]

_LIVE_TITLES = {
    "hit_rate": "Hit rate",
    "mae": "MAE of predicted ratings",
    "coverage": "Coverage",
    "fallback_share": "Fallbacks",
}
MOST_PER_USER = 60  # points in the scatter plot


def _point(x: Any, report: Report, metric: str, **more: Any) -> dict[str, Any]:
    """Return a point at `x`, with the report's value of the metric and its confidence interval."""
    return {"x": x, "y": report["metrics"].get(metric), "interval": report["intervals"].get(metric), **more}


def having(metric: str, reports: Sequence[Report]) -> list[Report]:
    """Return the reports that have a value for the metric."""
    return [report for report in reports if report["metrics"].get(metric) is not None]


def _variant_page(experiment: Report, result: Report, metric: str) -> str:
    experiment_id = experiment["experiment_id"]
    return link("results.show_variant", experiment_id=experiment_id, variant=result["variant"], metric=metric)


def _label_without(param: str, result: Report) -> str:
    """Return a variant's label, with one of its parameters left out."""
    others = {name: value for name, value in result["params"].items() if name != param}
    return design.label({**result, "params": others})


def by_method(experiment: Report, metric: str) -> Chart:
    """Return a bar for each variant's value of the metric, best first."""
    results = having(metric, experiment["results"])
    results.sort(key=lambda result: result["metrics"][metric], reverse=not METRICS[metric].lower_is_better)
    points = []
    for result in results:
        page = _variant_page(experiment, result, metric)
        points.append(_point(result["label"], result, metric, link=page))
    return {"kind": "ranking", "points": points, "y": METRICS[metric].label}


def wins(experiment: Report, metric: str) -> Chart | None:
    """Return a bar for the number of users that each variant is best for, or None with under two variants."""
    results = [result for result in experiment["results"] if metric in result.get("wins", {})]
    if len(results) < 2:
        return None
    results.sort(key=lambda result: result["wins"][metric], reverse=True)
    points = []
    for result in results:
        page = _variant_page(experiment, result, metric)
        points.append({"x": result["label"], "y": result["wins"][metric], "link": page})
    return {"kind": "ranking", "points": points, "y": "Users", "whole": True}


def batch_noun(experiment: Report) -> str:
    """Return what the pages call one batch of this experiment."""
    return "Step" if experiment["split"] == "prequential" else "Fold"


def _dates(experiment: Report) -> dict[int, str]:
    """Return the last day that each batch is tested on, if the batches follow each other in time."""
    if experiment["split"] not in ("time", "prequential"):
        return {}
    return {batch["batch"]: day(batch["until"]) for batch in experiment["batches"] if batch["until"] is not None}


def by_batch(experiment: Report, result: Report, metric: str) -> Chart:
    """Return a column for one variant's value of the metric in each batch."""
    experiment_id = experiment["experiment_id"]
    points = []
    for report in having(metric, result["batches"]):
        batch = report["batch"]
        page = link("results.show_batch", experiment_id=experiment_id, variant=result["variant"], batch=batch)
        points.append(_point(batch, report, metric, link=page))
    titles = {"x": batch_noun(experiment), "y": METRICS[metric].label}
    return {"kind": "columns", "points": points, "dates": _dates(experiment), **titles}


def over_time(experiment: Report, metric: str) -> Chart | None:
    """Return a curve over the time steps for each variant, or None unless the split is prequential.

    Variants that differ only in their window are one family, and share a colour.
    """
    if experiment["split"] != "prequential":
        return None
    series = []
    for result in having(metric, experiment["results"]):
        points = [{"x": report["batch"], "y": report["metrics"].get(metric)} for report in result["batches"]]
        series.append({"name": result["label"], "family": _label_without("window", result), "points": points})
    marks = []
    if experiment["study"] == "drift" and experiment["folds"] == drift.STEPS:
        marks = [{"x": step - 0.5, "text": "tastes change"} for step in drift.CHANGES]
    titles = {"x": "Time step, and its last day", "y": METRICS[metric].label}
    return {"kind": "curves", "series": series, "marks": marks, "dates": _dates(experiment), **titles}


def sweeps(experiment: Report) -> list[dict[str, Any]]:
    """Return two charts for each set of variants that differ only in `nu`.

    One shows how right level 1's verdicts are. The other shows the MAE between its bounds.
    """
    results_by_label = defaultdict(list)
    for result in having("level1_recall", experiment["results"]):
        if "nu" in result["params"]:
            results_by_label[_label_without("nu", result)].append(result)
    return [
        {
            "name": label,
            "is_default": results[0]["method"] == registry.DEFAULT,
            "nu": _meaning_of_nu(results[0]["method"]),
            "verdicts": _along_nu(results, "", ["level1_precision", "level1_recall", "level1_f1"]),
            "errors": _along_nu(results, "MAE", ["mae_upper", "user_mae", "mae_lower"]),
        }
        for label, results in results_by_label.items()
        if len(results) > 1
    ]


def _meaning_of_nu(method: str) -> str:
    return next(param.help for param in registry.find(method).params if param.name == "nu")


def _along_nu(results: Sequence[Report], y_title: str, metrics: Sequence[str]) -> Chart:
    """Return a curve over `nu` for each of the metrics that the results have."""
    results = sorted(results, key=lambda result: result["params"]["nu"])
    series = []
    for metric in metrics:
        points = [_point(result["params"]["nu"], result, metric) for result in having(metric, results)]
        if points:
            series.append({"name": METRICS[metric].label, "points": points})
    return {"kind": "curves", "series": series, "x": "nu", "y": y_title}


def scatter(users: Sequence[Report], titles: Mapping[str, str]) -> Chart:
    """Return a point for each test rating: its user, item, rating, prediction and place in the user's list.

    A user with many ratings is thinned out evenly.
    """
    points = []
    for user in users:
        places = {item_id: place for place, item_id in enumerate(user["recommended"], 1)}
        stride = math.ceil(len(user["ratings"]) / MOST_PER_USER)
        for row in user["ratings"][::stride]:
            item_id = row["item_id"]
            points.append((user["user_id"], item_id, row["rating"], row["predicted_rating"], places.get(item_id)))
    named = {item_id: titles[item_id] for _, item_id, *_ in points if item_id in titles}
    return {"kind": "scatter", "points": points, "titles": list(named.items())}


def live(days: Sequence[Report]) -> dict[str, Chart]:
    """Return the charts of live quality by their titles, each with a daily curve for every model version.

    A version has the same place in each chart, and so the same colour.
    """
    days_by_version = defaultdict(list)
    for report in days:
        name = f"Version {report['model_version']}" if report["model_version"] else "No model"
        days_by_version[name].append(report)
    charts = {}
    for metric, title in _LIVE_TITLES.items():
        series = []
        for name, version_days in days_by_version.items():
            points = [_point(report["day"], report, metric) for report in having(metric, version_days)]
            series.append({"name": name, "points": points})
        charts[title] = {"kind": "days", "percent": metric != "mae", "series": series}
    return charts


def earnings(days: Sequence[Report]) -> dict[str, Chart]:
    """Return the daily curves of a placement's lists, clicks, purchases and value, by their titles."""
    figures = {
        "Lists": [report["lists"] for report in days],
        "Clicks": [report["events"].get("click", 0) for report in days],
        "Purchases": [report["events"].get("purchase", 0) for report in days],
        "Value": [report["value"] for report in days],
    }
    charts = {}
    for title, values in figures.items():
        points = [{"x": report["day"], "y": value} for report, value in zip(days, values, strict=True)]
        charts[title] = {"kind": "days", "legend": False, "series": [{"name": title, "points": points}]}
    return charts
