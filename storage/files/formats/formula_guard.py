"""Apostrophes that keep a CSV cell from running as a formula, or from losing its outer spaces.

A value that already looks guarded gets one more, so that `unguard` undoes `guard` for any text.
"""

import polars as pl

_START = r"'*[=+\-@＝＋－＠\s\ufeff]"
_END = r"\s'*"


def guard(text: pl.Expr) -> pl.Expr:
    """Add an apostrophe before a start that a spreadsheet would run or trim, and after a closing space."""
    start_guarded = text.str.replace(f"^({_START})", "'${1}")
    return start_guarded.str.replace(f"({_END})$", "${1}'")


def unguard(text: pl.Expr) -> pl.Expr:
    """Take off the apostrophes that `guard` adds."""
    start_unguarded = text.str.replace(f"^'({_START})", "${1}")
    return start_unguarded.str.replace(f"({_END})'$", "${1}")
