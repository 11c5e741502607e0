"""Two operations on a column of cells that Polars has no single call for."""

from collections.abc import Callable
from typing import Any

import polars as pl


def keep_where(cells: pl.Series, condition: pl.Series) -> pl.Series:
    """Return the column with null wherever the condition does not hold. Unlike a filter, it drops no row."""
    return pl.select(pl.when(condition).then(cells)).to_series()


def map_distinct(cells: pl.Series, function: Callable[[str], Any], dtype: type[pl.DataType]) -> pl.Series:
    """Return the function's result for each cell, calling it once for each distinct text. A null stays null."""
    texts = cells.drop_nulls().unique()
    results = pl.Series([function(text) for text in texts], dtype=dtype)
    if not results.count():
        return pl.repeat(None, len(cells), dtype=dtype, eager=True)
    return cells.replace_strict(texts, results, default=None, return_dtype=dtype)
