import csv
import io
import json
from unittest.mock import ANY

import pytest

from tests.support import planted

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

FAN = "jazz-fan-0"
OTHER = "metal-fan-0"


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


def test_exclude_and_include_seen(trained):
    first, second, third = trained.top(FAN, n=3)
    assert third in trained.top(FAN, exclude=[first, second, "unheard-of"])
    for exclude in ([first, second], f"{first},{second}"):
        listed = trained.top(FAN, exclude=exclude, n=100)
        assert first not in listed
        assert second not in listed
    with_seen = trained.top(FAN, include_seen=True, n=100)
    assert set(trained.history(FAN)) < set(with_seen)


def test_a_boost_lifts_and_a_small_factor_demotes(trained):
    def titled(item_id):
        title = item_id.replace("-", " ")
        return f"title = '{title}'"

    plain = trained.top(FAN)
    assert trained.top(FAN, boost=titled(plain[5]), boost_factor=30)[0] == plain[5]
    assert trained.top(FAN, boost=titled(plain[0]), boost_factor=0)[:5] == plain[1:6]
    assert trained.top(FAN, boost=titled(plain[5]), boost_factor=1) == plain


def test_a_visitor_gets_what_a_user_with_that_history_gets(trained):
    history = [
        {"item_id": "metal-1", "rating": 5, "timestamp": 1_700_900_000},
        {"item_id": "metal-1", "event": "view", "timestamp": 1_700_900_100},
        {"item_id": "metal-2", "event": "cart", "timestamp": 1_700_900_200},
        {"item_id": "metal-2", "event": "view", "timestamp": 1_700_900_300},
    ]
    users = trained.ok("GET", "/users")["total"]
    answer = trained.ok("POST", "/recommendations", {"history": [*history, {"item_id": "unheard-of"}]})
    assert trained.ok("GET", "/users")["total"] == users
    assert trained.call("GET", "/items/unheard-of").status == 404

    trained.ok("POST", "/ratings", [row | {"user_id": "twin"} for row in history])
    assert answer["items"] == trained.answer("twin")["items"]

    off_the_scale = {"history": [{"item_id": "a", "rating": 9}]}
    assert trained.call("POST", "/recommendations", off_the_scale).fault == (422, "history[0].rating")
    assert trained.call("POST", "/recommendations", {}).fault == (422, "user_id")


def test_events_add_up_by_their_strength_and_a_rating_overrides_them(trained):
    def scores(user, *rows):
        for row in rows:
            trained.rate(user, "jazz-1", timestamp=1_700_900_000, **row)
        trained.rate(user, "metal-1", 5, timestamp=1_700_900_000)
        return trained.answer(user)["items"]

    view = {"event": "view"}
    purchase = {"event": "purchase"}
    like = {}
    one_star = {"rating": 1}
    after_purchase = scores("b", purchase)
    assert scores("a", purchase, view) != after_purchase
    assert scores("c", like) == after_purchase
    assert scores("d", view) != after_purchase

    after_one_star = scores("f", one_star)
    overridden = scores("e", one_star, purchase)
    assert [item["item_id"] for item in overridden] == [item["item_id"] for item in after_one_star]
    assert after_one_star != after_purchase
    assert trained.ok("GET", "/users/a/ratings")["items"][0]["events"] == ["view", "purchase"]
    trained.ok("PATCH", "/admin/scale", {"events": {"view": 1}})
    trained.train()
    assert scores("h", view) == scores("i", purchase)


def test_explanations_name_likes_from_the_history_and_the_verdict(trained):
    liked = {item for item, rating in trained.history(FAN).items() if rating >= 4}
    answer = trained.answer(FAN, explain=True, n=100)
    items = answer["items"]
    best = items[0]["explanation"]
    assert set(best["items"]) & liked
    assert {"name": "genres", "value": "jazz"} in best["attributes"]
    verdicts = {(item["source"], item["explanation"]["level1"]) for item in items}
    assert verdicts == {("cascade", "accepted"), ("outside-taste", "rejected")}
    assert ids(answer) == trained.top(FAN, n=100)


