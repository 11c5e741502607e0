import csv
import io
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade_errors import InvalidError
from storage.files import (
    ReadOptions,
    read_entities,
    read_ratings,
    write_entities,
    write_frames,
    write_ratings,
    write_rejects,
)
from storage.files.ratings import SCHEMA
from storage.values import timestamps
from storage.values.attributes import encode_attributes

SUFFIXES = [".csv", ".jsonl", ".parquet"]
ENTITIES = {"id": pl.String, "attributes": pl.String, "hidden": pl.Boolean}
QUICK = settings(max_examples=60, deadline=None, derandomize=True, database=None)

awkward = st.text(" \t\r\n'\"=+-@,;|:{[\\é07a\ufeff\xa0", min_size=1, max_size=5)
words = st.sampled_from(["007", "NA", "null", "1e5", "1.0", "true", "user_id", "item_id", "Total", "a|b", "{a,b}"])
ids = awkward | words | st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=8)
numbers = st.integers(-(2**63) + 1, 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)
values = ids | st.just("") | numbers | st.booleans() | st.lists(ids, max_size=3) | st.lists(numbers, max_size=3)
attributes = st.dictionaries(ids, values, max_size=4).map(encode_attributes)
times = st.none() | st.integers(timestamps.EARLIEST, 1_700_000_000 * timestamps.SECOND)
rated = st.tuples(st.floats(-10, 10), st.none(), st.none() | st.just(1))
happened = st.tuples(st.none(), st.sampled_from([None, "view", "-own"]), st.none() | st.integers(1, 10**9))
details = st.tuples(st.none() | st.floats(-1e15, 1e15), st.none() | ids, st.none() | ids)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


@pytest.mark.parametrize("suffix", SUFFIXES)
@QUICK
@given(st.lists(st.tuples(ids, ids, rated | happened, times, details), min_size=1, max_size=6))
def test_exported_ratings_import_back_unchanged(folder, suffix, drawn):
    rows = [(user, item, rating, time, event, count, *rest) for user, item, (rating, event, count), time, rest in drawn]
    frame = pl.DataFrame(rows, SCHEMA, orient="row")
    path = folder / f"ratings{suffix}"
    assert write_ratings(path, frame.iter_slices(4)) == len(rows)
    parsed = read_ratings(path, ReadOptions(), (-10, 10), events=["view", "-own"])
    assert parsed.rows.drop("line").rows() == rows


@pytest.mark.parametrize("suffix", SUFFIXES)
@QUICK
@given(st.sampled_from(["items", "users"]), st.lists(st.tuples(ids, attributes, st.booleans()), min_size=1, max_size=4))
def test_exported_entities_import_back_unchanged(folder, suffix, kind, drawn):
    rows = [(name, encoded, hidden if kind == "items" else None) for name, encoded, hidden in drawn]
    path = folder / f"{kind}{suffix}"
    frame = pl.DataFrame(rows, ENTITIES, orient="row")
    assert write_entities(path, kind, frame.iter_slices(3)) == len(rows)
    parsed = read_entities(path, ReadOptions(), kind)
    assert parsed.rows.select(list(ENTITIES)).rows() == rows
    assert parsed.rows["replaces"].all()


def test_exported_ratings_have_the_api_field_names_and_iso_times():
    stream = io.BytesIO()
    frame = pl.DataFrame([("ann", "007", 4.5, 1710408600120000, None, 1, None, None, "L")], SCHEMA, orient="row")
    write_ratings(stream, [frame])
    assert stream.getvalue().decode().splitlines() == [
        "user_id,item_id,rating,timestamp,event,count,value,basket_id,list_id",
        "ann,007,4.5,2024-03-14T09:30:00.120Z,,1,,,L",
    ]


def test_exported_json_lines_hold_attributes_as_an_object(tmp_path):
    path = tmp_path / "items.jsonl"
    frame = pl.DataFrame([("a", '{"n":1}', False)], ENTITIES, orient="row")
    write_entities(path, "items", [frame])
    assert path.read_text() == '{"item_id":"a","attributes":{"n":1},"hidden":false}\n'


