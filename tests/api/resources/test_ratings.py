import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clients import path

DEEPLY_NESTED = b"[" * 1000 + b"]" * 1000


def test_a_rating_creates_its_user_and_item(api):
    receipt = api.rate("ann", "blue", 4.5, timestamp="2024-03-14T10:30:00+01:00")
    assert receipt == {"received": 1, "skipped": 0}

    (row,) = api.ok("GET", "/users/ann/ratings")["items"]
    assert row["item_id"] == "blue"
    assert row["rating"] == 4.5
    assert row["timestamp"] == "2024-03-14T09:30:00Z"
    assert api.ok("GET", "/items/blue") == {"item_id": "blue", "attributes": {}, "hidden": False}
    assert api.ok("GET", "/users/ann") == {"user_id": "ann", "attributes": {}}


def test_timestamps_may_be_iso_seconds_or_milliseconds(api):
    spellings = ["2024-03-14T09:30:00Z", "2024-03-14 09:30", 1710408600, 1710408600000, "1710408600"]
    for item, timestamp in enumerate(spellings):
        api.rate("ann", item, timestamp=timestamp)
    rows = api.ok("GET", "/users/ann/ratings")["items"]
    assert [row["timestamp"] for row in rows] == ["2024-03-14T09:30:00Z"] * len(spellings)


def test_a_compact_date_is_a_date(api):
    api.rate("ann", "a", timestamp="20240115")
    (row,) = api.ok("GET", "/users/ann/ratings")["items"]
    assert row["timestamp"] == "2024-01-15T00:00:00Z"


def test_the_same_pair_twice_in_one_batch_keeps_the_newest_then_the_last(api):
    rows = [
        {"user_id": "ann", "item_id": "a", "rating": 1, "timestamp": None},
        {"user_id": "ann", "item_id": "a", "rating": 2, "timestamp": None},
        {"user_id": "ann", "item_id": "b", "rating": 3, "timestamp": 2000},
        {"user_id": "ann", "item_id": "b", "rating": 4, "timestamp": 1000},
        {"user_id": "ann", "item_id": "c", "rating": 1, "timestamp": 1000},
        {"user_id": "ann", "item_id": "c", "rating": 5, "timestamp": 1000},
    ]
    api.ok("POST", "/ratings", rows)
    assert api.history("ann") == {"a": 2, "b": 3, "c": 5}


def test_a_late_older_rating_does_not_overwrite_a_newer_one(api):
    api.rate("ann", "a", 5, timestamp=2000)
    api.rate("ann", "a", 1, timestamp=1000)
    assert api.history("ann") == {"a": 5}
    api.rate("ann", "a", 3, timestamp=2000)
    assert api.history("ann") == {"a": 3}


def test_42_is_the_text_42_but_007_is_not_7(api):
    api.rate(42, 7, 1)
    api.rate("42", "7", 2)
    api.rate("42", "007", 3)
    assert api.history(42) == {"7": 2, "007": 3}


def test_any_text_is_an_id(api):
    names = [
        "a/b",
        "a/ratings",
        "/",
        "a%2Fb",
        "100%",
        "Ünï 😀",
        " a ",
        "a?b#c",
        "a+b",
        "null",
        "'; --",
        'a"\\\n',
        "😀" * 256,
    ]
    for name in names:
        api.rate(name, name, 4)
        assert api.history(name) == {name: 4}
        assert api.ok("GET", path("items", name))["item_id"] == name
        assert api.answer(name)["user_id"] == name
        api.ok("DELETE", path("users", name, "ratings", name))
        assert api.history(name) == {}


def test_a_bad_row_is_named_and_nothing_is_stored(api):
    good = {"user_id": "ann", "item_id": "a"}
    faults = [
        ("rating", 55, "55 is off the scale 1 to 5"),
        ("rating", "good", "number"),
        ("rating", True, "number"),
        ("rating", "nan", "nan"),
        ("item_id", "", "1 to 256"),
        ("item_id", "x" * 257, "1 to 256"),
        ("item_id", "a\0", "NUL"),
        ("user_id", 1.5, "text"),
        ("user_id", None, "null"),
        ("timestamp", "yesterday", "ISO 8601"),
        ("timestamp", time.time() + 2 * 86400, "ahead"),
        ("score", 4, "Unknown"),
    ]
    for field, value, cause in faults:
        reply = api.call("POST", "/ratings", [good, good | {field: value}])
        assert reply.fault == (422, f"[1].{field}")
        assert cause in reply.body["error"]["message"]
    assert api.ok("GET", "/users")["total"] == 0
    assert api.ok("GET", "/items")["total"] == 0


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(b"{", 400, id="cut short"),
        pytest.param(b"\xff", 400, id="not UTF-8"),
        pytest.param(b"[" * 100_000, 400, id="endless nesting"),
        pytest.param(b"3", 422, id="a number"),
        pytest.param(b"null", 422, id="null"),
        pytest.param([dict.fromkeys(range(100_000), 1)], 422, id="too many fields"),
        pytest.param(b" " * (2**24 + 1), 413, id="too large"),
    ],
)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_body_that_is_not_ratings_is_refused(api, body, status):
    assert api.call("POST", "/ratings", body).fault == (status, "body")


