"""The command that runs an experiment and prints its results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from cascade import console, stores
from cascade.commands.training import outcome
from cascade.options import json_option, pairs

_SHOWN = ("ndcg", "precision", "recall", "coverage", "rmse", "mae")


@click.command()
@click.option("--method", "methods", multiple=True, metavar="NAME", help="Default: cascade, ease, item-knn, popular.")
@click.option(
    "--param",
    "params",
    multiple=True,
    metavar="[METHOD.]KEY=VALUE[,VALUE]...",
    callback=pairs,
    help="Set a parameter of every method that has it, or of one. Several values make a grid.",
)
@click.option(
    "--split",
    metavar="KIND",
    help="holdout, kfold, leave-one-out, last, time, prequential, next-item, next-basket, session or newcomers.",
)
@click.option("--folds", type=int, metavar="K", help="How many folds or time steps.")
@click.option("--test-share", type=float, help="The share of ratings, sessions or users to hold out. Default: 0.2.")
@click.option("--repeats", is_flag=True, help="Offer users their own items again, and count a repeat as a hit.")
@click.option("--metric", help="The metric that picks the winner. Default: ndcg.")
@click.option("-k", type=int, help="The length of the lists. Default: 10.")
@click.option("--max-users", type=int, help="Score a sample of at most this many users. Default: 5000.")
@click.option("--seed", type=int, help="The same data and seed give the same results.")
@click.option("--study", metavar="NAME", help="Start from a ready-made experiment: cascade or drift.")
@click.option("--name", help="What the dashboard calls it.")
@click.option(
    "--export", "folder", type=click.Path(file_okay=False, path_type=Path), help="Write its rows here, as CSV."
)
@click.option("--activate", is_flag=True, help="Then train the winner on all the data, and activate it.")
@json_option
def evaluate(
    methods: Sequence[str], params: dict[str, str], folder: Path | None, activate: bool, as_json: bool, **options: Any
) -> None:
    """Compare methods on held-out ratings."""
    from api.resources.experiment_schemas import Experiment
    from evaluation.experiments.design import from_text
    from service.experiments import foreground, reports, requests
    from service.training import trainer

    planned = requests.plan(methods=from_text(methods, params), **options)
    store = stores.open_store()
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    with console.progress() as progress:
        experiment = foreground.run(store, planned, progress)
    if experiment["status"] != "succeeded":
        raise click.ClickException(experiment["error"] or f"the experiment was {experiment['status']}")
    if as_json:
        console.print_json(Experiment().dump(experiment))
    else:
        _print(experiment)
    for result in experiment["results"]:
        if result["error"]:
            console.note(f"{result['label']} failed: {result['error']}")
    if folder:
        for table in reports.TABLES:
            reports.export(store, experiment["experiment_id"], table, folder / f"{table}.csv")
        if not reports.has_all_rows(experiment):
            console.note("The files lack the rows of some batches. To keep them, raise CASCADE_KEEP_RESULT_ROWS.")
    if activate:
        with console.progress() as progress:
            version = trainer.train(store, requests.training_plan(experiment), progress)
        console.note(outcome(version))


def _print(experiment: Mapping[str, Any]) -> None:
    from evaluation.metrics.glossary import METRICS

    results = experiment["results"]
    goal = experiment["metric"]
    names = [name for name in dict.fromkeys((goal, *_SHOWN)) if _was_measured(results, name)]
    headings = ["Method", *(METRICS[name].label for name in names)]
    rows = [[result["label"], *(_cell(result, name, name == goal) for name in names)] for result in results]
    title = "Experiment {experiment_id}: {split} × {folds}, lists of {k}".format(**experiment)
    if experiment["repeats"]:
        title += ", with repeats"
    console.print_table(headings, rows, title)
    if not experiment["winner"]:
        return
    winner = results[experiment["winner"] - 1]
    click.echo(f"Best by {METRICS[goal].label}: {winner['label']}. ± is 95% confidence.")
    close = [result["label"] for result in results if _is_within_noise(result, goal)]
    if close:
        click.echo(f"Within noise of it: {'; '.join(close)}.")


def _was_measured(results: Sequence[Mapping[str, Any]], metric: str) -> bool:
    return any(result["metrics"].get(metric) is not None for result in results)


def _is_within_noise(result: Mapping[str, Any], metric: str) -> bool:
    """Whether the interval of the result's difference from the winner holds zero."""
    difference = result.get("versus_best", {}).get(metric, {})
    interval = difference.get("interval")
    return bool(interval and interval[0] <= 0 <= interval[1])


def _cell(result: Mapping[str, Any], metric: str, with_interval: bool) -> str | None:
    value = result["metrics"].get(metric)
    interval = result["intervals"].get(metric)
    if value is None:
        return None
    if not (interval and with_interval):
        return f"{value:.4f}"
    low, high = interval
    return f"{value:.4f} ± {max(high - value, value - low):.4f}"
