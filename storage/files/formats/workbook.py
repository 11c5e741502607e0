"""Read Excel workbooks."""

import io
import zipfile

import fastexcel
import polars as pl

from cascade_errors import InvalidError, NoRowsError
from storage.files.columns.fields import Fields, listing
from storage.files.formats import grid, sheet_size
from storage.files.formats.table import LINE, Table
from storage.files.limits import check_cells, check_size


def read_workbook(data: bytes, fields: Fields, file_size: int) -> Table:
    """Return the table on the one sheet that has the needed columns, or on the sheet that --sheet names."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_archive(archive, file_size)
        book = fastexcel.read_excel(_with_errors_as_text(archive))
    sheet_name, cells = _choose_sheet(book, fields)
    head = _read_head(cells)
    header_index, names = grid.find_header(head.rows, fields)
    cells.columns = names
    rows = cells.with_row_index(LINE, 1).slice(head.lines_through(header_index))
    notes = {"format": "xlsx", "sheet": sheet_name, "lines_above_header": head.lines_above(header_index)}
    return grid.to_table(rows, header_index is not None, notes)


def _check_archive(archive: zipfile.ZipFile, file_size: int) -> None:
    """Refuse an archive that is no workbook, or whose sheets would expand too far when they are loaded."""
    check_size(sum(member.file_size for member in archive.infolist()), file_size)
    names = archive.namelist()
    if "xl/workbook.xml" not in names:
        raise InvalidError("the file is a zip archive but no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
    shared_strings = b"".join(archive.read(name) for name in names if name.lower() == "xl/sharedstrings.xml")
    text_sizes = sheet_size.shared_text_sizes(shared_strings)
    text_bytes = 0
    cells = 0
    for name in names:
        if "/worksheets/" in name:
            sheet = archive.read(name)
            text_bytes += sheet_size.count_shared_bytes(sheet, text_sizes)
            cells += sheet_size.count_cells(sheet)
    check_size(text_bytes, file_size)
    check_cells(cells, file_size)


def _with_errors_as_text(archive: zipfile.ZipFile) -> bytes:
    """Return a copy of the workbook whose error cells are text cells.

    fastexcel reads a cell such as #DIV/0! as empty, which would turn a broken rating into a like.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as mended:
        for name in set(archive.namelist()):
            content = archive.read(name)
            if "/worksheets/" in name:
                content = content.replace(b' t="e"', b' t="str"')
            mended.writestr(name, content)
    return copy.getvalue()


def _choose_sheet(book: fastexcel.ExcelReader, fields: Fields) -> tuple[str, pl.DataFrame]:
    """Return the name and the cells of the sheet to read. Raise InvalidError if several could be meant."""
    chosen = fields.options.sheet
    if chosen is not None and chosen not in book.sheet_names:
        raise InvalidError(f"no sheet is called {chosen!r}; the sheets are {listing(book.sheet_names)}", "--sheet")
    names = [chosen] if chosen else book.sheet_names
    sheets = {}
    for name in names:
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if cells.height:
            sheets[name] = cells
    if not sheets:
        raise NoRowsError

    fitting = [name for name, cells in sheets.items() if _has_named_header(cells, fields)]
    candidates = fitting or list(sheets)
    if len(candidates) > 1:
        raise InvalidError(f"the sheets {listing(candidates)} could each be meant; choose with --sheet NAME")
    (name,) = candidates
    return name, sheets[name]


def _has_named_header(cells: pl.DataFrame, fields: Fields) -> bool:
    head = _read_head(cells)
    return grid.find_named_header(head.rows, fields) is not None


def _read_head(cells: pl.DataFrame) -> grid.Head:
    numbered = cells.fill_null("").with_row_index(LINE, 1)
    is_filled = pl.any_horizontal(pl.exclude(LINE) != "")
    top = numbered.filter(is_filled).head(grid.HEAD_ROWS)
    rows = [list(row) for row in top.drop(LINE).rows()]
    return grid.Head(rows, top[LINE].to_list())
