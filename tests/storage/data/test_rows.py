"""However rows arrive, the same rating wins and the same events add up."""

import pytest

from service.data import ratings, scale
from storage.data import histories
from storage.values.timestamps import SECOND

FIELDS = ("item_id", "event", "rating", "timestamp")
ROWS = [
    ("newer-first", None, 5, 2000),
    ("tie", None, 1, 1000),
    ("newer-last", None, 1, 1000),
    ("events", "view", None, 3000),
    ("rated-and-viewed", None, 2, 1000),
    ("newer-first", None, 1, 1000),
    ("tie", None, 3, 1000),
    ("newer-last", None, 4, 2000),
    ("events", "cart", None, 2000),
    ("events", "view", None, 1000),
    ("rated-and-viewed", "view", None, 2000),
    ("events", "view", None, 3000),
]
POSTED = [dict(zip(FIELDS, row, strict=True), user_id="ann") for row in ROWS]


def expected(equal_views):
    """Return (item id, kind, time, rating, count, basket) for each row of the history."""
    return [
        ("events", "cart", 2000 * SECOND, None, 1, ""),
        ("events", "view", 1000 * SECOND, None, 1, ""),
        ("events", "view", 3000 * SECOND, None, equal_views, ""),
        ("newer-first", "rating", 2000 * SECOND, 5, 1, ""),
        ("newer-last", "rating", 2000 * SECOND, 4, 1, ""),
        ("rated-and-viewed", "rating", 1000 * SECOND, 2, 1, ""),
        ("rated-and-viewed", "view", 2000 * SECOND, None, 1, ""),
        ("tie", "rating", 1000 * SECOND, 3, 1, ""),
    ]


def as_rows(history):
    columns = history.item_ids, history.events, history.times, history.ratings, history.counts, history.baskets
    return sorted(zip(*columns, strict=True))


@pytest.fixture
def import_lines(cascade, tmp_path):
    def run(*lines):
        file = tmp_path / "ratings.csv"
        file.write_text("\n".join(["user_id,item_id,event,rating,timestamp", *lines]))
        cascade("import", "ratings", file)

    return run


def test_in_one_request(api):
    api.ok("POST", "/ratings", POSTED)
    assert as_rows(histories.of_user(api.store, "ann")) == expected(equal_views=2)


def test_in_a_request_for_each_row(api):
    for row in POSTED:
        api.ok("POST", "/ratings", row)
    assert as_rows(histories.of_user(api.store, "ann")) == expected(equal_views=1)


def test_in_a_file(store, import_lines):
    import_lines(*(f"ann,{item},{event or ''},{rating or ''},{time}" for item, event, rating, time in ROWS))
    assert as_rows(histories.of_user(store, "ann")) == expected(equal_views=2)


def test_in_a_history_that_is_not_stored():
    posted = [row | {"timestamp": row["timestamp"] * SECOND} for row in POSTED]
    assert as_rows(histories.of_rows(ratings.to_rows(posted, scale.of(None)))) == expected(equal_views=2)


def test_an_undated_rating_loses_to_a_dated_one_in_its_file_and_in_the_store(api, import_lines):
    import_lines("ann,a,,5,1000", "ann,a,,1,", "ann,b,,1,", "ann,b,,2,")
    assert api.history("ann") == {"a": 5, "b": 2}
    import_lines("ann,a,,3,", "ann,b,,3,")
    assert api.history("ann") == {"a": 5, "b": 3}


def test_an_imported_like_replaces_a_stored_rating_that_is_no_newer(api, cascade, import_lines):
    import_lines("ann,undated,,1,", "ann,older,,1,1000", "ann,newer,,1,3000")
    cascade("import", "ratings", "-", stdin="user_id,item_id\nann,undated\n")
    import_lines("ann,older,like,,2000", "ann,newer,like,,2000")
    assert api.history("ann") == {"undated": None, "older": None, "newer": 1}


def test_an_undated_count_is_raised_by_a_file_and_not_lowered(api, import_lines):
    for plays, stored in [(2, 2), (3, 3), (1, 3)]:
        import_lines(*["ann,a,play,,"] * plays)
        assert api.events("ann") == [("a", "play", stored)]


def test_only_rows_that_were_given_a_time_or_an_order_are_in_a_basket(api):
    rows = [{"item_id": "dated", "timestamp": 1000}, {"item_id": "ordered", "basket_id": 7}, {"item_id": "stamped"}]
    api.ok("POST", "/ratings", [row | {"user_id": "ann"} for row in rows])
    history = histories.of_user(api.store, "ann")
    assert dict(zip(history.item_ids, history.baskets, strict=True)) == {"dated": "", "ordered": "7", "stamped": None}
