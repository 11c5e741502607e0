"""train, methods, models and activate."""

from typing import Any

import click

from cascade import console


@click.command()
@click.option("--method", help="Default: the active version's, with its parameters; else cascade.")
@click.option("--param", "params", multiple=True, metavar="KEY=VALUE", callback=console.pairs, help="Set a parameter.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="The same data and seed give the same model.")
@console.json_option
def train(method: str | None, params: dict[str, str], seed: int | None, as_json: bool) -> None:
    """Fit a model version and activate it."""
    from service.training import trainer

    store = console.store()
    request = trainer.plan(store, method, params, seed)
    with console.progress() as progress:
        version = trainer.train(store, request, progress)
    if as_json:
        console.print_json(_dated(version))
        return
    data = ", ".join(f"{count:,} {name}" for name, count in version["data"].items())
    click.echo(f"Version {version['version']} ({version['method']}) is active. It was trained on {data}.")
    if checked := version["report"].get("validation"):
        rmse = "" if checked["rmse"] is None else f"; RMSE {checked['rmse']:.3f}"
        click.echo(
            f"On held-out ratings: nDCG@10 {checked['ndcg']:.3f}, popularity's {checked['popular_ndcg']:.3f}{rmse}."
        )
    if (gate := version["report"].get("level1")) and gate.get("later_likes_kept") is not None:
        rejected, kept = gate["candidates_rejected"], gate["later_likes_kept"]
        click.echo(f"Level 1 rejects {rejected:.0%} of candidates and keeps {kept:.0%} of later likes.")


@click.command()
@console.json_option
def methods(as_json: bool) -> None:
    """List the methods, with their parameters."""
    from service.training import trainer

    if as_json:
        console.print_json({"items": trainer.methods()})
        return
    for method in trainer.methods():
        click.echo(f"{click.style(method['name'], bold=True)}: {method['summary']}")
        for param in method["params"]:
            default = "chosen by training" if param["default"] is None else param["default"]
            click.echo(f"    {param['name']} ({param['allowed']}; default {default}): {param['help']}")


@click.command()
@console.json_option
def models(as_json: bool) -> None:
    """List the kept model versions."""
    from service.training import versions

    kept = list(map(_dated, versions.listed(console.store())))
    if as_json:
        console.print_json({"items": kept})
        return
    rows = (
        (
            row["version"],
            row["method"],
            row["created_at"][:16].replace("T", " "),
            row["data"]["ratings"],
            (row["report"].get("validation") or {}).get("ndcg"),
            "active, held" if row["held"] else "active" if row["active"] else row["note"],
        )
        for row in kept
    )
    console.print_table(("Version", "Method", "Trained (UTC)", "Ratings", "nDCG@10", "State"), rows)


@click.command()
@click.argument("version", type=console.NUMBER)
@console.json_option
def activate(version: int, as_json: bool) -> None:
    """Roll back or forward to a kept version."""
    from service.training import versions

    active = versions.activate(console.store(), version)
    if as_json:
        console.print_json(_dated(active))
    else:
        click.echo(f"Version {version} is active." + " Automatic retrains wait until you train." * active["held"])


def _dated(version: dict[str, Any]) -> dict[str, Any]:
    from storage.values.timestamps import to_iso

    return version | {"created_at": to_iso(version["created_at"])}
