"""The one shape that every format is read into."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

# A rejects file has these columns beside the original ones, and a later import passes over them.
LINE, REASON, REST = BOOKKEEPING = ("rejected_line", "rejected_reason", "rejected_text")


@dataclass
class Table:
    """`rows` holds text cells (null where empty) and LINE. Where the format itself found bad rows, it
    also holds their REASON and, in REST, whatever fitted no column.

    In a format with types, `literals` marks the cells that hold a JSON literal rather than a string.
    """

    rows: pl.DataFrame
    notes: dict[str, Any]
    literals: pl.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows.columns if name not in BOOKKEEPING]

    def cite(self, column: str, where: pl.Series) -> str:
        """The first cell of a column that meets a condition, for a message."""
        index = where.arg_true()[0]
        return f"line {self.rows[LINE][index]} has {self.rows[column][index][:60]!r}"


def unnamed(index: int) -> str:
    return f"column_{index + 1}"
