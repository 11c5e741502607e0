"""Pins, limits, boosts, interests and diversity, alone and together. The tests share a store, and do not change it."""

import json
import random
from collections import Counter
from itertools import pairwise
from urllib.parse import urlencode

import pytest

from service.serving import options as limits
from service.settings import Settings
from service.store import open_store
from tests.support import market
from tests.support.clients import KEY, LocalClient
from tests.support.market import ITEMS

BUYER = "garden-buyer-0"
HIDDEN = "toys-1"
UNTRAINED = {"toys-new": {"title": "toys new", "department": "toys", "brand": "garden-1", "price": 3}}
CATALOGUE = ITEMS | UNTRAINED


@pytest.fixture(scope="module", params=["cascade", "ease", "popular"])
def shop(request, tmp_path_factory):
    store = open_store(Settings(tmp_path_factory.mktemp("home"), None, KEY))
    api = market.load(LocalClient(store))
    api.train(request.param)
    api.ok("PUT", "/items/toys-new", {"attributes": UNTRAINED["toys-new"]})
    api.ok("PATCH", f"/items/{HIDDEN}", {"hidden": True})
    yield api
    store.close()


def ids(answer):
    return [item["item_id"] for item in answer["items"]]


def listed(api, **body):
    return ids(api.ok("POST", "/recommendations", {"user_id": BUYER} | body))


def departments(item_ids):
    return Counter(CATALOGUE[item_id]["department"] for item_id in item_ids)


def values(item_id, name):
    value = CATALOGUE[item_id].get(name, [])
    return set(value) if isinstance(value, list) else {value}


def test_a_pin_takes_its_place_and_the_others_keep_their_order(shop):
    plain = listed(shop, n=20)
    pins = [{"position": 1, "item_id": "toys-new"}, {"position": 12, "item_id": plain[0]}]
    answer = shop.ok("POST", "/recommendations", {"user_id": BUYER, "pins": pins, "n": 20, "explain": True})
    assert ids(answer) == ["toys-new", *plain[1:11], plain[0], *plain[11:19]]
    assert answer["items"][0]["source"] == "pinned"
    assert shop.top(BUYER, pins=json.dumps(pins), n=20) == ids(answer)

    best_cheap = next(item_id for item_id in listed(shop, n=100) if ITEMS[item_id]["price"] < 20)
    pins = [{"position": 3, "filter": "price < 20"}, {"position": 2, "filter": "item_id = 'toys-319'"}]
    assert listed(shop, pins=pins)[1:3] == ["toys-319", best_cheap]


def test_a_pin_that_is_not_eligible_gives_its_place_up(shop):
    seen = min(shop.history(BUYER))
    unfit = [{"item_id": item_id} for item_id in (HIDDEN, seen, "unheard-of", "toys-49")] + [{"filter": "price > 99"}]
    pins = [pin | {"position": position} for position, pin in enumerate(unfit, 1)]
    assert listed(shop, pins=pins, filter="price < 49") == listed(shop, filter="price < 49")
    beyond_the_end = [{"position": 9, "item_id": "toys-2"}]
    assert listed(shop, pins=beyond_the_end, filter="item_id IN ('toys-2', 'toys-3')") == ["toys-3", "toys-2"]


def test_a_limit_skips_what_is_over_it_and_outranks_pins_and_a_full_list(shop):
    brands = Counter()
    expected = []
    for item_id in listed(shop, n=60):
        brands.update(values(item_id, "brand"))
        if all(brands[brand] <= 2 for brand in values(item_id, "brand")):
            expected.append(item_id)
    assert shop.top(BUYER, limit_per="brand:2") == expected[:10]
    assert departments(listed(shop, limit_per={"department": 2})) == dict.fromkeys(market.DEPARTMENTS, 2)

    pins = [{"position": 2, "item_id": "toys-new"}, {"position": 3, "item_id": "garden-71"}]
    with_pins = listed(shop, pins=pins, limit_per={"brand": 1}, n=50)
    assert [item_id for item_id in with_pins if values(item_id, "brand") == {"garden-1"}] == ["toys-new"]


