import json

import pytest

ORDERS = """user_id,item_id,event,timestamp,count,value,basket_id,list_id
ann,mug,purchase,1700000000,2,19.9,=7,L1
ann,mug,purchase,1700000000,1,0.1,=7,L1
ann,mug,star,1700000001,,,,
ann,tea,share,,40,,,
bob,tea,dislike,1700000002,,,,
"""


def imported(cascade, text, *options):
    """Import the text as ratings, and return the command's summary."""
    return json.loads(cascade("import", "ratings", "-", "--json", *options, stdin=text).stdout)


def events_of(api, user):
    rows = api.ok("GET", f"/users/{user}/events")["items"]
    return {(row["item_id"], row["event"]): row["count"] for row in rows}


def test_unknown_events_stop_the_import_until_they_are_explained(cascade, api):
    error = cascade("import", "ratings", "-", stdin=ORDERS, code=1).stderr
    assert "--event star=KNOWN --event share=KNOWN" in error
    cascade("import", "ratings", "-", "--event", "star=like", "--event", "share=7", stdin=ORDERS, code=1)
    assert api.history("ann") == {}

    imported(cascade, ORDERS, "--event", "star=like", "--event", "share=0.7")
    assert events_of(api, "ann") == {("mug", "purchase"): 3, ("mug", None): 1, ("tea", "share"): 40}
    assert api.ok("GET", "/admin/scale")["events"]["share"] == 0.7
    assert imported(cascade, ORDERS, "--event", "star=like")["file"]["events"]["share"] == 1


def test_counts_are_stored_as_plays_and_lowered_only_on_request(cascade, api):
    assert "play events" in cascade("import", "ratings", "-", stdin="user,item,plays\nann,a,9500\n").stdout
    imported(cascade, "user,item,plays\nann,a,3\n")
    assert events_of(api, "ann") == {("a", "play"): 9500}
    imported(cascade, "user,item,plays\nann,a,3\n", "--replace")
    assert events_of(api, "ann") == {("a", "play"): 3}


def test_a_file_of_nothing_but_returns_stores_nothing(cascade, api):
    summary = imported(cascade, "user,item,quantity\nann,a,-1\n")
    assert summary["rows"] == 0
    assert summary["file"]["skipped_as_returns"] == 1
    assert api.history("ann") == {}


def test_a_blank_rating_does_not_turn_a_stored_rating_into_a_like(cascade, api):
    imported(cascade, "user,item,rating,timestamp\nann,a,1,10\n", "--scale", 1, 5)
    summary = imported(cascade, "user,item,rating,timestamp\nann,a,,20\nann,b,,20\n")
    assert summary["skipped_as_rated"] == 1
    assert api.history("ann") == {"a": 1, "b": None}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_exported_events_import_into_an_equal_store(cascade, variables, tmp_path, suffix):
    first = tmp_path / f"first.{suffix}"
    second = tmp_path / f"second.{suffix}"
    imported(cascade, "user,item,rating,timestamp\nann,mug,1,10\n", "--scale", 1, 5)
    imported(cascade, ORDERS, "--event", "star=like", "--event", "share=0.7")
    cascade("export", "ratings", first)

    variables.update(CASCADE_HOME=str(tmp_path / "other"), CASCADE_DATABASE_URL="")
    summary = json.loads(cascade("import", "ratings", first, "--event", "share=0.7", "--json").stdout)
    assert summary["rows"] == 5
    cascade("export", "ratings", second)
    assert second.read_bytes() == first.read_bytes()


def test_a_first_import_stores_what_a_later_one_does(cascade):
    rows = ["a,5,,1700000000", "a,3,,1700000001", "a,,view,1700000000", "a,,view,1700000000", "b,,impression,", "b,,,"]
    for user_id in ("first", "later"):
        lines = ["user_id,item_id,rating,event,timestamp", *(f"{user_id},{row}" for row in rows)]
        cascade("import", "ratings", "-", stdin="\n".join(lines))
    exported = [line.partition(",") for line in cascade("export", "ratings", "-").stdout.splitlines()]
    first, later = ([row for user_id, _, row in exported if user_id == name] for name in ("first", "later"))
    assert len(first) == 4
    assert first == later


def test_equal_rows_keep_the_list_id_that_only_one_of_them_has(api, cascade):
    lines = [("mug", "L1"), ("mug", None), ("pot", None), ("pot", "L2"), ("tea", None)]
    order = {"event": "purchase", "timestamp": 1700000000}
    rows = [order | {"item_id": item_id, "list_id": list_id} for item_id, list_id in lines]
    api.ok("POST", "/ratings", [row | {"user_id": "ann"} for row in rows])
    imported(cascade, "\n".join(json.dumps(row | {"user_id": "bob"}) for row in rows))
    for user_id in ("ann", "bob"):
        stored = api.ok("GET", f"/users/{user_id}/events")["items"]
        assert {row["item_id"]: row["list_id"] for row in stored} == {"mug": "L1", "pot": "L2", "tea": None}
