"""The table of text cells that every format is read into."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

# A rejects file has these columns beside the original ones, and a later import passes over them.
LINE = "rejected_line"  # the line on which the row starts
REASON = "rejected_reason"  # why the row is bad
REST = "rejected_text"  # whatever fitted no column
BOOKKEEPING = (LINE, REASON, REST)


@dataclass
class Table:
    """A file's cells as text, and what was learned while reading them.

    `rows` holds the cells (null where empty) and LINE. Where the format itself found bad rows, it also holds REASON
    and REST. JSON and Parquet values have types: there `literals` marks the cells that were not strings, such as
    numbers and lists, and that now hold their JSON spelling. It is null where a JSON record lacks the name.
    """

    rows: pl.DataFrame
    notes: dict[str, Any]
    literals: pl.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)
    is_rejects_file: bool = False

    @property
    def columns(self) -> list[str]:
        """The names of the file's own columns."""
        return [name for name in self.rows.columns if name not in BOOKKEEPING]

    @property
    def has_header(self) -> bool:
        """Whether the file names its columns. JSON and Parquet always do."""
        return self.notes.get("header", True)

    @property
    def is_typed(self) -> bool:
        """Whether the format tells strings from other values."""
        return self.literals is not None

    def literal_cells(self, column: str) -> pl.Series | None:
        """Return which of a column's cells are literals, or None if none is."""
        if self.literals is None or column not in self.literals.columns:
            return None
        is_literal = self.literals[column].fill_null(False)
        return is_literal if is_literal.any() else None

    def given_cells(self, column: str) -> pl.Series:
        """Return which rows say something of a column, if only that it is empty. A JSON record may leave a name out."""
        if self.is_rejects_file:  # which writes a name that was left out as an empty cell
            return self.rows[column].is_not_null()
        if self.literals is None or self.notes["format"] == "parquet":
            return pl.repeat(True, self.rows.height, eager=True)
        return self.literals[column].is_not_null()

    def cite(self, column: str, where: pl.Series) -> str:
        """Return the first cell that meets a condition, for a message: "line 4 has 'about 3'"."""
        index = where.arg_true()[0]
        line = self.rows[LINE][index]
        cell = self.rows[column][index]
        return f"line {line} has {cell[:60]!r}"


def unnamed(index: int) -> str:
    """Return the name of a column that has none in the file."""
    return f"column_{index + 1}"
