import pytest
import sqlalchemy as sa

from storage.data import rating_writes, ratings
from storage.data.rating_writes import Rating
from storage.db import incoming
from storage.schema import tables
from storage.values.events import EVENTS

on_postgres = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)


def batch(store, rows):
    return incoming.batch(store.engine.dialect, rating_writes.INCOMING, rows)


def rows_of(user_id):
    return [
        Rating(user_id, "a", 0, 4.0, 2000),
        Rating(user_id, "a", EVENTS["view"], None, 3000),
        Rating(user_id, "b", EVENTS["cart"], None, 1000),
    ]


def stored(store, user_id):
    """Return the user's pairs, without the user's id, and their count of changes."""
    with store.connect() as connection:
        pairs, _ = ratings.page(connection, user_id, None, 0)
        changes = connection.scalar(sa.select(tables.users.c.changes).where(tables.users.c.user_id == user_id))
    return [pair._asdict() | {"user_id": None} for pair in pairs], changes


@pytest.fixture
def catalogue(api):
    api.ok("POST", "/items", [{"item_id": "a"}, {"item_id": "b"}])


@on_postgres
def test_the_short_merge_stores_what_the_full_one_stores(store, catalogue):
    assert rating_writes.merge_if_plain(store, batch(store, rows_of("ann")), has_events=True)
    with store.write() as connection:
        rating_writes.merge(connection, batch(store, rows_of("bob")), has_events=True)

    pairs, changes = stored(store, "ann")
    assert len(pairs) == 2
    assert (pairs, changes) == stored(store, "bob")


@on_postgres
@pytest.mark.parametrize(("user_id", "item_id"), [("ann", "unknown"), ("deleted", "a")])
def test_the_short_merge_stores_nothing_when_an_item_is_new_or_a_row_is_skipped(
    api, store, catalogue, user_id, item_id
):
    api.call("DELETE", "/users/deleted")
    rows = [*rows_of("ann"), Rating(user_id, item_id, 0, 5.0, 1000)]
    assert not rating_writes.merge_if_plain(store, batch(store, rows), has_events=True)
    assert api.ok("GET", "/users")["total"] == 0


def test_a_history_read_as_arrays_equals_one_read_as_rows(store):
    store.rating_writer.write([*rows_of("ann"), Rating("ann", 'c "é"', 0, 3.25, 5)])
    columns, _ = ratings.history(store, "ann")
    with store.connect() as connection:
        rows = ratings.histories(connection, "ann", "ann")

    expected = sorted((row.item_id, row.rating, row.time, row.events) for row in rows)
    assert len(expected) == 3
    assert sorted(zip(*columns, strict=True)) == expected
