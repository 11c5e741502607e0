"""`cascade import audio`."""

from pathlib import Path

import click
from click.core import ParameterSource

from cascade import console, stores
from cascade_errors import InvalidError

_PARAMETERS = ("kind", "file", "as_json")  # the others of `cascade import` are for tables


def import_audio(folder: Path, as_json: bool) -> None:
    """Import the folder, name each file that cannot be used, and print the counts."""
    _refuse_table_options(click.get_current_context())
    if not folder.is_dir():
        raise click.UsageError("audio is imported from a folder: name the one that holds the files")
    try:
        from service.data import audio_imports
    except ModuleNotFoundError as error:
        raise InvalidError(
            f"importing audio needs {error.name}, from the [audio] extra. In Cascade's folder, run: "
            "pip install '.[audio]', or with pipx: pipx install --force '.[audio]'"
        ) from None

    store = stores.open_store()
    with console.progress() as progress:
        summary = audio_imports.import_audio(store, folder, progress)
    for name, reason in summary["problems"].items():
        console.note(f"Warning: left out {name!r}: {reason}")
    if not summary["imported"] and not summary["unchanged_files"]:
        raise InvalidError("nothing was stored: no file can be used")
    if as_json:
        console.print_json(summary)
        return
    click.echo(f"Imported {summary['imported']:,} audio files.")
    for name in ("changed", "unchanged_files", "other_files", "rejected"):
        click.echo(f"  {name.replace('_', ' ')}: {summary[name]:,}")


def _refuse_table_options(context: click.Context) -> None:
    for parameter in context.command.params:
        is_given = context.get_parameter_source(parameter.name or "") is ParameterSource.COMMANDLINE
        if is_given and parameter.name not in _PARAMETERS:
            raise click.UsageError(f"{parameter.opts[0]} is not for audio")
