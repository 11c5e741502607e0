"""The command that prints or exports recommendations."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from cascade import console, stores
from cascade.options import NUMBER, Finite, Id, json_option, pairs
from service.placements.names import check_name
from service.serving.options import MAX_BOOST, MAX_DEPTH, MAX_MEMBERS, STRATEGIES, JoinedIds, Pin

if TYPE_CHECKING:
    from service.placements.resolver import Resolver
    from service.serving.recommender import Recommender

_SHARE = Finite(0, 1)


def _names(ctx: click.Context, param: click.Parameter, given: str | None) -> tuple[str, ...] | None:
    return None if given is None else tuple(filter(None, given.split(",")))


def _pins(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> tuple[Pin, ...]:
    position = click.IntRange(1, MAX_DEPTH)
    by_position = {position(text, param, ctx): item_id for text, item_id in pairs(ctx, param, given).items()}
    return tuple(Pin(*pin) for pin in by_position.items())


def _limits(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> tuple[tuple[str, int], ...]:
    parts = [entry.rpartition(":") for entry in given]
    if not all(name for name, _, _ in parts):
        raise click.BadParameter("must be an attribute and a number, as in brand:2")
    return tuple((name, NUMBER(most, param, ctx)) for name, _, most in parts)


@click.command()
@click.argument("users", nargs=-1, type=Id(), metavar="[USER]...")
@click.option("--placement", help="Take the defaults from its stored options. With --all, each list gets a list_id.")
@click.option("-n", type=click.IntRange(1), default=10, help="How many items.")
@click.option("--offset", type=click.IntRange(0), default=0, help="How many to skip.")
@click.option("--filter", help="A condition on attributes, such as \"genres = 'jazz' AND year >= 1990\".")
@click.option("--exclude", multiple=True, type=JoinedIds, metavar="ITEM,...", help="Leave these items out.")
@click.option("--include-seen", is_flag=True, help="Also offer what the user has rated.")
@click.option(
    "--hide-after",
    metavar="KIND,...",
    callback=_names,
    help="Only these kinds of row make an item seen: types of event, like, rating.",
)
@click.option("--only-seen", is_flag=True, help="Offer only the user's own items, the most likely next first.")
@click.option("--boost", help="A condition like --filter. The items that match have their scores multiplied.")
@click.option("--boost-factor", type=Finite(0, MAX_BOOST), default=2.0, help="What --boost multiplies by.")
@click.option("--pin", "pins", multiple=True, callback=_pins, metavar="POSITION=ITEM", help="Give an item a place.")
@click.option(
    "--limit-per", multiple=True, callback=_limits, metavar="ATTRIBUTE:N", help="At most N items with one value."
)
@click.option("--query", help="Only the items that match these words.")
@click.option("--attributes", default="", callback=_names, metavar="NAME,...", help="Each item carries these.")
@click.option("--diversity", type=_SHARE, default=0.0, help="Trade relevance for variety.")
@click.option("--explore", type=_SHARE, default=0.0, help="The share of places for long-tail and new items.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed explores other items.")
@click.option("--explain", is_flag=True, help="Say why.")
@click.option("--model", type=NUMBER, help="A kept version to use in place of the active one.")
@click.option("--strategy", type=click.Choice(STRATEGIES), default="average", help="For a group.")
@click.option("--all", "everyone", is_flag=True, help="Every user's list, as CSV or to --output.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="A .csv, .jsonl or .parquet file."
)
@json_option
def recommend(
    users: tuple[str, ...], strategy: str, everyone: bool, output: Path | None, as_json: bool, **given: Any
) -> None:
    """Print a user's list, or one list for a group of users, or write every user's."""
    if everyone == bool(users) or len(users) > MAX_MEMBERS:
        raise click.UsageError(f"give 1 to {MAX_MEMBERS} users, or --all")
    if (everyone and as_json) or (users and output):
        raise click.UsageError("--output is for --all, and --json is for users")
    recommender = _load_recommender()
    resolver = _resolver(recommender)
    given = _typed_options(given)
    if everyone:
        _write_all(recommender, resolver, given, output)
        return
    revisions = recommender.revisions(users[0])
    options = resolver.place(given, users[0] if len(users) == 1 else None, revisions).options
    if len(users) == 1:
        answer = recommender.for_user(users[0], options, revisions)
    else:
        answer = recommender.for_group(users, strategy, options, revisions)
    if as_json:
        click.echo(answer.json)
        return
    from cascade.list_table import print_list  # slow to import

    print_list(recommender.store, json.loads(answer.json)["items"], options)


def _typed_options(given: dict[str, Any]) -> dict[str, Any]:
    """Return the options that stand on the command line. The defaults of the others would override a placement's."""
    source_of = click.get_current_context().get_parameter_source
    typed = {name: value for name, value in given.items() if source_of(name) != ParameterSource.DEFAULT}
    if "placement" in typed:
        check_name(typed["placement"])
    return typed


def _resolver(recommender: "Recommender") -> "Resolver":
    from service.placements.counter import ListCounter
    from service.placements.resolver import Resolver

    def load(stored: Mapping[str, Any]) -> dict[str, Any]:
        from api.resources import placement_options  # slow to import

        return placement_options.load(stored)

    return Resolver(recommender.store, load, ListCounter(recommender.store))


def _load_recommender() -> "Recommender":
    from service.serving.recommender import Recommender
    from service.training import format_upgrade

    store = stores.open_store()
    if store.is_postgres and format_upgrade.is_due(store):
        raise click.ClickException("an earlier release trained the active version; run `cascade migrate`")
    recommender = Recommender(store, warm=False)
    recommender.model_cache.sync()
    if not recommender.model_cache.has_model:
        console.note("There is no model yet, so these are the most liked items. Run `cascade train`.")
    return recommender


def _write_all(recommender: "Recommender", resolver: "Resolver", given: dict[str, Any], output: Path | None) -> None:
    from service.serving import batch

    with console.progress() as progress:
        rows = batch.write_all(recommender, resolver, given, output or sys.stdout.buffer, progress)
    console.note(f"Wrote {rows:,} rows.")
