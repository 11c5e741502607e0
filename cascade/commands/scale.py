"""The command that shows and changes the rating scale."""

from dataclasses import asdict
from typing import Any

import click

from cascade import console, stores
from cascade.options import json_option


@click.command()
@click.option("--scale", "ends", type=(float, float), metavar="LO HI", help="The ends of the rating scale.")
@click.option("--like", type=float, help="The lowest rating that is a like.")
@click.option("--event", "events", type=(str, float), multiple=True, metavar="NAME STRENGTH", help="A like is 1.")
@json_option
def scale(ends: tuple[float, float] | None, like: float | None, events: Any, as_json: bool) -> None:
    """Show or change the scale, the like threshold and the strengths of events."""
    from service.data import scale as scales

    store = stores.open_store()
    changing = ends or like is not None or events
    current = scales.change(store, ends, like, dict(events)) if changing else scales.get(store)
    if as_json:
        console.print_json(asdict(current))
    else:
        strengths = ", ".join(f"{event} {strength:g}" for event, strength in current.events.items())
        click.echo(f"Ratings run from {current}; a like is {current.like:g} or more. Events: {strengths}.")
    if changing:
        console.note("Lists follow from the next training on.")
