"""Results go to standard output; progress and notes go to standard error."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from service.store import Store

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
NUMBER = click.IntRange(1, 2**31 - 1)


class Finite(click.FloatRange):
    """Click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number", param, ctx)
        return number


class Id(click.ParamType):
    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from storage.values.ids import parse_id

        return parse_id(value)


def store() -> "Store":
    from service.store import open_store

    return open_store()


def pairs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    """The callback of a repeated KEY=VALUE option."""
    if bad := [pair for pair in given if "=" not in pair]:
        raise click.BadParameter(f"{bad[0]!r} is not of the form {param.metavar}")
    return dict(pair.split("=", 1) for pair in given)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))


def note(text: str) -> None:
    click.echo(text, err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, title=title and Text(_cell(title), "bold"), title_justify="left")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))  # Text, so that users' brackets are not read as markup
    console = Console()
    if not console.is_terminal:
        console.width = 1000  # a pipe has no edge to wrap at
    console.print(table)


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)[1:-1]


@contextmanager
def progress() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal, and nothing elsewhere."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, stage: bar.update(task, completed=share, description=stage)