def test_a_boost_of_100_puts_every_match_first(shop):
    boosts = [{"filter": "department = 'toys'", "factor": 100}, {"filter": "item_id = 'kitchen-300'", "factor": 500}]
    first, *others = listed(shop, boosts=boosts, n=400)
    assert first == "kitchen-300"
    assert departments(others[:320]) == {"toys": 320}
    assert others[320:] == [item_id for item_id in others if not item_id.startswith("toys")]
    assert shop.top(BUYER, boost="item_id = 'toys-new'", boost_factor=1000)[0] == "toys-new"


def test_the_factors_of_several_boosts_multiply(shop):
    def boosted(*factors):
        return listed(shop, boosts=[{"filter": "price >= 30", "factor": factor} for factor in factors], n=30)

    assert boosted(4, 8) == boosted(32) != listed(shop, n=30)
    assert boosted(4, 0.25)[:5] == listed(shop)[:5]


def test_stated_interests_share_a_newcomers_list_and_yield_to_a_history(shop):
    interests = {"department": ["toys", "kitchen", "unheard-of"]}
    answer = shop.ok("POST", "/recommendations", {"interests": interests})
    assert departments(ids(answer)) == {"toys": 5, "kitchen": 5}
    assert {item["source"] for item in answer["items"]} == {"interests"}
    assert all(int(item_id.partition("-")[2]) < market.SOLD for item_id in ids(answer))
    assert departments(listed(shop, interests={"department": ["toys"]})) == {"garden": 5, "toys": 5}
    assert listed(shop, interests={"department": ["unheard-of"]}) == listed(shop)


def test_diversity_serves_each_of_three_unrelated_picks(shop):
    history = [{"item_id": f"{department}-5"} for department in market.DEPARTMENTS]
    answer = shop.ok("POST", "/recommendations", {"history": history, "diversity": 0.4})
    assert departments(ids(answer)).keys() == set(market.DEPARTMENTS)


def test_similar_items_leave_out_what_the_user_has_seen(shop):
    url = "/items/garden-3/similar?n=200&filter=price<9"
    everything = ids(shop.ok("GET", url))
    seen = set(shop.history(BUYER))
    unseen = [item_id for item_id in everything if item_id not in seen]
    assert len(unseen) < len(everything)
    assert ids(shop.ok("GET", f"{url}&user_id={BUYER}")) == unseen
    assert ids(shop.ok("GET", f"{url}&user_id={BUYER}&include_seen=true")) == everything


KINDS = [  # a path, the fields of its body if it takes one, the users whose items it leaves out, and other such items
    ("/recommendations", {"user_id": BUYER}, [BUYER], []),
    ("/recommendations", {"history": [{"item_id": "toys-3"}]}, [], ["toys-3"]),
    ("/recommendations", {"user_id": BUYER, "basket": ["kitchen-2"]}, [BUYER], ["kitchen-2"]),
    ("/recommendations", {"interests": {"colours": ["red", "white"]}}, [], []),
    ("/groups/recommendations", {"user_ids": [BUYER, "toys-buyer-0"]}, [BUYER, "toys-buyer-0"], []),
    (f"/users/{BUYER}/recommendations?", None, [BUYER], []),
    (f"/items/toys-4/similar?user_id={BUYER}&", None, [BUYER], ["toys-4"]),
    ("/items/toys-4/together?", None, [], ["toys-4"]),
    ("/trending?", None, [], []),
]
CHOICES = {
    "filter": ["price < 30"],
    "query": ["del"],
    "limit_per": [{"brand": 1}, {"brand": 3, "colours": 9}, {"department": 4}, {"colours": 150}],
    "boosts": [
        [{"filter": "price = 7", "factor": 100}],
        [{"filter": "price > 44"}, {"filter": "price < 9", "factor": 0}],
    ],
    "pins": [[{"position": 2, "item_id": "kitchen-301"}, {"position": 19, "filter": "brand = 'toys-3'"}]],
    "diversity": [0.3, 1],
    "explore": [0.25],
}