@pytest.mark.parametrize(("count", "status", "stored"), [(0, 200, 0), (10_000, 200, 10_000), (10_001, 422, 0)])
def test_a_batch_holds_up_to_ten_thousand_rows(api, count, status, stored):
    rows = [{"user_id": "ann", "item_id": number} for number in range(count)]
    assert api.call("POST", "/ratings", rows).status == status
    assert api.ok("GET", "/users/ann/ratings")["total"] == stored


def test_history_is_paged_newest_first(api):
    api.ok("POST", "/ratings", [{"user_id": "ann", "item_id": day, "timestamp": day * 86400} for day in range(5)])
    page = api.ok("GET", "/users/ann/ratings?n=2&offset=1")
    assert [row["item_id"] for row in page["items"]] == ["3", "2"]
    assert page["total"] == 5


def test_a_withdrawn_rating_stays_withdrawn_until_a_newer_one(api):
    api.rate("ann", "a", 5, timestamp=1000)
    api.ok("DELETE", "/users/ann/ratings/a")
    assert api.call("DELETE", "/users/ann/ratings/a").fault == (404, "item_id")
    assert api.rate("ann", "a", 5, timestamp=1000)["skipped"] == 1
    assert api.history("ann") == {}
    api.rate("ann", "a", 2)
    assert api.history("ann") == {"a": 2}


def test_old_rows_do_not_bring_back_a_deleted_user(api):
    api.rate("ann", "a", 5, timestamp=1000)
    api.ok("DELETE", "/users/ann")
    assert api.rate("ann", "b", 5, timestamp=1000)["skipped"] == 1
    assert api.call("GET", "/users/ann").status == 404
    assert api.call("GET", "/items/b").status == 404
    api.rate("ann", "c", 3)
    assert api.history("ann") == {"c": 3}


def test_the_scale_can_change_unless_it_strands_ratings(api):
    api.rate("ann", "a", 5)
    changed = api.ok("PATCH", "/admin/scale", {"low": 0, "high": 10})
    assert (changed["low"], changed["high"], changed["like"]) == (0, 10, 7)
    api.rate("ann", "b", 9)
    assert api.ok("PATCH", "/admin/scale", {"like": 8})["high"] == 10
    assert api.call("PATCH", "/admin/scale", {"high": 5}).fault == (422, "scale")
    assert api.call("PATCH", "/admin/scale", {"like": 11}).fault == (422, "like")
    assert api.ok("GET", "/admin/scale")["like"] == 8


def test_simultaneous_writes_each_get_their_own_receipt(api):
    api.rate("gone", "a")
    api.ok("DELETE", "/users/gone")
    users = ["gone" if number % 5 == 0 else f"user-{number}" for number in range(60)]
    with ThreadPoolExecutor(12) as pool:
        receipts = list(pool.map(lambda user: api.rate(user, "a", timestamp=1000), users))
    for user, receipt in zip(users, receipts, strict=True):
        assert receipt["skipped"] == (1 if user == "gone" else 0)
    assert api.ok("GET", "/users")["total"] == 48


@pytest.mark.parametrize("url", ["/users/ann/ratings/a", "/users/ann"])
def test_a_deletion_covers_a_row_that_was_dated_ahead(api, url):
    ahead = time.time() + 3600
    api.rate("ann", "a", 5, timestamp=ahead)
    api.ok("DELETE", url)
    assert api.rate("ann", "a", 5, timestamp=ahead)["skipped"] == 1


def test_a_deeply_nested_value_is_refused(api):
    rating = b'{"user_id": 1, "item_id": 1, "timestamp": %s}' % DEEPLY_NESTED
    assert api.call("POST", "/ratings", rating).fault == (422, "timestamp")
    retrain = b'{"params": {"nu": %s}}' % DEEPLY_NESTED
    assert api.call("POST", "/admin/retrain", retrain).fault == (422, "params.nu")


def test_simultaneous_deletions_of_an_unknown_user_leave_one_record(api):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: api.call("DELETE", "/users/ann"), range(12)))
    assert {reply.status for reply in replies} == {404}
    assert len(api.ok("GET", "/users/ann/export")["deletions"]) == 1


@pytest.mark.parametrize(
    ("url", "row", "field"),
    [
        ("/ratings", {"user_id": "ann", "item_id": "a", "rating": 55}, "rating"),
        ("/users/ann/similarities", {"item_id": "a", "other_item_id": "a", "similarity": 1}, "other_item_id"),
    ],
)
def test_a_fault_is_named_by_the_shape_of_the_body(api, url, row, field):
    assert api.call("POST", url, row).fault == (422, field)
    assert api.call("POST", url, [row]).fault == (422, f"[0].{field}")
