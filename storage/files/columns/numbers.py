"""Read numbers that are written with a decimal point or a decimal comma, and with marks between the thousands."""

import polars as pl

from cascade_errors import InvalidError
from storage.files.columns.cells import keep_where
from storage.files.formats.table import Table

_MAY_BE_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"  # 1.250, where the decimal mark is a comma


def read_numbers(table: Table, column: str, cells: pl.Series, decimal: str | None) -> tuple[pl.Series, pl.Series]:
    """Return the cells' numbers, null where a cell is empty, and which cells hold something else than a finite one."""
    numbers = cells.cast(pl.Float64, strict=False)
    has_other_spellings = numbers.null_count() > cells.null_count()
    if has_other_spellings or decimal == "," or table.notes.get("separator") == ";":
        numbers = keep_where(numbers, ~cells.str.contains(_MAY_BE_THOUSANDS))
    if numbers.null_count() > cells.null_count():
        respelled = plain_numbers(table, column, cells, decimal)
        numbers = numbers.fill_null(respelled.cast(pl.Float64))
    is_number = numbers.is_finite().fill_null(False)
    return numbers, (cells != "") & ~is_number


def count_numbers(cells: pl.Series) -> int:
    """Return how many cells are numbers, under the decimal mark that fits more of them."""
    return max(_respelled(cells, decimal).count() for decimal in ".,")


def plain_numbers(table: Table, column: str, cells: pl.Series, decimal: str | None) -> pl.Series:
    """Return the cells as text that `float` reads, with null where they are no numbers.

    Without `decimal`, the column's mark is the one that fits more cells. Raise InvalidError if both fit equally, and
    give different numbers.
    """
    with_point = _respelled(cells, ".")
    with_comma = _respelled(cells, ",")
    in_workbook = table.notes["format"] == "xlsx"
    if in_workbook:
        # A sheet's numeric cells arrive with a point and no trailing zero, whatever mark its text cells use.
        is_numeric = (cells == with_point) & ~cells.str.contains(r"\.\d*0$")
        if is_numeric.all() and with_point.count() == cells.count():
            return with_point
        # Among text cells with a decimal comma, 1.234 could be either kind of cell.
        unsure = (is_numeric & (with_point != with_comma)).fill_null(False)
        with_comma = keep_where(with_point.zip_with(is_numeric, with_comma), ~unsure)

    if decimal:
        return with_point if decimal == "." else with_comma
    if with_point.count() > with_comma.count():
        return with_point
    if with_comma.count() > with_point.count():
        return with_comma

    # 1,234 is always in doubt; 1.234 only where a spreadsheet of a decimal-comma country may be the source.
    in_doubt = with_point != with_comma
    if table.notes.get("separator") != ";" and not in_workbook:
        in_doubt &= cells.str.contains(",", literal=True)
    if in_doubt.any():
        raise InvalidError(
            f"{table.cite(column, in_doubt)}, where the mark may set off decimals or thousands; "
            "name the decimal mark with --decimal . or --decimal ,",
            column,
        )
    return with_point


def _respelled(cells: pl.Series, decimal: str) -> pl.Series:
    """Return each cell as Python would spell the number, or null if it is none under this decimal mark."""
    other_mark = "," if decimal == "." else "."
    thousands_mark = rf"[{other_mark}'’\p{{Zs}}]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands_mark}[0-9]{{3}})+)"
    digits = rf"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    is_number = cells.str.contains(rf"^[+\-−]?{digits}(?:[eE][+-]?[0-9]+)?$")
    ungrouped = cells.str.replace_all(thousands_mark, "")
    plain = ungrouped.str.replace_many([",", "−"], [".", "-"])
    return keep_where(plain, is_number)
