"""The event log: what is kept, what is a retry, and what a withdrawal covers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from service.monitoring import days
from service.training.retrain_policy import retrain_if_due
from storage.operations import state
from storage.values import timestamps
from tests.support import planted

THEN = 1_700_000_000
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def row(item="a", event="play", **more):
    return {"user_id": "ann", "item_id": item, "event": event, **more}


def test_every_event_and_like_is_kept_and_listed_newest_first(api):
    order = row("b", "purchase", timestamp=THEN + 2, count=3, value=7.5, basket_id=17, list_id="list-1")
    rows = [row(timestamp=THEN), row(timestamp=THEN + 1), order, row(event=None, timestamp=THEN + 3)]
    api.ok("POST", "/ratings", [*rows, row(event=None, timestamp=THEN + 4), row("c", None, rating=2)])
    assert api.events("ann") == [
        ("a", None, 1),
        ("a", None, 1),
        ("b", "purchase", 3),
        ("a", "play", 1),
        ("a", "play", 1),
    ]
    page = api.ok("GET", "/users/ann/events?n=1&offset=2")
    assert page["total"] == 5
    assert page["items"] == [
        {
            "item_id": "b",
            "event": "purchase",
            "timestamp": "2023-11-14T22:13:22Z",
            "count": 3,
            "value": 7.5,
            "basket_id": "17",
            "list_id": "list-1",
        }
    ]
    assert api.history("ann") == {"a": None, "b": None, "c": 2}


def test_equal_rows_of_a_batch_add_up_and_replace_what_is_stored(api):
    batch = [row(timestamp=THEN, count=2, value=1.5, list_id="kept"), row(timestamp=THEN, value=2, list_id="kept")]
    for _ in range(2):
        api.ok("POST", "/ratings", batch)
    (stored,) = api.ok("GET", "/users/ann/events")["items"]
    assert (stored["count"], stored["value"]) == (3, 3.5)
    api.ok("POST", "/ratings", row(timestamp=THEN, value=1))
    (stored,) = api.ok("GET", "/users/ann/events")["items"]
    assert (stored["count"], stored["value"], stored["list_id"]) == (1, 1, "kept")


def test_an_undated_event_is_a_retry_only_if_it_repeats_the_pairs_last_row_within_a_minute(api, clock):
    batch = [row(event="view"), row(event="cart")]
    api.ok("POST", "/ratings", batch)
    before = state.revisions(api.store, "ann")
    clock.advance(seconds=50)
    api.ok("POST", "/ratings", batch)
    assert state.revisions(api.store, "ann") == before
    assert len(api.events("ann")) == 2
    clock.advance(seconds=20)
    api.ok("POST", "/ratings", row(event="cart"))
    assert len(api.events("ann")) == 3
    for different in (row(event="remove_from_cart"), row(event="cart"), row(event="cart", basket_id="second")):
        api.ok("POST", "/ratings", different)
    assert len(api.events("ann")) == 6


def test_a_like_after_a_rating_is_no_retry(api):
    for rating in (None, 1, None):
        api.rate("ann", "a", rating)
    assert api.history("ann") == {"a": None}
    assert len(api.events("ann")) == 2


def test_of_a_like_and_a_rating_with_one_time_the_last_received_wins(api, store):
    for rating in (None, 1, None, 2):
        before = state.revisions(store, "ann")
        api.rate("ann", "a", rating, timestamp=THEN)
        assert api.history("ann") == {"a": rating}
        assert state.revisions(store, "ann") != before
    batch = [row("b", None, rating=1), row("b", None), row("c", None), row("c", None, rating=1)]
    api.ok("POST", "/ratings", batch)
    assert api.history("ann") == {"a": 2, "b": None, "c": 1}


def test_retries_that_arrive_together_are_stored_once(api):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda number: api.ok("POST", "/ratings", row(f"item-{number % 3}")), range(24)))
    assert sorted(api.events("ann")) == [(f"item-{number}", "play", 1) for number in range(3)]


def test_rows_that_are_sent_again_change_nothing(api, store):
    rows = [*planted.ratings(), row(timestamp=THEN, count=2), row(event=None, timestamp=THEN)]
    api.ok("POST", "/ratings", rows)
    api.train("popular")
    before = [state.revisions(store, user) for user in ("ann", "jazz-fan-0")]
    for _ in range(2):
        api.ok("POST", "/ratings", rows)
    assert [state.revisions(store, user) for user in ("ann", "jazz-fan-0")] == before
    assert retrain_if_due(store) is None
    api.ok("POST", "/ratings", row(timestamp=THEN, count=3))
    assert state.revisions(store, "ann") != before[0]


def test_withdrawing_one_type_keeps_the_others_and_covers_only_that_type(api):
    rows = [row(event="cart", timestamp=THEN), row(event="purchase", timestamp=THEN + 1)]
    api.ok("POST", "/ratings", [*rows, row(event=None, rating=5, timestamp=THEN)])
    api.ok("DELETE", "/users/ann/ratings/a?event=cart")
    assert api.ok("POST", "/ratings", [*rows, row(event="view", timestamp=THEN - 1)])["skipped"] == 1
    assert api.events("ann") == [("a", "purchase", 1), ("a", "view", 1)]
    assert api.history("ann") == {"a": 5}
    assert api.call("DELETE", "/users/ann/ratings/a?event=cart").fault == (404, "event")
    assert api.call("DELETE", "/users/ann/ratings/a?event=magic").fault == (422, "event")
    api.ok("DELETE", "/users/ann/ratings/a?event=rating")
    assert api.history("ann") == {"a": None}
    api.ok("DELETE", "/users/ann/ratings/a")
    assert api.events("ann") == []


@pytest.mark.parametrize("url", ["/users/ann/ratings/a", "/users/ann"])
def test_deleting_a_row_that_was_dated_ahead_covers_it_and_not_what_comes_next(api, url):
    now = timestamps.now() / timestamps.SECOND
    api.rate("ann", "a", 1, timestamp=now + 9 * 3600)
    api.ok("DELETE", url)
    assert api.rate("ann", "a", 4, timestamp=now + 60)["skipped"] == 0
    assert api.rate("ann", "a", 1, timestamp=now + 9 * 3600)["skipped"] == 1
    assert api.history("ann") == {"a": 4}


def test_a_deletion_by_a_fast_clock_does_not_swallow_the_next_rating(api, clock):
    api.rate("ann", "a", 1)
    clock.advance(seconds=300)
    api.ok("DELETE", "/users/ann/ratings/a")
    clock.advance(seconds=-300)
    assert api.rate("ann", "a", 5)["skipped"] == 0
    assert api.history("ann") == {"a": 5}


def test_no_similar_user_is_one_deleted_after_a_training_by_a_fast_clock(api, clock):
    planted.load(api)
    clock.advance(seconds=300)
    api.ok("DELETE", "/users/metal-fan-0")
    api.train("popular")
    clock.advance(seconds=-300)
    nearest = api.ok("GET", "/users/jazz-fan-0/similar")["items"][0]["user_id"]
    api.ok("DELETE", f"/users/{nearest}")
    assert nearest not in [user["user_id"] for user in api.ok("GET", "/users/jazz-fan-0/similar")["items"]]


def test_an_own_type_counts_as_soon_as_it_is_added(api):
    planted.load(api).train("ease")
    assert api.call("POST", "/ratings", row("metal-1", "share")).fault == (422, "event")
    assert api.ok("PATCH", "/admin/scale", {"events": {"share": 0.9}})["events"]["share"] == 0.9
    api.ok("POST", "/ratings", row("metal-1", "share"))
    listed = api.top("ann", n=3)
    assert planted.genres(listed) == {"metal"}
    assert "metal-1" not in api.top("ann", n=100)


@on_sqlite
@pytest.mark.parametrize("events", [{"like": 1}, {"rating": 1}, {"a,b": 1}, {"": 1}, {"share": 2}, {"share": -2}])
def test_a_bad_type_is_refused(api, events):
    status, field = api.call("PATCH", "/admin/scale", {"events": events}).fault
    assert status == 422
    assert field.startswith("events")


@on_sqlite
@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("event", "magic"),
        ("event", ""),
        ("count", -1),
        ("count", 0),
        ("count", 1.5),
        ("value", "NaN"),
        ("value", 1e300),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(api, field, value):
    assert api.call("POST", "/ratings", [row(), row() | {field: value}]).fault == (422, f"[1].{field}")
    assert api.ok("GET", "/users")["total"] == 0


def test_a_type_that_becomes_an_impression_or_stops_being_one_keeps_each_row_once(api):
    rows = [row("a", "view", timestamp=THEN), row("b", "impression", timestamp=THEN)]
    api.ok("POST", "/ratings", rows)
    api.ok("PATCH", "/admin/scale", {"events": {"view": 0, "impression": 0.3}})
    assert api.top("ann") == ["a"]
    api.ok("POST", "/ratings", rows)
    assert api.events("ann") == [("b", "impression", 1), ("a", "view", 1)]


@on_sqlite
def test_a_rating_has_no_count(api):
    assert api.call("POST", "/ratings", row(event=None, rating=3, count=3)).fault == (422, "count")


def test_twenty_plays_outweigh_one_play_and_one_skip(api):
    planted.load(api).train("ease")
    plays = [row("jazz-1", timestamp=THEN + number) for number in range(20)]
    others = [row("jazz-1", "skip", timestamp=THEN + 30), row("metal-1", timestamp=THEN + 40)]
    api.ok("POST", "/ratings", [*plays, *others])
    assert planted.genres(api.top("ann", n=2)) == {"jazz"}


def test_an_impression_is_not_seen_starts_no_retrain_and_expires(api, store, clock):
    planted.load(api).train("popular")
    api.ok("POST", "/ratings", row("jazz-1"))
    listed = api.top("ann")
    before = state.revisions(store, "ann")
    shown = [*listed, *(f"unknown-{number}" for number in range(2000))]
    api.ok("POST", "/ratings", [row(item, "impression") for item in shown])
    assert state.revisions(store, "ann") == before
    assert api.top("ann", n=11)[:10] == listed
    assert api.history("ann") == {"jazz-1": None}
    assert retrain_if_due(store) is None

    days.expire(store)
    assert api.ok("GET", "/users/ann/events")["total"] == len(shown) + 1
    clock.advance(days=store.settings.monitor_days + 1)
    days.expire(store)
    assert api.events("ann") == [("jazz-1", "play", 1)]


def test_the_privacy_export_has_every_row_and_a_deletion_leaves_none(api):
    api.ok("POST", "/ratings", [row(value=2), row(event="impression"), row(event=None, rating=3, list_id="list-1")])
    exported = api.ok("GET", "/users/ann/export")
    assert {(event["event"], event["value"]) for event in exported["events"]} == {("play", 2), ("impression", None)}
    assert [(rating["rating"], rating["list_id"]) for rating in exported["posted_ratings"]] == [(3, "list-1")]
    api.ok("DELETE", "/users/ann")
    exported = api.ok("GET", "/users/ann/export")
    assert exported["events"] == exported["posted_ratings"] == exported["ratings"] == []
