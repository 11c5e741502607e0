import gzip
import io
import json
from datetime import datetime

import polars as pl
import pytest

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_ratings
from storage.values import timestamps

HEADER = "user_id,item_id,rating,timestamp\n"
NAMES = ["user_id", "item_id", "rating", "timestamp"]
ROWS = [
    ("007", "Crème brûlée", 4.5, datetime(2023, 11, 25, 18, 5)),
    ("7", "NA", 2.0, datetime(2023, 1, 2, 9, 0)),
    ("null", "1e5", 0.5, datetime(2022, 6, 7, 0, 30)),
]
EXPECTED = [(user, item, rating, timestamps.from_datetime(time)) for user, item, rating, time in ROWS]


def read(content, scale=(0.5, 5), **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_ratings(io.BytesIO(data), ReadOptions(**options), scale)


def body(separator=",", time_format="%Y-%m-%dT%H:%M:%SZ", decimal=".", end="\n", quote=""):
    """Return ROWS as the lines of a CSV file."""
    text = ""
    for user, item, rating, time in ROWS:
        cells = [user, item, f"{rating:g}".replace(".", decimal), time.strftime(time_format)]
        text += separator.join(f"{quote}{cell}{quote}" for cell in cells) + end
    return text


def records(time_unit):
    """Return ROWS as JSON objects, with epoch times in this unit."""
    return [
        {"user_id": user, "item_id": item, "rating": rating, "timestamp": timestamp // time_unit}
        for user, item, rating, timestamp in EXPECTED
    ]


def parquet():
    stream = io.BytesIO()
    pl.DataFrame(ROWS, NAMES, orient="row").with_columns(photo=b"\xff").write_parquet(stream)
    return stream.getvalue()


GERMAN_SHEET = "Export;;;\n;;;\nUser;Item;Rating;Time\n" + body(";", "%d.%m.%Y %H:%M", decimal=",") + ";;;\n"
AMERICAN_SHEET = "USER_ID\tITEM_ID\tRATING\tTIMESTAMP\r\n" + body("\t", "%m/%d/%y %I:%M %p")
FORMS = {
    "clean": HEADER + body(),
    "gzip": gzip.compress((HEADER + body()).encode()),
    "byte order mark": "\ufeff" + HEADER + body(end="\r\n"),
    "old Mac line ends": (HEADER + body()).replace("\n", "\r"),
    "all quoted": '"customerId","Product ID","Stars (1-5)","Date"\n' + body(quote='"'),
    "spaces after commas": HEADER.replace(",", ", ") + body(", "),
    "trailing separators": HEADER + body(end=",\n"),
    "bars": HEADER.replace(",", "|") + body("|"),
    "double colons": body("::"),
    "tabs without a header": body("\t"),
    "semicolons without a header": body(";", decimal=","),
    "German sheet": GERMAN_SHEET,
    "UTF-16 without a byte order mark": (HEADER + body()).encode("utf-16-be"),
    "American sheet": AMERICAN_SHEET.encode("utf-16"),
    "JSON Lines in milliseconds": "\n".join(map(json.dumps, records(timestamps.MILLISECOND))),
    "JSON array in seconds": json.dumps(records(timestamps.SECOND), indent=2),
    "JSON list in an object": json.dumps({"ratings": records(timestamps.MILLISECOND), "total": 3}),
    "Parquet": parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ratings(form):
    parsed = read(FORMS[form])
    assert parsed.rows.select(NAMES).rows() == EXPECTED
    assert parsed.rejects.is_empty()
    assert json.loads(json.dumps(parsed.notes)) == parsed.notes


def test_a_workbook_gives_the_same_ratings_with_its_row_numbers(workbook):
    parsed = read(workbook(top=2, Notes=[["Read me"]], Data=[["Our ratings"], NAMES, *ROWS]))
    assert parsed.rows.select("line", *NAMES).rows() == [(line, *row) for line, row in enumerate(EXPECTED, 5)]


def test_two_fitting_sheets_need_a_choice(workbook):
    data = workbook(Old=[NAMES, ROWS[0]], New=[NAMES, *ROWS])
    with pytest.raises(InvalidError, match=r"'Old', 'New'.*--sheet"):
        read(data)
    assert read(data, sheet="New").rows.height == 3


def test_an_error_cell_is_a_bad_rating_and_no_like(workbook):
    parsed = read(workbook(Data=[NAMES[:3], [1, 2, float("inf")]]))
    assert parsed.rejects["reason"].to_list() == ["rating: '#DIV/0!' is not a number"]


def test_notes_say_what_was_read():
    notes = read("Shop;Film;User;Score\nx;Crème brûlée;Zoë;4\n".encode("cp1252"), encoding="cp1252").notes
    assert notes["format"] == "csv"
    assert notes["encoding"] == "cp1252"
    assert notes["separator"] == ";"
    assert notes["ignored"] == ["Shop"]
    assert notes["columns"] == {"user_id": "User", "item_id": "Film", "rating": "Score"}


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("Title\n\nuser,item\n\na,b\n\n\nc,d\n", [5, 8]),
        ('"Two\nlines"\nuser,item,note\na,b,"x\n\ny"\nc,d,5" disc\ne,f,\n', [4, 7, 8]),
        ('\n{"user": 1, "item": 2}\n\n{"user": 1, "item": 3}\n', [2, 4]),
        ('[\n{"user": 1,\n "item": 2},\n\n{"user": 1, "item": 3}]', [2, 5]),
    ],
)
def test_lines_are_those_of_the_file(content, lines):
    assert read(content).rows["line"].to_list() == lines


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("a,b,55,", "rating: '55' is off the scale 0.5 to 5"),
        ("a,b,NaN,", "rating: 'NaN' is not a number"),
        ("a,b,good,", "rating: 'good' is not a number"),
        (",b,4,", "user_id: is missing"),
        ("a,b\0,4,", "must not contain a NUL"),
        (f"a,{'é' * 257},4,", "must have 1 to 256 characters, not 257"),
        ("a,b,4,2023-02-30", "timestamp: '2023-02-30' is not a date"),
        ("a,b,4,2023-02-03 10:00 EST", "is not a date"),
        ("a,b,4,2999-01-01T00:00:00Z", "is more than a day ahead"),
        ("a,b,4,1700000000000000", "--time-unit"),
        ("a,b,4,0001-01-01T00:00:00Z", "is before the year 1900"),
        ("a,b,4,5,1700000000", "the number of cells is 5, not 4"),
        ("a,b", "the number of cells is 2, not 4"),
        (HEADER.strip(), "repeats the header"),
    ],
)
def test_a_bad_row_is_set_aside_with_its_cause(row, reason):
    parsed = read(f"{HEADER}{body()}{row}\n{body()}")
    assert parsed.rows.select(NAMES).rows() == EXPECTED * 2
    (reject,) = parsed.rejects.to_dicts()
    assert reject["line"] == 5
    assert reject["item_id"] == row.split(",")[1]
    assert reason in reject["reason"]


