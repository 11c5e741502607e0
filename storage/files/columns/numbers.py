"""Numbers written with a decimal point or a decimal comma."""

import polars as pl

from cascade_errors import InvalidError
from storage.files.formats.table import Table


def _spelled_with(cells: pl.Series, decimal: str) -> pl.Series:
    """Each cell as Python would spell the number, or null if it is none under this decimal mark."""
    group = rf"[{',' if decimal == '.' else '.'}'’\p{{Zs}}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    valid = cells.str.contains(rf"^[+\-−]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$")
    plain = cells.str.replace_all(group, "").str.replace_many([",", "−"], [".", "-"])
    return pl.select(pl.when(valid).then(plain)).to_series()


def count_numbers(cells: pl.Series) -> int:
    return max(_spelled_with(cells, decimal).count() for decimal in ".,")


def plain_numbers(table: Table, column: str, cells: pl.Series, decimal: str | None) -> pl.Series:
    """Cells respelled for `float`, null where they are no numbers. The mark that fits more of them is the column's."""
    point, comma = _spelled_with(cells, "."), _spelled_with(cells, ",")
    in_workbook = table.notes["format"] == "xlsx"
    if in_workbook:
        # A sheet's real numbers come with a point and no trailing zero. Among text, 1.234 could be either.
        real = (cells == point) & ~cells.str.contains(r"\.\d*0$")
        if real.all() and point.count() == cells.count():
            return point
        unsure = real & (point != comma)
        comma = pl.select(pl.when(unsure).then(None).when(real).then(point).otherwise(comma)).to_series()
    if decimal:
        return point if decimal == "." else comma
    if point.count() != comma.count():
        return point if point.count() > comma.count() else comma
    # 1,234 is always in doubt; 1.234 only where a spreadsheet of a decimal-comma country may be the source.
    in_doubt = point != comma
    if table.notes.get("separator") != ";" and not in_workbook:
        in_doubt &= cells.str.contains(",", literal=True)
    if in_doubt.any():
        raise InvalidError(
            f"{table.cite(column, in_doubt)}, where the mark may set off decimals or thousands; "
            "name the decimal mark with --decimal . or --decimal ,",
            column,
        )
    return point
