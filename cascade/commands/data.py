"""The commands that import and export data."""

import sys
from pathlib import Path
from typing import Any

import click

from cascade import console, stores
from cascade.commands.audio import import_audio
from cascade.options import Id, json_option, pairs
from cascade_errors import NoRowsError
from storage.files.options import DATE_ORDERS, DECIMALS, TIME_UNITS, ReadOptions

_KINDS = ("ratings", "items", "users")


@click.command("import")
@click.argument("kind", type=click.Choice([*_KINDS, "audio"]))
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--scale", "ends", type=(float, float), metavar="LO HI", help="The ends of the rating scale.")
@click.option("--like", type=float, help="The lowest rating that is a like.")
@click.option("--rejects", type=click.Path(dir_okay=False, path_type=Path), help="Set bad rows aside in this file.")
@click.option("--replace", is_flag=True, help="Let each row replace what is stored, and not only add to it.")
@click.option("--hide-missing", is_flag=True, help="Hide the items that the file does not list.")
@click.option("--allow-shrink", is_flag=True, help="Let --hide-missing hide most of the catalogue.")
@click.option("--allow-empty", is_flag=True, help="Take a file without rows for a sync with no news.")
@click.option("--column", "columns", multiple=True, metavar="FIELD=NAME", callback=pairs, help="Map a column.")
@click.option(
    "--event",
    "events",
    multiple=True,
    metavar="NAME=MEANING",
    callback=pairs,
    help="Read an event as a known type or as like, or add it as a type of this strength.",
)
@click.option("--encoding", help="The text's encoding, if it is not UTF-8 or UTF-16.")
@click.option("--separator", help="The separator, where it is not detected.")
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--quotes/--no-quotes", default=True, help="Whether quotation marks enclose cells, or are plain text.")
@click.option("--sheet", help="The sheet of a workbook.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out.")
@click.option("--type", "types", multiple=True, metavar="COLUMN=TYPE", callback=pairs, help="Type an attribute.")
@click.option("--decimal", type=click.Choice(DECIMALS), help="The decimal mark.")
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read 01/02/2024.")
@click.option("--time-unit", type=click.Choice(TIME_UNITS), help="The unit of numeric timestamps.")
@json_option
def import_(
    kind: Any,
    file: Path,
    ends: tuple[float, float] | None,
    like: float | None,
    rejects: Path | None,
    replace: bool,
    hide_missing: bool,
    allow_shrink: bool,
    allow_empty: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Load ratings, items or users, all or nothing, or make items of audio files.

    FILE is CSV, JSON Lines, JSON, Parquet or xlsx, or - for standard input. For audio it is a folder of WAV, FLAC, OGG
    and MP3 files, and the only option is --json.
    """
    if kind == "audio":
        import_audio(file, as_json)
        return
    if file != Path("-") and file.is_dir():
        raise click.UsageError(f"{file} is a folder; only audio is imported from one")
    if hide_missing and kind != "items":
        raise click.UsageError("--hide-missing is for items")
    if allow_shrink and not hide_missing:
        raise click.UsageError("--allow-shrink is for --hide-missing")
    if (ends or like is not None or reading["events"]) and kind != "ratings":
        raise click.UsageError("--scale, --like and --event are for ratings")
    if rejects and rejects.resolve() == file.resolve():
        raise click.UsageError("--rejects would overwrite the file that is being imported")
    from service.data import entity_imports, rating_imports

    store = stores.open_store()
    options = ReadOptions(**reading)
    source = sys.stdin.buffer if file == Path("-") else file
    try:
        with console.progress() as progress:
            if kind == "ratings":
                summary = rating_imports.import_ratings(store, source, options, progress, rejects, ends, like, replace)
            else:
                summary = entity_imports.import_entities(
                    store, kind, source, options, progress, rejects, hide_missing, allow_shrink, replace
                )
    except NoRowsError:
        if not allow_empty:
            raise
        summary = {"rows": 0, "file": {}}
    for warning in summary["file"].get("warnings", ()):
        console.note(f"Warning: {warning}")
    if as_json:
        console.print_json(summary)
    else:
        _print_summary(kind, summary)


def _print_summary(kind: str, summary: dict[str, Any]) -> None:
    """Print the number of rows, then a line for each thing that was found out about the file, and for each count."""
    facts = summary["file"] | summary
    click.echo(f"Imported {facts['rows']:,} rows of {kind}.")
    for name, value in facts.items():
        if name in ("rows", "file", "warnings") or value in (None, "", [], {}):
            continue
        text = _describe_scale(value) if name == "scale" else _describe(value)
        click.echo(f"  {name.replace('_', ' ')}: {text}")


def _describe_scale(scale: dict[str, Any]) -> str:
    origin = " (the smallest usual one that fits; --scale sets another)" if scale["inferred"] else ""
    return f"{scale['low']:g} to {scale['high']:g}{origin}; a like is {scale['like']:g} or more"


def _describe(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key!r}: {entry}" for key, entry in value.items())
    if type(value) is int:
        return f"{value:,}"
    return str(value)


@click.command()
@click.argument("kind", type=click.Choice(_KINDS))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@json_option
def export(kind: Any, file: Path, as_json: bool) -> None:
    """Write ratings, items or users to a file.

    FILE ends in .csv, .jsonl or .parquet, or is - for CSV on standard output.
    """
    from service.data import exports

    store = stores.open_store()
    piped = file == Path("-")
    target = sys.stdout.buffer if piped else file
    with console.progress() as progress:
        rows = exports.export(store, kind, target, progress)
    if as_json and not piped:
        console.print_json({"rows": rows})
    else:
        click.echo(f"Exported {rows:,} rows of {kind}.", err=piped)


@click.command("export-user")
@click.argument("user", type=Id())
def export_user(user: str) -> None:
    """Print all that is stored about a user, as JSON."""
    from service.data import privacy

    console.print_json(privacy.export(stores.open_store(), user))
