import csv
import gzip
import io
import json
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_entities, read_ratings
from storage.values import timestamps
from storage.values.attributes import encode_attributes
from storage.values.ids import parse_id

QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)
FRAME = pl.DataFrame(
    {
        "user_id": ["a", "b,c"],
        "item_id": [1, 2],
        "rating": [4.5, None],
        "timestamp": ["2020-01-02T03:04:05Z", "13/01/2020"],
        "tags": ["x|y", "{z}"],
    }
)
# What a damaged file may have in place of a few of its bytes.
SINGLE_BYTES = [bytes([byte]) for byte in b"\",;\n\r\t\0\xff{}[]|\\' -.0e"]
PIECES = [*SINGLE_BYTES, b"", b"::", b"null", b"9" * 20, "é".encode()]


def ratings(data):
    return read_ratings(io.BytesIO(data), ReadOptions(), (1, 5))


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no rows"),
        (b"user_id,item_id\n,\n", "no rows"),
        (b"[]", "no rows"),
        (b"user,item,user\na,b,c\n", "'user' more than once"),
        (b"user,item,^a$\na,b,c\n", "cannot be called"),
        (b'user,item\na,"b\nc,d\n', "line 2: a quoted cell"),
        (b'[{"user": 1, "item": 2}', "cut off"),
        (b'{"user": 1, "item": 2, "rating": 3}\n{"user": 1, "item": 3, "Rating": 1}', "could each be rating"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"a":' * 100_000, "depth limit"),
        (b"user,item" + b"," * 6000 + b"\n", "5,000 columns"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not utf-8 text"),
        (b"PAR1\0\0PAR1", "cannot be read"),
        (gzip.compress(b"user,item\na,b\n")[:-6], "cannot be read"),
        (zipped("ratings.csv", "user,item\na,b\n"), "unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, message):
    with pytest.raises(InvalidError, match=message):
        ratings(data)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InvalidError, match="No such file"):
        read_ratings(tmp_path / "none.csv", ReadOptions(), None)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(5 * 2**30)
    with pytest.raises(InvalidError, match="more than 4 GiB"):
        read_ratings(tmp_path / "huge.csv", ReadOptions(), None)


def test_a_file_that_expands_too_far_is_refused():
    for data in (gzip.compress(b"1,2\n" * 2**20) * 2000, zipped("xl/workbook.xml", b" " * 70 * 2**20)):
        with pytest.raises(InvalidError, match="expands past 64 MiB"):
            ratings(data)


LONG_TEXT = pl.lit("x" * 30_000)


def parquet_of(height, note):
    stream = io.BytesIO()
    ids = pl.int_range(height, eager=True)
    pl.DataFrame({"user_id": ids, "item_id": ids}).with_columns(note=note).write_parquet(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "note",
    [LONG_TEXT, LONG_TEXT.cast(pl.Binary), LONG_TEXT.cast(pl.Categorical), pl.struct(pl.concat_list(LONG_TEXT))],
    ids=["text", "bytes", "category", "nested"],
)
def test_a_parquet_file_that_repeats_a_long_text_is_refused(note):
    with pytest.raises(InvalidError, match="expands past 64 MiB"):
        ratings(parquet_of(3000, note))
    assert ratings(parquet_of(100, note)).rows["user_id"].to_list() == [str(row) for row in range(100)]


def test_a_workbook_that_repeats_a_long_text_is_refused(workbook):
    rows = [["user", "item", "note"], *[["a", "b", "x" * 30_000]] * 3000]
    with pytest.raises(InvalidError, match="expands past 64 MiB"):
        ratings(workbook(Data=rows))
    assert ratings(workbook(Data=rows[:101])).rows.height == 100


def test_a_small_file_of_very_many_empty_cells_is_refused(workbook):
    sheet = workbook(top=1_000_000, Data=[[None] * 4000 + ["far"]])
    records = "".join(f'{{"a{index % 4000}":1}}\n' for index in range(5000))
    for data in (sheet, records.encode()):
        with pytest.raises(InvalidError, match=r"expands past 64 MiB.* cells"):
            ratings(data)


def intact_files():
    parquet = io.BytesIO()
    FRAME.write_parquet(parquet)
    sheet = io.BytesIO()
    FRAME.write_excel(sheet)
    return [
        FRAME.write_csv().encode(),
        FRAME.write_csv(separator=";", include_header=False).encode(),
        FRAME.write_ndjson().encode(),
        FRAME.write_json().encode(),
        parquet.getvalue(),
        sheet.getvalue(),
    ]


INTACT = intact_files()


@QUICK
@given(
    st.integers(0, len(INTACT) - 1),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), st.sampled_from(PIECES)), max_size=5),
)
def test_a_damaged_file_gives_storable_rows_or_a_refusal(which, edits):
    data = INTACT[which]
    for thousandths, length, piece in edits:
        start = len(data) * thousandths // 1000
        data = data[:start] + piece + data[start + length :]
    try:
        items = read_entities(io.BytesIO(data), ReadOptions(), "items")
        rated = ratings(data)
    except InvalidError:
        return
    for name, attributes in items.rows.select("id", "attributes").rows():
        assert parse_id(name) == name
        assert encode_attributes(json.loads(attributes)) == attributes
    for _, user, item, rating, timestamp, *_ in rated.rows.rows():
        assert parse_id(user) == user
        assert parse_id(item) == item
        assert rating is None or 1 <= rating <= 5
        assert timestamp is None or timestamps.EARLIEST <= timestamp <= timestamps.now() + timestamps.MAX_AHEAD
    assert all(rated.rejects["reason"])


ids = st.text('ab07é ,;|"\t\n', min_size=1, max_size=6).filter(lambda text: text == text.strip())


@QUICK
@given(
    st.lists(st.tuples(ids, ids, st.integers(1, 9), st.integers(0, 2)), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_each_row_of_any_csv_dialect_is_kept_or_rejected_at_its_line(rows, separator, quoting, end, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end)
    writer.writerow(["user_id", "item_id", "rating"])
    good_rows = []
    bad_lines = []
    for user, item, rating, empty_lines in rows:
        text.write(end * empty_lines)
        line = text.getvalue().count("\n") + 1
        if rating <= 5:
            good_rows.append((line, user, item, rating))
        else:
            bad_lines.append(line)
        writer.writerow([user, item, rating])
    parsed = ratings(text.getvalue().encode(encoding))
    assert parsed.rows.select("line", "user_id", "item_id", "rating").rows() == good_rows
    assert parsed.rejects["line"].to_list() == bad_lines
