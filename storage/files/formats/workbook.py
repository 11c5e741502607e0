"""Excel workbooks."""

import io
import zipfile

import fastexcel
import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.columns.fields import Fields, listing
from storage.files.formats import grid
from storage.files.formats.table import LINE, Table
from storage.files.limits import check_size


def read_workbook(data: bytes, fields: Fields) -> Table:
    name, cells = _choose_sheet(fastexcel.read_excel(_with_errors_as_text(data)), fields)
    head, lines = _head(cells)
    index, names = grid.find_header(head, fields)
    cells.columns = names
    rows = cells.with_row_index(LINE, 1).slice(0 if index is None else lines[index])
    notes = {"format": "xlsx", "sheet": name, "lines_above_header": lines[index - 1] if index else 0}
    return grid.to_table(grid.trim(rows), index is not None, notes)


def _with_errors_as_text(data: bytes) -> bytes:
    """fastexcel reads a cell such as #DIV/0! as empty, which would turn a broken rating into a like."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as mended:
        check_size(sum(member.file_size for member in archive.infolist()), len(data))
        if "xl/workbook.xml" not in archive.namelist():
            raise InvalidError("the file is a zip archive but no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
        for name in set(archive.namelist()):
            content = archive.read(name)
            mended.writestr(name, content.replace(b' t="e"', b' t="str"') if "/worksheets/" in name else content)
    return copy.getvalue()


def _choose_sheet(book: fastexcel.ExcelReader, fields: Fields) -> tuple[str, pl.DataFrame]:
    chosen = fields.options.sheet
    if chosen is not None and chosen not in book.sheet_names:
        raise InvalidError(f"no sheet is called {chosen!r}; the sheets are {listing(book.sheet_names)}", "--sheet")
    sheets = {
        name: cells
        for name in ([chosen] if chosen else book.sheet_names)
        if (cells := book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()).height
    }
    if not sheets:
        raise NoRowsError
    fitting = [name for name, cells in sheets.items() if grid.named_header(_head(cells)[0], fields) is not None]
    name, *others = fitting or sheets
    if others:
        raise InvalidError(f"the sheets {listing([name, *others])} could each be meant; choose with --sheet NAME")
    return name, sheets[name]


def _head(cells: pl.DataFrame) -> tuple[list[list[str]], list[int]]:
    """The first rows that are not empty, and their numbers."""
    top = cells.fill_null("").with_row_index(LINE, 1).filter(pl.any_horizontal(pl.exclude(LINE) != ""))
    rows = top.head(grid.HEAD_ROWS).rows()
    return [list(row[1:]) for row in rows], [row[0] for row in rows]
