import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storage.files.formats import csv_parsers, grid

NAMES = ["x", "y", "z"]


@st.composite
def regular_files(draw):
    """Draw CSV with one row on each line that is not empty, and its layout."""
    separator = draw(st.sampled_from(",;\t|"))
    quotes = draw(st.booleans())
    texts = st.text("a7é ,;\t|'\"\\#=\0", max_size=4)
    cells = texts.map(lambda text: text.replace(separator, ""))
    if quotes:
        bare = cells.map(lambda text: text.replace('"', ""))
        quoted = texts.map(lambda text: '"' + text.replace('"', '""') + '"')
        cells = bare | quoted
    rows = st.lists(cells, min_size=len(NAMES), max_size=len(NAMES)).map(separator.join)
    titles = draw(st.lists(st.sampled_from(["Title", "", '5" discs']), max_size=2))
    lines = [*titles, *draw(st.lists(rows | st.just(""), max_size=5)), separator.join("abc")]
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    text = line_end.join(lines) + draw(st.sampled_from(["", line_end, line_end * 2]))
    return text.encode(), csv_parsers.Layout(separator, quotes, len(titles), NAMES)


def tidied(rows):
    table = grid.to_table(rows, has_header=False, notes={})
    return table.rows.select("rejected_line", *NAMES).rows()


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(regular_files())
def test_both_parsers_read_a_regular_file_alike(file):
    data, layout = file
    assert csv_parsers.is_regular(data, layout)
    by_polars = csv_parsers.parse_with_polars(data, layout)
    by_csv_module = csv_parsers.parse_with_csv_module(data, layout)
    assert tidied(by_polars) == tidied(by_csv_module)


@pytest.mark.parametrize("data", [b"a,b\n", b"a,b,c,d\n", b'a,"b\nb",c\n', b'a,5" disc,c\n', b"a,b,c\ra,b,c\r"])
def test_a_file_whose_lines_are_not_whole_rows_is_not_regular(data):
    assert not csv_parsers.is_regular(data, csv_parsers.Layout(",", True, 0, NAMES))
