"""A time means the same in a request and in a file. A request's values go through `parse_timestamp`."""

import io
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade_errors import InvalidError
from storage.files import ReadOptions, read_ratings
from storage.values import timestamps


def in_a_request(value):
    try:
        return timestamps.parse_timestamp(value)
    except InvalidError:
        return None


def in_a_file(values):
    """Return the time that each value has in one JSON Lines file, or None where its row is bad."""
    records = [{"user_id": "a", "item_id": "b", "timestamp": value} for value in values]
    data = "\n".join(json.dumps(record) for record in records).encode()
    parsed = read_ratings(io.BytesIO(data), ReadOptions())
    by_line = dict(parsed.rows.select("line", "timestamp").rows())
    return [by_line.get(line) for line in range(1, len(values) + 1)]


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (20240115, "2024-01-15T00:00:00Z"),
        (20240115.0, "2024-01-15T00:00:00Z"),
        ("20240115", "2024-01-15T00:00:00Z"),
        (20240115093000, "2024-01-15T09:30:00Z"),
        ("20240115T0930", "2024-01-15T09:30:00Z"),
        ("2024-W03-1", "2024-01-15T00:00:00Z"),
        ("2024-01-15 09:30", "2024-01-15T09:30:00Z"),
        ("2024-01-15T09:30:00.1234567+05:30", "2024-01-15T04:00:00.123456Z"),
        ("2024-01-15T09:30:00+05:30:15", "2024-01-15T03:59:45Z"),
        (1705311000, "2024-01-15T09:30:00Z"),
        ("+1705311000.5", "2024-01-15T09:30:00.500000Z"),
        ("1.705311e9", "2024-01-15T09:30:00Z"),
        (1705311000123, "2024-01-15T09:30:00.123000Z"),
        ("86400000", "1972-09-27T00:00:00Z"),
        (0, "1970-01-01T00:00:00Z"),
        ("1900-01-01", "1900-01-01T00:00:00Z"),
    ],
)
def test_a_time_means_the_same_in_a_request_and_in_a_file(value, meaning):
    assert timestamps.to_iso(in_a_request(value)) == meaning
    assert in_a_file([value]) == [in_a_request(value)]


@pytest.mark.parametrize(
    "value",
    [
        20241301,
        20240115093060,
        "2016-12-31T23:59:60Z",
        "2024-01-15T09:30:00+24:00",
        "1899-12-31T23:59:59Z",
        "2999-01-01",
        1705311000000000,
        "١٧٠٥٣١١٠٠٠",
        "1_705_311_000",
        "inf",
        "nan",
        "1e999",
        True,
        [1705311000],
    ],
)
def test_a_bad_time_is_refused_in_a_request_and_in_a_file(value):
    assert in_a_request(value) is None
    assert in_a_file([value]) == [None]


def test_a_compact_date_is_a_date_whatever_stands_beside_it():
    times = in_a_file([0, 1705311000, 20240115])
    assert timestamps.to_iso(times[-1]) == "2024-01-15T00:00:00Z"


def test_a_time_in_the_future_is_allowed_only_where_one_is_asked_for():
    next_week = timestamps.to_iso(timestamps.now() + 7 * timestamps.DAY)
    assert timestamps.to_iso(timestamps.parse_timestamp(next_week, future=True)) == next_week
    with pytest.raises(InvalidError, match="more than a day ahead"):
        timestamps.parse_timestamp(next_week)
    with pytest.raises(InvalidError, match="more than a year ahead"):
        timestamps.parse_timestamp("2999-01-01", future=True)


moments = st.datetimes(datetime(1890, 1, 1), datetime(2025, 1, 1))
iso_texts = st.builds(
    lambda moment, separator, clock, zone: moment.strftime(f"%Y-%m-%d{separator}{clock}") + zone,
    moments,
    st.sampled_from("T "),
    st.sampled_from(["%H:%M", "%H:%M:%S", "%H:%M:%S.5", "%H:%M:%S.%f", "%H:%M:%S.%f999", "%H:%M:60", "24:%M:%S"]),
    st.sampled_from(["", "Z", "+00", "-0330", "+05:30", "-23:59", "+24:00"]),
)
# Small counts are left out, since a file that has them beside compact dates is refused as a whole.
numbers = st.one_of(
    st.integers(10**8, 17 * 10**8),
    st.integers(10**11, 17 * 10**11),
    st.floats(10**8, 17 * 10**8),
    st.floats(-3 * 10**12, 0),
    st.integers(19_000_000, 20_250_000),
    moments.filter(lambda moment: moment.year >= 1900).map(lambda moment: int(f"{moment:%Y%m%d%H%M%S}")),
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(iso_texts | numbers | numbers.map(str), min_size=10, max_size=30))
def test_a_column_of_times_is_read_as_each_would_be_in_a_request(values):
    assert in_a_file(values) == [in_a_request(value) for value in values]
