"""The `cascade` command. Commands import what they need when they run, so that `--help` is instant."""

from typing import Any

import click

from cascade.commands import backups, data, demo, evaluate, keys, recommend, running, scale, training
from cascade_errors import CascadeError


class _Cascade(click.Group):
    """Ends a command with one line, and no traceback, when the error is meant for the user."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader has had enough
        except UnicodeEncodeError:
            raise click.ClickException("an argument is not UTF-8 text, or the output cannot take UTF-8") from None
        except (CascadeError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Cascade, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="cascade-recommender")
def cli() -> None:
    """Ratings in, recommendations out.

    Data lives in SQLite under CASCADE_HOME, or in the PostgreSQL database at CASCADE_DATABASE_URL.
    """


for command in (
    demo.demo,
    data.import_,
    data.export,
    data.export_user,
    backups.backup,
    backups.restore,
    scale.scale,
    training.train,
    training.methods,
    training.models,
    training.activate,
    recommend.recommend,
    evaluate.evaluate,
    running.serve,
    running.worker,
    running.migrate,
    keys.keys,
):
    cli.add_command(command)