@pytest.mark.parametrize("method", ["cascade", "popular"])
def test_diversity_mixes_genres(api, method):
    planted.load(api).train(method)
    assert api.top(FAN, diversity=0) == api.top(FAN)
    assert api.top(FAN, diversity=1)[0] == api.top(FAN)[0]
    assert planted.genres(api.top(FAN, diversity=1, n=3)) == {"jazz", "metal"}


def test_exploration_is_a_seeded_share_of_the_long_tail(trained):
    trained.ok("POST", "/items", [{"item_id": f"new-{n}", "attributes": {"genres": ["jazz"]}} for n in range(50)])
    answer = trained.answer(FAN, explore=0.3, seed=1)
    assert [item["source"] for item in answer["items"]].count("explore") == 3
    assert trained.top(FAN, explore=0.3, seed=1, n=11)[:10] == ids(answer)
    assert trained.top(FAN, explore=0.3, seed=2) != ids(answer)

    explored = trained.top(FAN, explore=1, n=30)
    assert "new" in planted.genres(explored)
    (most_liked,) = ids(trained.ok("GET", "/trending?n=1"))
    assert most_liked not in explored


def test_a_groups_list_takes_every_member_into_account(trained):
    members = [FAN, "jazz-fan-1", "jazz-fan-2", OTHER]
    seen = {item for member in members for item in trained.history(member)}
    lists = {
        strategy: trained.ok("POST", "/groups/recommendations", {"user_ids": members, "strategy": strategy, "n": 100})
        for strategy in ("average", "least-misery", "nash")
    }
    for answer in lists.values():
        assert set(ids(answer)) == {item["item_id"] for item in planted.ITEMS} - seen
    assert planted.genres(ids(lists["average"])[:4]) == {"jazz"}
    assert planted.genres(ids(lists["nash"])[:5]) == {"jazz", "metal"}

    first = lists["least-misery"]["items"][0]
    pairs = [{"user_id": member, "item_id": first["item_id"]} for member in members]
    predictions = trained.ok("POST", "/predictions", {"pairs": pairs})["predictions"]
    assert first["predicted_ratings"] == {row["user_id"]: row["predicted_rating"] for row in predictions}
    assert trained.call("POST", "/groups/recommendations", {"user_ids": list(range(51))}).fault == (422, "user_ids")


def test_options_compose_and_pages_still_fit(trained):
    body = {
        "user_ids": [FAN, OTHER],
        "strategy": "nash",
        "filter": "year >= 1975",
        "diversity": 0.5,
        "explain": True,
        "explore": 0.2,
        "boost": "year > 1990",
        "exclude": ["jazz-29"],
    }
    whole = trained.ok("POST", "/groups/recommendations", body | {"n": 12})
    second_page = trained.ok("POST", "/groups/recommendations", body | {"n": 6, "offset": 6})
    assert second_page["items"] == whole["items"][6:]
    assert len(set(ids(whole))) == 12
    years = {item["item_id"]: item["attributes"]["year"] for item in planted.ITEMS}
    for item in whole["items"]:
        assert years[item["item_id"]] >= 1975
        assert "level1" in item["explanation"]


def test_the_command_line_takes_the_same_options(cascade, trained):
    printed = cascade("recommend", "--all", "-n", 3, "--filter", "year > 1980", "--diversity", 0.5).stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert len(rows) == 3 * trained.ok("GET", "/users")["total"]
    exported = [row["item_id"] for row in rows if row["user_id"] == OTHER]
    assert exported == trained.top(OTHER, n=3, filter="year > 1980", diversity=0.5)

    group = json.loads(cascade("recommend", FAN, OTHER, "--strategy", "nash", "--json").stdout)
    reply = trained.ok("POST", "/groups/recommendations", {"user_ids": [FAN, OTHER], "strategy": "nash"})
    assert group | {"list_id": ANY} == reply
    assert "genres: jazz" in cascade("recommend", FAN, "--explain").stdout
    assert "character 1" in cascade("recommend", "--all", "--filter", "x = 1", code=1).stderr
