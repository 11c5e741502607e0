import io
import json
from datetime import date

import polars as pl
import pytest

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_entities


def read(content, kind="items", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_entities(io.BytesIO(data), ReadOptions(**options), kind)


def attributes(parsed):
    return [json.loads(text) for text in parsed.rows["attributes"]]


def column(cells, name="x", **options):
    """Read a CSV file of items whose one attribute has these cells."""
    frame = pl.DataFrame({"id": range(len(cells)), name: cells})
    return read(frame.write_csv(), **options)


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "2.50", "-3e2", "", "n/a", "#DIV/0!"], "number", [1, 2.5, -300, None, None, None]),
        (["9007199254740993"], "number", [9007199254740993]),
        (["1.234,5", "2,25"], "number", [1234.5, 2.25]),
        (["$1,234.50", "-$3.00"], "number", [1234.5, -3]),
        (["$1", "€1"], "text", ["$1", "€1"]),
        (["007", "12"], "text", ["007", "12"]),
        (["NA", "NO", "DE"], "text", ["NA", "NO", "DE"]),
        (["F", "F"], "text", ["F", "F"]),
        (["t", "f", "TRUE", "no"], "boolean", [True, False, True, False]),
        (["a|b", "c", "a | d|"], "tags", [["a", "b"], ["c"], ["a", "d"]]),
        (["12|45", "7"], "tags", [["12", "45"], ["7"]]),
        (['{a,"b, \\"c\\"",NULL}', "{}"], "tags", [["a", 'b, "c"'], []]),
        (['["\\u00e9", "1"]', "['it\\'s']"], "tags", [["é", "1"], ["it's"]]),
        (["{007,12}"], "tags", [["007", "12"]]),
        (["[live]", "[demo]"], "text", ["[live]", "[demo]"]),
        (["{0.5,1}", "[2, 1e-07]"], "vector", [[0.5, 1], [2, 1e-7]]),
        (["0.5|1", "-2|3"], "vector", [[0.5, 1], [-2, 3]]),
        (["17.08.1959", "01.02.2003"], "date", ["1959-08-17", "2003-02-01"]),
        (["2024-03-14 09:30:00.12+01"], "date", ["2024-03-14T08:30:00.120000Z"]),
        (["１２", "3．5", "4"], "number", [12, 3.5, 4]),
        (["a, b", "b, c, a", "c", "c,b"], "tags", [["a", "b"], ["b", "c", "a"], ["c"], ["c", "b"]]),
        (["1.2.10"], "text", ["1.2.10"]),
    ],
)
def test_a_column_gets_the_type_of_its_cells(cells, kind, values):
    parsed = column(cells)
    assert parsed.notes["types"] == {"x": kind}
    assert [found.get("x") for found in attributes(parsed)] == values


def test_titles_stay_text():
    assert attributes(column(["1984", "300"], "title")) == [{"title": "1984"}, {"title": "300"}]


@pytest.mark.parametrize("name", ["Tags", "product_tags", "metaKeywords", "Genre"])
@pytest.mark.parametrize("cell", ["green, clay", "green;clay", "green|clay"])
def test_a_column_that_is_named_as_a_list_is_split(name, cell):
    assert attributes(column([cell, "sand"], name)) == [{name: ["green", "clay"]}, {name: ["sand"]}]


@pytest.mark.parametrize(
    "cells",
    [
        ["Portland, OR", "Salem, OR", "Portland, ME", "Singapore", "New York, New York"],
        ["James, Henry", "Henry, James", "Davis, Miles"],
        ["Small, light, and green.", "Light, but strong.", "A mug."],
        ["Acme, Inc.", "Bolt, Inc.", "Acme"],
    ],
    ids=["places", "people", "prose", "firms"],
)
def test_commas_in_other_text_make_no_tags(cells):
    assert [found["x"] for found in attributes(column(cells))] == cells


def test_an_infinity_is_a_bad_row_among_numbers():
    parsed = column(["1", "inf", "2"])
    assert attributes(parsed) == [{"x": 1}, {"x": 2}]
    assert parsed.rejects["reason"].to_list() == ["x: 'inf' is not a valid number value"]


def test_one_bar_in_free_text_makes_no_tags():
    parsed = column([f"Song {number}" for number in range(20)] + ["Either|Or"])
    assert attributes(parsed)[-1] == {"x": "Either|Or"}
    assert "--type x=tags" in parsed.notes["warnings"][0]


def test_rare_tag_lists_are_known_by_their_tags():
    assert attributes(column(["jazz", "soul"] * 10 + ["jazz|soul"]))[0] == {"x": ["jazz"]}


def test_a_stray_word_among_numbers_is_reported_or_refused():
    cells = ["1", "2", "about 3"]
    assert "line 4 has 'about 3'" in column(cells).notes["warnings"][0]
    parsed = column(cells, types={"x": "number"})
    assert attributes(parsed) == [{"x": 1}, {"x": 2}]
    assert parsed.rejects.select("line", "reason").rows() == [(4, "x: 'about 3' is not a valid number value")]