def test_a_line_of_broken_json_is_a_bad_row():
    parsed = read('{"user_id": "a", "item_id": "b"}\n{broken\n')
    assert parsed.rows["line"].to_list() == [1]
    assert parsed.rejects["line"].to_list() == [2]
    assert "is not valid JSON" in parsed.rejects["reason"].item()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2023-11-25 18:05:00+00", {}),
        ("2023-11-25 23:35:00.0+05:30", {}),
        ("2023-11-25T13:05-0500", {}),
        ("2023/11/25 18:05 UTC", {}),
        ("2023-11-25 18:05:00 +0000 UTC", {}),
        ("2023-11-25 19:05:00 +0100 CET", {}),
        ("Sat, 25 Nov 2023 18:05:00 GMT", {}),
        ("November 25th, 2023 6:05 pm", {}),
        ("25-11-23 18:05:00", {}),
        ("20231125180500", {}),
        ("1700935500.0", {}),
        ("1700935500000000", {"time_unit": "us"}),
        ("45255.753472222", {"time_unit": "excel"}),
    ],
)
def test_times_in_many_spellings(text, options):
    parsed = read(f'{HEADER}a,b,4,"{text}"\n', **options)
    assert timestamps.to_iso(parsed.rows["timestamp"].item()) == "2023-11-25T18:05:00Z"


@pytest.mark.parametrize(
    ("content", "message", "options", "rating_and_time"),
    [
        (
            "user,item,date\na,b,02/01/1970\n",
            "can't be told apart.*--date-order",
            {"date_order": "dmy"},
            (None, timestamps.DAY),
        ),
        (
            "user,item,date\na,b,1/13/1970\na,b,13/1/1970\n",
            "line 3.*line 2.*--date-order",
            {"date_order": "mdy"},
            (None, 12 * timestamps.DAY),
        ),
        ("user,item,date\na,b,45000\n", "--time-unit", {"time_unit": "s"}, (None, 45000 * timestamps.SECOND)),
        (
            "user,item,time\na,b,20240115\na,c,15000000\n",
            "line 2.*looks like a date.*line 3.*--time-unit s",
            {"time_unit": "s"},
            (None, 20240115 * timestamps.SECOND),
        ),
        ('user,item,rating\na,b,"1,250"\n', "--decimal", {"decimal": ","}, (1.25, None)),
        (
            "user,ware,rating\na,b,4\n",
            "'user', 'ware', 'rating'.*--column item_id=",
            {"columns": {"item_id": "ware"}},
            (4, None),
        ),
        ("user,movie_id,book_id\na,b,c\n", "could each be item_id", {"columns": {"item_id": "movie_id"}}, (None, None)),
        ("user,item,grade\na,b,2\n", "--column rating=grade", {"columns": {"rating": "grade"}}, (2, None)),
        ("user,item,liked\na,b,t\na,c,f\n", "--ignore liked", {"ignore": ["liked"]}, (None, None)),
        ("a,b\nc,d\n", "--no-header", {"header": False}, (None, None)),
        ('user\titem\tnote\na\tb\t"Al" said\n', "line 2.*--no-quotes", {"quotes": False}, (None, None)),
        ("user#item\na#b\n", "no user_id column", {"separator": "#"}, (None, None)),
    ],
)
def test_a_doubtful_file_is_refused_until_an_option_settles_it(content, message, options, rating_and_time):
    with pytest.raises(InvalidError, match=message):
        read(content)
    rows = read(content, **options).rows
    assert rows.select("user_id", "item_id").row(0) == ("a", "b")
    assert rows.select("rating", "timestamp").row(0) == rating_and_time