def test_no_csv_cell_starts_a_formula():
    texts = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"]
    frame = pl.DataFrame({"=name": texts, "kind": pl.Series(texts, dtype=pl.Categorical), "n": -1, "tags": [["a"]] * 8})
    stream = io.BytesIO()
    write_frames(stream, [frame], frame.schema)
    written = io.StringIO(stream.getvalue().decode(), newline="")
    header, *rows = csv.reader(written)
    assert header == ["'=name", "kind", "n", "tags"]
    assert rows == [[f"'{text}", f"'{text}", "-1", '["a"]'] for text in texts]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_export_of_nothing_is_a_file_without_rows(tmp_path, suffix):
    path = tmp_path / f"none{suffix.upper()}"
    assert write_ratings(path, []) == 0
    with pytest.raises(InvalidError, match="no rows"):
        read_ratings(path, ReadOptions(), None)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_export_leaves_the_old_file_and_nothing_else(tmp_path, suffix):
    def frames():
        yield pl.DataFrame({"n": [1]})
        raise RuntimeError("the source broke")

    path = tmp_path / f"table{suffix}"
    path.write_text("old")
    with pytest.raises(RuntimeError, match="the source broke"):
        write_frames(path, frames(), {"n": pl.Int64})
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_and_its_draft_is_private(tmp_path, suffix, mode):
    path = tmp_path / f"table{suffix}"
    path.touch()
    path.chmod(mode)

    def frames():
        drafts = set(tmp_path.iterdir()) - {path}
        assert {draft.stat().st_mode & 0o077 for draft in drafts} == {0}
        yield pl.DataFrame({"n": [1]})

    write_frames(path, frames(), {"n": pl.Int64})
    assert path.stat().st_mode & 0o777 == mode


def test_an_export_to_a_link_replaces_the_file_behind_it(tmp_path):
    path = tmp_path / "table.csv"
    path.touch()
    link = tmp_path / "link.csv"
    link.symlink_to(path)
    write_frames(link, [], {"n": pl.Int64})
    assert link.is_symlink()
    assert path.read_text() == "n\n"


@pytest.mark.parametrize(("name", "message"), [("a.txt", ".csv, .jsonl, .parquet"), ("no/a.csv", "cannot write")])
def test_a_target_that_cannot_be_written_is_refused(tmp_path, name, message):
    with pytest.raises(InvalidError, match=message):
        write_frames(tmp_path / name, [], {"n": pl.Int64})


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
@pytest.mark.parametrize(
    "original",
    [
        "id;line;reason;year;hidden\na;x;y;1999;no\n-b;x;y;2001;maybe\n",
        '{"id": "a"}\n{"id": "-b", "line": "x", "reason": "y", "year": 2001, "hidden": "maybe"}\n',
    ],
)
def test_a_rejects_file_can_be_mended_and_imported(tmp_path, original, suffix):
    path = tmp_path / f"rejects{suffix}"
    parsed = read_entities(io.BytesIO(original.encode()), ReadOptions(), "items")
    assert write_rejects(path, parsed) == 1
    assert "hidden: 'maybe' is neither true nor false" in path.read_text()
    path.write_text(path.read_text().replace("maybe", "yes"))
    rows = read_entities(path, ReadOptions(), "items").rows
    assert rows.select(list(ENTITIES)).rows() == [("-b", '{"line":"x","reason":"y","year":2001}', True)]


def test_rejects_from_a_file_without_a_header_gain_one(tmp_path):
    path = tmp_path / "rejects.csv"
    parsed = read_ratings(io.BytesIO(b"1::2::3\n4::5::55\n"), ReadOptions(), (1, 5))
    write_rejects(path, parsed)
    assert read_ratings(path, ReadOptions(), None).rows.select("user_id", "item_id", "rating").rows() == [
        ("4", "5", 55)
    ]


def test_the_options_load_without_polars():
    code = "import sys; from storage.files import ReadOptions; sys.exit('polars' in sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(Path(timestamps.__file__).parents[2])}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0
