"""What commands print. Results go to standard output; progress and notes go to standard error."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from service.jobs.progress import Progress


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def note(text: str) -> None:
    click.echo(text, err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    # Cells are given as Text, so that brackets in users' data are not read as markup.
    columns = [Column(heading, overflow="fold") for heading in headings]
    caption = Text(_cell(title), "bold") if title else None
    table = Table(*columns, box=box.SIMPLE_HEAD, title=caption, title_justify="left")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a pipe has no edge to wrap at
    console.print(table)


def _cell(value: object) -> str:
    """Return the value as text, with control characters escaped."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4g}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def progress() -> Iterator[Progress]:
    """Show a progress bar on a terminal, and nothing elsewhere. Yields the callback that moves it."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    bar = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    with bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=stage)
