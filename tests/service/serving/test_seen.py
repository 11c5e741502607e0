"""Which of a user's items are left out of their list, or make it up: `hide_after` and `only_seen`."""

import csv
import io

import pytest

from service.training import snapshot
from storage.data.long_histories import MAX_EVENTS
from tests.support import planted

THEN = 1_700_000_000
CATALOGUE = {item["item_id"] for item in planted.ITEMS}
HISTORY = [
    {"item_id": "jazz-0", "event": "view"},
    {"item_id": "jazz-1", "event": "purchase", "timestamp": THEN},
    {"item_id": "jazz-2", "event": "purchase", "timestamp": THEN},
    {"item_id": "jazz-2", "event": "purchase", "timestamp": THEN + 1},
    {"item_id": "jazz-2", "event": "purchase", "timestamp": THEN + 2},
    {"item_id": "jazz-3", "rating": 5},
    {"item_id": "jazz-4"},
    {"item_id": "jazz-5", "event": "impression"},
    {"item_id": "jazz-6", "event": "dislike", "timestamp": THEN},
    {"item_id": "jazz-6", "timestamp": THEN + 1},
    {"item_id": "metal-0", "rating": 1},
    {"item_id": "metal-1", "event": "purchase", "timestamp": THEN},
    {"item_id": "metal-1", "rating": 5, "timestamp": THEN + 1},
    {"item_id": "metal-1", "event": "dislike", "timestamp": THEN + 2},
]
DISLIKED = {"metal-0", "metal-1"}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def shop(api):
    planted.load(api).train("ease")
    api.ok("POST", "/ratings", [row | {"user_id": "ann"} for row in HISTORY])
    return api


def left_out(api, user="ann", **options):
    return CATALOGUE - set(api.top(user, n=100, **options))


def posted_list(api, url="/recommendations", **body):
    return [item["item_id"] for item in api.ok("POST", url, body | {"n": 100})["items"]]


def test_only_the_named_kinds_hide_an_item_and_a_disliked_one_stays_out(shop):
    assert left_out(shop) == {"jazz-0", "jazz-1", "jazz-2", "jazz-3", "jazz-4", "jazz-6"} | DISLIKED
    assert left_out(shop, hide_after="purchase") == {"jazz-1", "jazz-2"} | DISLIKED
    assert left_out(shop, hide_after="rating,like,impression") == {"jazz-3", "jazz-4", "jazz-6"} | DISLIKED
    assert left_out(shop, hide_after="") == DISLIKED
    assert left_out(shop, include_seen="true") == set()
    assert shop.call("GET", "/users/ann/recommendations?hide_after=bought").fault == (422, "hide_after")


def test_only_seen_lists_the_users_own_items_with_the_most_repeated_first(shop):
    listed = shop.top("ann", only_seen="true")
    assert set(listed) == {"jazz-0", "jazz-1", "jazz-2", "jazz-3", "jazz-4", "jazz-6"}
    assert listed[0] == "jazz-2"
    assert shop.top("ann", only_seen="true", hide_after="purchase") == ["jazz-2", "jazz-1"]
    assert shop.top("ann", only_seen="true", filter="year = 1971") == ["jazz-1"]
    assert shop.top("stranger", only_seen="true") == []


@on_sqlite
@pytest.mark.parametrize("options", [{"hide_after": ["purchase"]}, {"only_seen": True}])
def test_a_visitor_a_group_and_the_batch_get_what_the_user_does(shop, cascade, options):
    expected = posted_list(shop, user_id="ann", **options)
    assert posted_list(shop, history=HISTORY, **options) == expected
    assert set(posted_list(shop, "/groups/recommendations", user_ids=["ann", "stranger"], **options)) == set(expected)
    flags = ["--only-seen"] if "only_seen" in options else ["--hide-after", "purchase"]
    rows = csv.DictReader(io.StringIO(cascade("recommend", "--all", "-n", 100, *flags).stdout))
    assert [row["item_id"] for row in rows if row["user_id"] == "ann"] == expected


def test_a_long_history_is_read_in_part_and_still_hides_its_oldest_items(shop, store, cascade):
    def play(first, count):
        plays = [
            {"item_id": "jazz-9", "event": "play", "timestamp": THEN + 100 + first + number} for number in range(count)
        ]
        shop.ok("POST", "/ratings", [row | {"user_id": "ann"} for row in plays])

    shop.rate("ann", "metal-2", event="dislike", timestamp=THEN)
    play(0, MAX_EVENTS - 100)
    play(MAX_EVENTS, 200)
    shop.rate("ann", "jazz-7", event="purchase", timestamp=THEN - 1)
    bought = {"jazz-1", "jazz-2", "jazz-7"}
    assert left_out(shop) >= bought | {"jazz-6", "jazz-9", "metal-2"}
    assert left_out(shop, hide_after="purchase") == bought | DISLIKED | {"metal-2"}
    assert set(shop.top("ann", only_seen="true", hide_after="purchase")) == bought
    batch = csv.DictReader(io.StringIO(cascade("recommend", "--all", "-n", 100).stdout))
    assert [row["item_id"] for row in batch if row["user_id"] == "ann"] == shop.top("ann", n=100)

    # What the worker has kept of the history follows rows that are dated back, also for an item that is new.
    shop.rate("ann", "metal-3", event="view", timestamp=THEN - 2)
    shop.rate("ann", "metal-2", timestamp=THEN + 1)
    shop.rate("ann", "new", event="purchase", timestamp=THEN - 2)
    assert "metal-3" in left_out(shop)
    assert left_out(shop, hide_after="purchase") == bought | DISLIKED
    assert set(shop.top("ann", only_seen="true", hide_after="purchase")) == bought | {"new"}
    pairs = shop.ok("GET", "/users/ann/ratings")
    assert pairs["total"] == len(pairs["items"])
    assert {pair["item_id"] for pair in pairs["items"] if "purchase" in pair["events"]} == bought | {"new", "metal-1"}

    shop.ok("DELETE", "/users/ann/ratings/jazz-1?event=purchase")
    assert "jazz-1" not in left_out(shop)
    source = snapshot.take(store)
    n_ratings = sum("rating" in row for row in HISTORY)
    assert len(source.data.history(source.user_ids.index("ann")).events) == MAX_EVENTS + n_ratings

    shop.ok("POST", "/users/bob/merge", {"from": "ann"})
    assert left_out(shop, "bob") >= {"jazz-2", "jazz-7"}
