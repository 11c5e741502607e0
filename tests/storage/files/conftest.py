import io

import pytest
import xlsxwriter


@pytest.fixture
def workbook():
    """Makes an .xlsx file from sheets of rows."""

    def make(top=0, **sheets):
        stream = io.BytesIO()
        with xlsxwriter.Workbook(
            stream, {"default_date_format": "yyyy-mm-dd hh:mm", "nan_inf_to_errors": True}
        ) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(top + index, 0, row)
        return stream.getvalue()

    return make
