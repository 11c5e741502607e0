"""Lists for a basket, and for an unsaved session on top of a stored history."""

import pytest

from service.serving.options import MAX_BASKET
from tests.support import planted

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

FAN = "jazz-fan-0"
THEN = 1_702_000_000


@pytest.fixture
def shop(api):
    planted.load(api).train("ease")
    return api


def listed(api, **body):
    return [item["item_id"] for item in api.ok("POST", "/recommendations", body)["items"]]


def test_a_basket_gets_what_goes_with_it_and_never_its_own_items(shop):
    basket = ["metal-1", "metal-2"]
    assert planted.genres(listed(shop, basket=basket)) == {"metal"}
    assert listed(shop, basket=[*basket, "unheard-of"]) == listed(shop, basket=basket)
    assert listed(shop, basket=["unheard-of"]) == listed(shop, history=[])
    assert len(listed(shop, basket=basket, include_seen=True, n=100)) == len(planted.ITEMS) - 2
    too_many = {"basket": list(range(MAX_BASKET + 1))}
    assert shop.call("POST", "/recommendations", too_many).fault == (422, "basket")


def test_the_owner_of_a_basket_is_offered_their_own_items_only_on_request(shop):
    liked = {item for item, rating in shop.history(FAN).items() if rating >= 4}
    in_basket = min(liked)
    body = {"user_id": FAN, "basket": [in_basket], "n": 100}
    assert not liked & set(listed(shop, **body))
    assert liked - set(listed(shop, **body, include_seen=True)) == {in_basket}
    assert set(listed(shop, **body, only_seen=True)) == liked - {in_basket}
    assert listed(shop, user_id=FAN, basket=["metal-1", "metal-2", "metal-3"], n=40) != shop.top(FAN, n=40)


def test_together_is_the_basket_of_one_item(shop):
    anonymous = shop.ok("GET", "/items/metal-1/together?n=5")
    assert anonymous["item_id"] == "metal-1"
    assert anonymous["items"] == shop.ok("POST", "/recommendations", {"basket": ["metal-1"], "n": 5})["items"]
    personal = shop.ok("GET", f"/items/metal-1/together?user_id={FAN}")
    assert personal["items"] == shop.ok("POST", "/recommendations", {"basket": ["metal-1"], "user_id": FAN})["items"]
    assert shop.call("GET", "/items/unheard-of/together").status == 404


def test_a_session_counts_as_if_it_were_stored_and_only_once(shop):
    session = [{"item_id": f"metal-{number}", "event": "play", "timestamp": THEN + number} for number in range(9)]
    before = shop.top(FAN, n=30)
    with_session = shop.ok("POST", "/recommendations", {"user_id": FAN, "history": session, "n": 30})
    assert shop.top(FAN, n=30) == before

    shop.ok("POST", "/ratings", [row | {"user_id": FAN} for row in session])
    assert shop.top(FAN, n=30) != before
    assert with_session["items"] == shop.answer(FAN, n=30)["items"]
    again = shop.ok("POST", "/recommendations", {"user_id": FAN, "history": session, "n": 30})
    assert again["items"] == with_session["items"]
