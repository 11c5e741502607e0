"""Merging a visitor into a user at sign-in."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import planted

THEN = 1_700_000_000


def merge(api, user, visitor):
    return api.ok("POST", f"/users/{user}/merge", {"from": visitor})


def test_the_rows_move_and_change_the_next_list(api):
    planted.load(api).train("ease")
    api.ok("PUT", "/users/ann", {"attributes": {"age": 30}})
    api.ok("PUT", "/users/visitor", {"attributes": {"age": 1, "country": "fr"}})
    api.rate("ann", "jazz-1", 5, timestamp=THEN)
    api.rate("visitor", "jazz-1", 1, timestamp=THEN + 1)
    api.rate("visitor", "metal-1", event="play", count=9, timestamp=THEN)
    assert planted.genres(api.top("ann", n=3)) == {"jazz"}

    assert merge(api, "ann", "visitor") == {"merged": True, "moved": 2, "skipped": 0}
    assert api.history("ann") == {"jazz-1": 1, "metal-1": None}
    assert api.events("ann") == [("metal-1", "play", 9)]
    assert api.ok("GET", "/users/ann")["attributes"] == {"age": 30, "country": "fr"}
    assert planted.genres(api.top("ann", n=3)) == {"metal"}
    assert api.call("GET", "/users/visitor").status == 404
    assert api.events("visitor") == []
    assert merge(api, "ann", "visitor")["merged"] is False


def test_later_rows_withdrawals_and_the_deletion_follow_the_alias_through_a_second_merge(api, cascade):
    api.rate("visitor", "a", event="view", timestamp=THEN)
    merge(api, "guest", "visitor")
    merge(api, "ann", "guest")
    api.rate("visitor", "b", event="cart", timestamp=THEN + 1)
    sync = f"user_id,item_id,event,timestamp\nvisitor,a,view,{THEN}\nguest,c,view,{THEN + 2}\n"
    cascade("import", "ratings", "-", stdin=sync)
    assert api.events("ann") == [("c", "view", 1), ("b", "cart", 1), ("a", "view", 1)]
    assert [user["user_id"] for user in api.ok("GET", "/users")["items"]] == ["ann"]
    assert api.ok("GET", "/users/ann/export")["aliases"] == ["guest", "visitor"]

    api.ok("DELETE", "/users/visitor/ratings/b")
    assert sorted(api.history("ann")) == ["a", "c"]
    api.ok("DELETE", "/users/visitor")
    cascade("import", "ratings", "-", stdin=sync)
    assert api.ok("GET", "/users")["total"] == 0
    assert api.ok("GET", "/users/ann/export")["aliases"] == []


def test_attributes_that_are_sent_for_an_alias_make_no_user_of_it(api, cascade):
    api.rate("visitor", "a")
    merge(api, "ann", "visitor")
    assert api.ok("PUT", "/users/visitor", {"attributes": {"age": 30}})["user_id"] == "ann"
    api.ok("PATCH", "/users/visitor", {"attributes": {"country": "fr"}})
    api.ok("POST", "/users", [{"user_id": each, "attributes": {each: True}} for each in ("visitor", "ann")])
    cascade("import", "users", "-", stdin="user_id,age\nvisitor,1\n")
    attributes = {"age": 30, "country": "fr", "visitor": True, "ann": True}
    assert api.ok("GET", "/users")["items"] == [{"user_id": "ann", "attributes": attributes}]


def test_both_users_withdrawals_go_on_covering_the_visitors_rows(api):
    for item in "abc":
        api.rate("visitor", item, event="view", timestamp=THEN)
    api.ok("DELETE", "/users/visitor/ratings/a")
    api.rate("ann", "b", 5)
    api.ok("DELETE", "/users/ann/ratings/b")
    assert merge(api, "ann", "visitor") == {"merged": True, "moved": 1, "skipped": 1}
    for user in ("visitor", "ann"):
        for item in "ab":
            assert api.rate(user, item, event="view", timestamp=THEN)["skipped"] == 1
    assert list(api.history("ann")) == ["c"]


def test_equal_rows_of_the_two_add_up_as_they_do_in_a_later_sync(api, cascade):
    plays = "user_id,item_id,plays\nann,a,5\nvisitor,a,3\n"
    cascade("import", "ratings", "-", stdin=plays)
    merge(api, "ann", "visitor")
    assert api.events("ann") == [("a", "play", 8)]
    cascade("import", "ratings", "-", stdin=plays)
    assert api.events("ann") == [("a", "play", 8)]


def test_an_unknown_visitor_changes_nothing_and_nobody_merges_into_themselves(api):
    assert merge(api, "ann", "nobody")["merged"] is False
    assert api.ok("GET", "/users")["total"] == 0
    api.rate("nobody", "a")
    assert api.history("ann") == {}
    assert api.call("POST", "/users/nobody/merge", {"from": "nobody"}).fault == (422, "from")
    merge(api, "ann", "nobody")
    assert merge(api, "nobody", "ann")["merged"] is False
    assert api.history("ann") == {"a": None}


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_no_row_stays_behind_when_the_visitor_posts_during_the_merge(api):
    def act(number):
        visitor = f"visitor-{number // 6}"
        if number % 6 == 3:
            merge(api, "ann", visitor)
        else:
            api.rate(visitor, f"item-{number}", event="view")

    for number in range(10):
        api.ok("PUT", f"/users/visitor-{number}", {})
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(act, range(60)))
    assert len(api.events("ann")) == 50
    assert api.ok("GET", "/users")["total"] == 1


def test_a_merged_user_is_nobodys_similar_user(api):
    planted.load(api).train("popular")
    before = [user["user_id"] for user in api.ok("GET", "/users/jazz-fan-0/similar?n=8")["items"]]
    for user in before[:6]:
        merge(api, "ann", user)
    assert [user["user_id"] for user in api.ok("GET", "/users/jazz-fan-0/similar?n=2")["items"]] == before[6:]
