"""However rows arrive, the same one wins."""

import pytest

from storage.data import ratings
from storage.data.rating_writes import Rating
from storage.values.events import EVENTS
from storage.values.timestamps import SECOND

VIEW = EVENTS["view"]
CART = EVENTS["cart"]

ROWS = [
    Rating("ann", "newer-first", 0, 5, 2000 * SECOND),
    Rating("ann", "tie", 0, 1, 1000 * SECOND),
    Rating("ann", "newer-last", 0, 1, 1000 * SECOND),
    Rating("ann", "events", VIEW, None, 3000 * SECOND),
    Rating("ann", "rated-and-viewed", 0, 2, 1000 * SECOND),
    Rating("ann", "newer-first", 0, 1, 1000 * SECOND),
    Rating("ann", "tie", 0, 3, 1000 * SECOND),
    Rating("ann", "newer-last", 0, 4, 2000 * SECOND),
    Rating("ann", "events", CART, None, 2000 * SECOND),
    Rating("ann", "events", VIEW, None, 1000 * SECOND),
    Rating("ann", "rated-and-viewed", VIEW, None, 2000 * SECOND),
]
# (item id, rating, time, events)
HISTORY = [
    ("events", None, 3000 * SECOND, VIEW | CART),
    ("newer-first", 5, 2000 * SECOND, 0),
    ("newer-last", 4, 2000 * SECOND, 0),
    ("rated-and-viewed", 2, 1000 * SECOND, 0),
    ("tie", 3, 1000 * SECOND, 0),
]


def as_rows(columns):
    return sorted(zip(*columns, strict=True))


def stored_history(store):
    columns, _ = ratings.history(store, "ann")
    return as_rows(columns)


@pytest.fixture
def import_lines(cascade, tmp_path):
    def run(*lines):
        file = tmp_path / "ratings.csv"
        file.write_text("\n".join(["user_id,item_id,event,rating,timestamp", *lines]))
        cascade("import", "ratings", file)

    return run


def test_in_one_request(store):
    store.rating_writer.write(ROWS)
    assert stored_history(store) == HISTORY


def test_in_a_request_for_each_row(store):
    for row in ROWS:
        store.rating_writer.write([row])
    assert stored_history(store) == HISTORY


def test_in_a_file(store, import_lines):
    names = {0: "", VIEW: "view", CART: "cart"}
    lines = [f"ann,{row.item_id},{names[row.event]},{row.rating or ''},{row.timestamp // SECOND}" for row in ROWS]
    import_lines(*lines)
    assert stored_history(store) == HISTORY


def test_in_a_history_that_is_not_stored():
    assert as_rows(ratings.as_history(ROWS)) == HISTORY


def test_an_undated_row_loses_to_a_dated_one_in_its_file_and_in_the_store(api, import_lines):
    import_lines("ann,a,,5,1000", "ann,a,,1,", "ann,b,,1,", "ann,b,,2,")
    assert api.history("ann") == {"a": 5, "b": 2}
    import_lines("ann,a,,3,", "ann,b,,3,")
    assert api.history("ann") == {"a": 5, "b": 3}
