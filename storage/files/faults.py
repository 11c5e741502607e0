"""What is wrong with some of a table's rows, and the reason that the user is given."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Fault:
    """One check that some rows fail. A row's reason reads like `rating: '55' is off the scale 1 to 5`."""

    where: pl.Series  # true for each row of the table that fails
    cause: str | pl.Series  # the same words for all of them, or words for each row of the table
    field: str | None = None  # the name that the reason starts with
    column: str | None = None  # the column whose cell the reason quotes
    advice: str | None = None  # what to do about it, which is said once for all the rows

    def reasons(self, rows: pl.DataFrame, bad: pl.Series) -> pl.Series:
        """Return a reason for each row that `bad` marks, or null where the row does not have this fault."""
        parts = []
        if self.field:
            parts.append(pl.lit(f"{self.field}: "))
        if self.column is not None:
            cells = rows[self.column].filter(bad)
            parts.append(_quoted(cells))
        cause = self.cause if isinstance(self.cause, str) else self.cause.filter(bad)
        parts.append(pl.lit(cause))
        reason = pl.concat_str(parts, ignore_nulls=True)
        applies = self.where.filter(bad)
        return pl.select(pl.when(applies).then(reason)).to_series()


def _quoted(cells: pl.Series) -> pl.Expr:
    """Quote cells for a terminal: at most 60 characters, and no control characters."""
    shortened = pl.lit(cells).str.replace(r"(?s)^(.{60}).+", "${1}...")
    printable = shortened.str.replace_all(r"\p{Cc}", "\ufffd")
    return pl.format("'{}' ", printable)
