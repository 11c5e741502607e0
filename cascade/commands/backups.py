"""The commands that back up and restore the store."""

from pathlib import Path

import click

from cascade import console, stores


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the whole store to a file, while the service runs."""
    from service.data import backups

    store = stores.open_store(retrain=False)  # a backup taken ahead of an upgrade holds the store as it was
    with console.progress() as progress:
        rows = backups.create(store, file, progress)
    click.echo(f"Backed up {_history_rows(rows):,} ratings and events, and all that goes with them.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Discard what the store holds now.")
def restore(file: Path, replace: bool) -> None:
    """Make the store a copy of a backup, all or nothing."""
    from service.data import backups

    store = stores.open_store(retrain=False)
    with console.progress() as progress:
        rows = backups.restore(store, file, replace, progress)
    click.echo(f"Restored {_history_rows(rows):,} ratings and events, and all that goes with them.")


def _history_rows(rows: dict[str, int]) -> int:
    return rows["cascade_ratings"] + rows["cascade_events"]