def fetch(api, url, body, options):
    if body is not None:
        return api.ok("POST", url, body | options)["items"]
    query = {name: json.dumps(value) if isinstance(value, list) else value for name, value in options.items()}
    query["limit_per"] = ",".join(f"{name}:{most}" for name, most in options.get("limit_per", {}).items())
    return api.ok("GET", url + urlencode(query))["items"]


def test_any_mix_of_rules_gives_a_full_list_within_its_limits_whose_pages_fit(shop):
    chance = random.Random(0)
    for url, body, users, others in KINDS * 4:
        options = {name: chance.choice(choices) for name, choices in CHOICES.items() if chance.random() < 0.5}
        depth = chance.choice([24, 420])
        whole = fetch(shop, url, body, options | {"n": depth})
        cuts = [0, *sorted(chance.sample(range(1, depth), 2)), depth]
        pages = [fetch(shop, url, body, options | {"offset": a, "n": b - a}) for a, b in pairwise(cuts)]
        assert [item for page in pages for item in page] == whole, (url, options)

        item_ids = [item["item_id"] for item in whole]
        eligible = CATALOGUE.keys() - {HIDDEN, *others}.union(*map(shop.history, users))
        if "filter" in options:
            eligible = {item_id for item_id in eligible if CATALOGUE[item_id]["price"] < 30}
        if "query" in options:
            eligible = {item_id for item_id in eligible if "deluxe" in CATALOGUE[item_id]["title"]}
        assert len(set(item_ids)) == len(item_ids)
        assert set(item_ids) <= eligible
        if "pins" in options:
            assert item_ids[1] == "kitchen-301"

        room_for = eligible - set(item_ids)
        for name, most in options.get("limit_per", {}).items():
            counts = Counter(value for item_id in item_ids for value in values(item_id, name))
            assert max(counts.values()) <= most
            room_for = {item_id for item_id in room_for if all(counts[value] < most for value in values(item_id, name))}
        assert len(item_ids) == depth or not room_for, (url, options)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_bad_rule_is_refused_by_name(api):
    api.ok("PUT", "/items/a", {"attributes": {"brand": "x"}})
    pin = {"position": 1, "item_id": "a"}
    faults = [
        ({"pins": [{"position": 0, "item_id": "a"}]}, "pins[0].position"),
        ({"pins": [{"position": 1}]}, "pins[0]"),
        ({"pins": [pin, pin]}, "pins"),
        ({"pins": [pin, {"position": 2, "filter": "bran = 'x'"}]}, "pins[1].filter"),
        ({"pins": [pin | {"position": 1 + number} for number in range(limits.MAX_PINS + 1)]}, "pins"),
        ({"boosts": [{"filter": "brand = 'x'", "factor": -1}]}, "boosts[0].factor"),
        ({"boosts": [{"filter": "brand ="}]}, "boosts[0].filter"),
        ({"boosts": [{"filter": "brand = 'x'"}] * (limits.MAX_BOOSTS + 1)}, "boosts"),
        ({"limit_per": {"brand": 0}}, "limit_per.brand"),
        ({"limit_per": {"bran": 1}}, "limit_per"),
        ({"limit_per": "brand:1"}, "limit_per"),
        ({"limit_per": dict.fromkeys(map(str, range(100)), 1)}, "limit_per"),
        ({"interests": {"bran": ["x"]}}, "interests"),
        ({"interests": {"brand": "x"}}, "interests.brand"),
        ({"interests": {"brand": [["x"]]}}, "interests.brand[0]"),
        ({"interests": {"brand": list(range(limits.MAX_INTERESTS + 1))}}, "interests.brand"),
        ({"attributes": ["a"] * (limits.MAX_ATTRIBUTES + 1)}, "attributes"),
        ({"query": "a" * (limits.MAX_QUERY + 1)}, "query"),
    ]
    for body, field in faults:
        assert api.call("POST", "/recommendations", {"user_id": "ann"} | body).fault == (422, field), body
    for query, field in [
        ("limit_per=brand", "limit_per"),
        ("limit_per=brand:x", "limit_per.brand"),
        ("pins=a", "pins"),
        (f"boosts=[{'+' * 50_000}]", "boosts"),
    ]:
        assert api.call("GET", f"/trending?{query}").fault == (422, field)
