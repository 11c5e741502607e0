"""Apostrophes that keep a CSV cell from running as a formula, or from losing its outer spaces.

A value that already looks guarded gets one more, so that `unguard` undoes `guard` for any text.
"""

import polars as pl

_START = r"'*[=+\-@＝＋－＠\s\ufeff]"
_END = r"\s'*"


def guard(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^({_START})", "'${1}").str.replace(f"({_END})$", "${1}'")


def unguard(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_START})", "${1}").str.replace(f"({_END})'$", "${1}")
