"""The commands that train, list and activate model versions."""

from typing import Any

import click

from cascade import console, stores
from cascade.options import NUMBER, json_option, pairs


@click.command()
@click.option("--method", help="Default: the active version's, with its parameters; else cascade.")
@click.option("--param", "params", multiple=True, metavar="KEY=VALUE", callback=pairs, help="Set a parameter.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), help="The same data and seed give the same model.")
@json_option
def train(method: str | None, params: dict[str, str], seed: int | None, as_json: bool) -> None:
    """Fit a model version and activate it."""
    from service.training import trainer

    store = stores.open_store(retrain=False)
    request = trainer.plan(store, method, params, seed)
    with console.progress() as progress:
        version = trainer.train(store, request, progress)
    if as_json:
        console.print_json(_dated(version))
    else:
        _print_report(version)


def outcome(version: dict[str, Any]) -> str:
    """Return a sentence that says whether a version that was just trained is active, and if it is not, why."""
    name = f"Version {version['version']} ({version['method']})"
    if version["active"]:
        return f"{name} is active."
    reason = version["note"] or "another version has been activated since"
    return f"{name} is kept, but is not active: {reason}."


def _print_report(version: dict[str, Any]) -> None:
    data = ", ".join(f"{count:,} {name}" for name, count in version["data"].items())
    click.echo(f"{outcome(version)} It was trained on {data}.")
    validation = version["report"].get("validation")
    if validation:
        scores = f"nDCG@10 {validation['ndcg']:.3f}, popularity's {validation['popular_ndcg']:.3f}"
        if validation["rmse"] is not None:
            scores += f"; RMSE {validation['rmse']:.3f}"
        click.echo(f"On held-out ratings: {scores}.")
    gate = version["report"].get("level1")
    if gate and gate.get("later_likes_kept") is not None:
        rejected = gate["candidates_rejected"]
        kept = gate["later_likes_kept"]
        click.echo(f"Level 1 rejects {rejected:.0%} of candidates and keeps {kept:.0%} of later likes.")


@click.command()
@json_option
def methods(as_json: bool) -> None:
    """List the methods, with their parameters."""
    from service.training import methods as service

    if as_json:
        console.print_json({"items": service.methods()})
        return
    for method in service.methods():
        click.echo(f"{click.style(method['name'], bold=True)}: {method['summary']}")
        for param in method["params"]:
            default = "chosen by training" if param["default"] is None else param["default"]
            click.echo(f"    {param['name']} ({param['allowed']}; default {default}): {param['help']}")


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the kept model versions."""
    from service.training import versions

    kept = [_dated(version) for version in versions.listed(stores.open_store())]
    if as_json:
        console.print_json({"items": kept})
    else:
        console.print_table(("Version", "Method", "Trained (UTC)", "Ratings", "nDCG@10", "State"), map(_cells, kept))


def _cells(version: dict[str, Any]) -> tuple[object, ...]:
    minute = version["created_at"][:16].replace("T", " ")
    validation = version["report"].get("validation") or {}
    state = version["note"]
    if version["active"]:
        state = "active, held" if version["held"] else "active"
    return version["version"], version["method"], minute, version["data"]["ratings"], validation.get("ndcg"), state


@click.command()
@click.argument("version", type=NUMBER)
@json_option
def activate(version: int, as_json: bool) -> None:
    """Roll back or forward to a kept version.

    A version from a release with another format of models is trained again, and the result becomes active.
    """
    from service.training import format_upgrade, trainer, versions

    store = stores.open_store(retrain=False)
    request = format_upgrade.plan_activation(store, version)
    if request is None:
        active = versions.activate(store, version)
    else:
        console.note(f"An earlier release trained version {version}. Training it again for this one.")
        with console.progress() as progress:
            active = trainer.train(store, request, progress)
    if active.get("ended_test"):
        console.note(f"That ended A/B test {active['ended_test']}.")
    if as_json:
        console.print_json(_dated(active))
    elif not active["active"]:
        click.echo(outcome(active))
    elif active["held"]:
        click.echo(f"Version {active['version']} is active. Automatic retrains wait until you train.")
    else:
        click.echo(f"Version {active['version']} is active.")


def _dated(version: dict[str, Any]) -> dict[str, Any]:
    from storage.values.timestamps import to_iso

    return version | {"created_at": to_iso(version["created_at"])}
