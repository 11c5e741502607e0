"""An id means the same in a request and in a file. A request's values go through `parse_id`."""

import io
from decimal import Decimal

import orjson
import polars as pl
import pytest

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_ratings
from storage.values.ids import parse_id


def user_ids_in(data):
    parsed = read_ratings(io.BytesIO(data), ReadOptions())
    return parsed.rows["user_id"].to_list()


def json_row(spelling):
    return f'{{"user_id": {spelling}, "item_id": "a"}}'.encode()


@pytest.mark.parametrize(
    ("spelling", "meaning"),
    [
        ("42", "42"),
        ("42.0", "42"),
        ("4.2e1", "42"),
        ("-0.0", "0"),
        ("1e15", "1000000000000000"),
        ("9007199254740993", "9007199254740993"),
        ('"42"', "42"),
        ('"42.0"', "42.0"),
        ('"042"', "042"),
        ('" 42"', " 42"),
    ],
)
def test_an_id_means_the_same_in_a_request_and_in_a_file(spelling, meaning):
    assert parse_id(orjson.loads(spelling)) == meaning
    assert user_ids_in(json_row(spelling)) == [meaning]


@pytest.mark.parametrize(
    "spelling", ["4.5", "1e16", "true", "[1]", "null", '""', '"a\\u0000"', pytest.param(f'"{"é" * 257}"', id="long")]
)
def test_a_bad_id_is_refused_in_a_request_and_in_a_file(spelling):
    with pytest.raises(InvalidError):
        parse_id(orjson.loads(spelling))
    assert user_ids_in(json_row(spelling)) == []


@pytest.mark.parametrize(
    ("values", "ids"),
    [
        ([42.0, 4.5, float("nan")], ["42"]),
        ([Decimal("42.00"), Decimal("4.50")], ["42"]),
        ([Decimal(10**30)], [str(10**30)]),
    ],
)
def test_whole_numbers_in_parquet_are_ids(values, ids):
    stream = io.BytesIO()
    pl.DataFrame({"user_id": values, "item_id": "a"}).write_parquet(stream)
    assert user_ids_in(stream.getvalue()) == ids


def test_a_csv_cell_is_text_even_if_it_looks_like_a_number():
    assert user_ids_in(b"user_id,item_id\n42,a\n42.0,a\n042,a\n") == ["42", "42.0", "042"]
