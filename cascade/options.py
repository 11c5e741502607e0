"""Options and parameter types that several commands share."""

import math
from collections.abc import Sequence
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
NUMBER = click.IntRange(1, 2**31 - 1)  # of a version or a key


class Finite(click.FloatRange):
    """A range of numbers that refuses NaN, which Click's own range lets through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail("nan is not a number", param, ctx)
        return number


class Id(click.ParamType):
    """The id of a user or an item."""

    name = "id"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from storage.values.ids import parse_id

        return parse_id(value)


def pairs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    """Turn the values of a repeated KEY=VALUE option into a dict."""
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not of the form {param.metavar}")
    return dict(pair.split("=", 1) for pair in given)
