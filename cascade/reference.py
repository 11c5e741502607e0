"""Write the command reference from the commands' own help. `make reference` saves it as docs/commands.md."""

from collections.abc import Iterator

import click

from cascade.main import cli

_INTRODUCTION = """# Commands

This page is generated from the commands' own help, by `make reference`. Every command works on the store that the
[settings](operations.md#settings) name. Results go to standard output, and progress and notes to standard error. A
command that fails exits with status 1, or with 2 if its options are wrong.
"""


def reference() -> str:
    """Return the page, as Markdown."""
    root = click.Context(cli, info_name="cascade", terminal_width=110, **cli.context_settings)
    return "\n".join([_INTRODUCTION, *_sections(cli, root)])


def _sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name, command in group.commands.items():
        context = click.Context(command, parent, info_name=name)
        if isinstance(command, click.Group):
            yield from _sections(command, context)
        else:
            yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"


if __name__ == "__main__":
    print(reference(), end="")