def test_columns_without_a_header_can_be_picked_by_number():
    rows = read("1700000000 b a 4\n", columns={"timestamp": "1", "user_id": "3"}).rows
    assert rows.select(NAMES).rows() == [("a", "b", 4, 1700000000 * timestamps.SECOND)]


def test_a_third_column_of_times_dates_likes():
    assert read("1,2,1700000000\n").rows.select(NAMES).rows() == [("1", "2", None, 1700000000 * timestamps.SECOND)]


@pytest.mark.parametrize(
    ("encoding", "item", "shown"), [("cp1251", "чай", r"ann,\xf7\xe0\xe9"), ("cp1252", "café", r"ann,caf\xe9")]
)
def test_no_other_encoding_is_guessed(encoding, item, shown):
    data = ("user,item\n" + "ann,tea\n" * 50_000 + f"ann,{item}\n").encode(encoding)
    with pytest.raises(InvalidError, match="--encoding cp1252") as refusal:
        read(data)
    assert f"line 50002 is not utf-8 text: {shown}\n" in str(refusal.value)
    assert read(data, encoding=encoding).rows["item_id"][-1] == item


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_stray_byte_in_utf8_is_shown_in_its_line(start, end):
    data = f"{start}user,item{end}Zoë,café{end}Zoë,t".encode() + b"\xff" + f"a{end}bob,tea".encode()
    with pytest.raises(InvalidError, match=r"line 3 is not utf-8.* text: Zoë,t\\xffa\n"):
        read(data)


def read_without_scale(ratings):
    return read("user,item,rating\n" + "".join(f"a,b,{rating}\n" for rating in ratings), scale=None)


@pytest.mark.parametrize(
    ("ratings", "strays"),
    [
        ([1, 2, 3, 4, 5] * 400, [55]),
        ([1, 2, 3, 4, 5] * 400, [6, -1, 555]),
        ([1, 3, 4, 5], [55]),
        ([*range(1, 11)] * 10, [11]),
        ([0, 1] * 20, [11]),
    ],
)
def test_a_few_stray_ratings_do_not_widen_the_scale(ratings, strays):
    parsed = read_without_scale(ratings + strays)
    assert parsed.rows["rating"].to_list() == ratings
    assert parsed.rejects["rating"].to_list() == [str(stray) for stray in strays]
    assert f"{min(ratings)} to {max(ratings)}; if it is right, pass --scale" in parsed.rejects["reason"][0]


@pytest.mark.parametrize(
    "ratings",
    [
        [*range(1, 101)],
        [*range(1, 11)],
        [*range(-10, 11)],
        [2, 3, 5, 4, 9],
        [1, 1, 1, 5],
        [1] * 200 + [-1],
        [1, 2, 3, 4, 5] * 40 + [0.5],
        [70, 80, 90] * 40 + [3],
    ],
)
def test_ratings_that_use_their_scale_are_no_strays(ratings):
    assert read_without_scale(ratings).rows["rating"].to_list() == ratings


def test_a_blank_rating_does_not_undo_the_rating_in_another_row():
    parsed = read(HEADER + "a,b,,5\na,b,1,10\na,b,,20\na,c,,20\n")
    assert parsed.rows.select("item_id", "rating").rows() == [("b", 1), ("c", None)]
    assert parsed.notes["skipped_as_blank"] == 2
    one_line = '[{"user": 1, "item": 2, "rating": 1}, {"user": 1, "item": 2, "rating": null}]'
    assert read(one_line).rows["rating"].to_list() == [1]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("user,item\n1.0,a\n2.0,b\n", "user_id may have been saved as a number"),
        ("user,item\na,9.78031E+12\n", "item_id may have been saved as a number"),
        ("user,item,when\na,b,2023-01-01\n", "--column timestamp=when"),
        ("user,item,rating\na,b,4\na,c,\n", "rows without a rating (1) are likes"),
    ],
)
def test_likely_mistakes_are_pointed_out(content, warning):
    (found,) = read(content).notes["warnings"]
    assert warning in found