@pytest.mark.parametrize(
    ("content", "option"), [("id;x\na;1.234\n", "--decimal"), ("id,x\na,1/2/2003\n", "--date-order")]
)
def test_doubtful_attributes_are_refused(content, option):
    with pytest.raises(InvalidError, match=option):
        read(content)


def test_json_cells_become_attributes():
    parsed = read('id,attributes,size\na,"{""year"": ""1959""}","{""w"": 2, ""box"": {""h"": 3}}"\n')
    assert attributes(parsed) == [{"year": "1959", "size.w": 2, "size.box.h": 3}]


def test_every_format_gives_the_same_items(workbook):
    frame = pl.DataFrame(
        {
            "Product ID": ["007", "NA"],
            "tags": ["a|b", "c"],
            "price": [1.5, None],
            "new": [True, False],
            "since": [date(2020, 1, 2), date(2021, 3, 4)],
            "Hidden": [True, None],
        }
    )
    parquet = io.BytesIO()
    frame.write_parquet(parquet)
    sheet = workbook(Items=[["Catalogue"], [], frame.columns, *frame.rows()])
    for content in (frame.write_csv(), frame.write_ndjson(), frame.write_json(), parquet.getvalue(), sheet):
        assert read(content).rows.select("id", "attributes", "hidden").rows() == [
            ("007", '{"new":true,"price":1.5,"since":"2020-01-02","tags":["a","b"]}', True),
            ("NA", '{"new":false,"since":"2021-03-04","tags":["c"]}', None),
        ]


def test_a_workbook_may_hold_numbers_and_numbers_as_text(workbook):
    data = workbook(Items=[["id", "x", "y"], ["a", 1.234, "1.200"], ["b", 2, "1.234,5"], ["c", 3, 7]])
    for decimal in (None, ","):
        assert attributes(read(data, decimal=decimal)) == [
            {"x": 1.234, "y": 1200},
            {"x": 2, "y": 1234.5},
            {"x": 3, "y": 7},
        ]


def test_a_workbook_number_is_never_read_as_thousands(workbook):
    parsed = read(workbook(Items=[["id", "x"], ["a", 1.234], ["b", "1,5"], ["c", "2,5"]]), types={"x": "number"})
    assert attributes(parsed) == [{"x": 1.5}, {"x": 2.5}]
    assert parsed.rejects["line"].to_list() == [2]


def test_a_json_column_takes_its_usual_type_and_an_attributes_object_is_exact():
    parsed = read('{"id": 1, "x": "12"}\n{"id": 2, "x": 12}\n{"id": 3, "attributes": {"x": "a|b"}, "hidden": false}\n')
    assert attributes(parsed) == [{"x": 12}, {"x": 12}, {"x": "a|b"}]


def test_json_strings_may_be_dates_or_stand_for_no_number():
    parsed = read('{"id": 1, "day": "14.03.2024", "n": "n/a", "zip": "10002"}\n{"id": 2, "day": "2.11.2023", "n": 1}\n')
    assert attributes(parsed) == [{"day": "2024-03-14", "zip": "10002"}, {"day": "2023-11-02", "n": 1}]


def test_users_are_never_hidden():
    assert read("user,hidden\nann,t\n", "users").rows.select("attributes", "hidden").rows() == [
        ('{"hidden":true}', None)
    ]


def test_ignored_and_nameless_columns_are_no_attributes():
    parsed = read(",id,artist_id,email\n0,a,b,c\n", ignore=["email"])
    assert parsed.rows["id"].item() == "a"
    assert attributes(parsed) == [{"artist_id": "b"}]
    assert parsed.notes["ignored"] == ["column_1", "email"]


def test_without_a_header_the_id_comes_first():
    assert attributes(read('1::"Hi" (1995)::a|b\n')) == [{"column_2": '"Hi" (1995)', "column_3": ["a", "b"]}]


def test_a_value_is_not_taken_for_the_header():
    with pytest.raises(InvalidError, match="'code', 'kind'"):
        read("code,kind\nx,product\ny,service\n")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (f"id,x\na,b\nc,{'x' * 70_000}\n", "the limit is 65536"),
        ("id,n\na,1\nTotal,1\n", "row of totals"),
        ("id,attributes\na,{}\nb,{oops\n", "is not a JSON object"),
        ('{"id": "a"}\n\n{"id": "b", "x": [1, "a"]}\n', "attributes.x: must be"),
        ('{"id": "a"}\n\n{"id": "b", "x": 1, "attributes": {"x": 2}}\n', "given twice"),
    ],
    ids=["too large", "totals", "broken JSON", "mixed list", "twice"],
)
def test_a_bad_row_is_set_aside_with_its_cause(content, reason):
    parsed = read(content)
    assert parsed.rows["id"].to_list() == ["a"]
    assert parsed.rejects["line"].to_list() == [3]
    assert reason in parsed.rejects["reason"].item()
