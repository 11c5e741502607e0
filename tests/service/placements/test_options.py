"""A placement's stored options, and labels."""

import csv
import io

import pytest

from service.placements import counter
from service.placements.names import LABEL_DAYS, MAX_LABELS, MAX_PLACEMENTS
from tests.support import planted
from tests.support.clients import LocalClient
from tests.support.monitoring import flush

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

FAN = "jazz-fan-0"
HOME = {"n": 4, "filter": "genres = 'metal'", "attributes": ["year"]}


def test_a_placement_gives_defaults_on_every_worker_at_once_and_both_filters_hold(shop):
    other_worker = LocalClient(shop.store)
    plain = shop.top(FAN)
    assert other_worker.top(FAN, placement="home") == plain

    assert shop.ok("PUT", "/admin/placements/home", HOME) == {"name": "home", **HOME}
    assert other_worker.answer(FAN, placement="home") == shop.answer(FAN, **HOME)
    assert len(other_worker.top(FAN, placement="home", n=7)) == 7
    assert shop.top(FAN, placement="home", filter="item_id = 'jazz-1' OR year = 1999", include_seen=1) == ["metal-29"]

    stored = shop.ok("GET", "/admin/placements/home")
    shop.ok("PUT", "/admin/placements/home", stored | {"n": 2})
    assert len(other_worker.top(FAN, placement="home")) == 2
    assert shop.ok("GET", "/admin/placements")["items"] == [stored | {"n": 2}]

    shop.ok("DELETE", "/admin/placements/home")
    assert other_worker.top(FAN, placement="home") == plain
    assert [shop.call(method, "/admin/placements/home").status for method in ("GET", "DELETE")] == [404, 404]


@on_sqlite
def test_stored_options_outlive_an_attribute_that_a_request_may_no_longer_name(shop):
    shop.ok("PATCH", "/items", [{"item_id": "metal-7", "attributes": {"sale": "spring"}}])
    on_sale = "sale = 'spring'"
    rules = {
        "filter": f"sale IS NULL OR {on_sale}",
        "pins": [{"position": 1, "filter": on_sale}],
        "boost": on_sale,
        "boosts": [{"filter": on_sale}],
        "limit_per": {"sale": 1},
    }
    shop.ok("PUT", "/admin/placements/home", rules)
    assert shop.top(FAN, placement="home")[0] == "metal-7"

    shop.ok("PATCH", "/items", [{"item_id": "metal-7", "attributes": {"sale": None}}])
    assert shop.top(FAN, placement="home") == shop.top(FAN)
    for name, rule in rules.items():
        assert shop.call("POST", "/recommendations", {"user_id": FAN, "placement": "home", name: rule}).status == 422


@on_sqlite
def test_every_kind_of_list_takes_a_placement_and_has_an_id_of_its_own(shop):
    shop.ok(
        "PUT", "/admin/placements/row", HOME | {"pins": [{"position": 1, "item_id": "metal-7"}], "include_seen": True}
    )
    paths = [f"/users/{FAN}/recommendations", "/trending", "/items/jazz-1/similar", "/items/jazz-1/together"]
    replies = [shop.ok("GET", f"{path}?placement=row") for path in paths * 2]
    for body in ({"user_id": FAN}, {"history": []}, {"basket": ["jazz-1"]}, {"user_ids": [FAN, "ann"]}):
        path = "/groups/recommendations" if "user_ids" in body else "/recommendations"
        replies.append(shop.ok("POST", path, body | {"placement": "row"}))

    for reply in replies:
        item_ids = [item["item_id"] for item in reply["items"]]
        assert (len(item_ids), item_ids[0], planted.genres(item_ids)) == (4, "metal-7", {"metal"})
        assert reply["items"][0]["attributes"] == {"year": 1977}
    assert len({reply["list_id"] for reply in replies}) == len(replies)
    flush(shop)
    assert shop.ok("GET", "/admin/placements/row/results")["lists"] == len(replies)

    candidates = [f"metal-{number}" for number in range(20)]
    assert (
        len(shop.ok("POST", "/recommendations", {"history": [], "candidates": candidates, "placement": "row"})["items"])
        == 4
    )


@on_sqlite
def test_wrong_options_and_names_are_refused_and_nothing_is_stored(shop):
    wrong = {
        "n": 0,
        "filter": "colour = 'red'",
        "hide_after": ["bought"],
        "limit_per": {"colour": 1},
        "model": 1,
        "placement": "other",
        "user_id": "ann",
        "name": "other",
    }
    for field, value in wrong.items():
        assert shop.call("PUT", "/admin/placements/home", {field: value}).fault == (422, field)
    for name in ("a%20b", "=1", "x" * 65, "a%0A"):
        assert shop.call("PUT", f"/admin/placements/{name}", {}).fault == (422, "name")
        assert shop.call("GET", f"/trending?placement={name}").fault == (422, "placement")
    assert shop.ok("GET", "/admin/placements") == {"items": [], "total": 0, "labels": []}


@on_sqlite
def test_placements_and_labels_are_limited(clock, shop):
    for number in range(MAX_LABELS):
        shop.ok("GET", f"/trending?n=1&placement=label-{number}")
    assert shop.call("GET", "/trending?placement=more").fault == (422, "placement")
    flush(shop)
    other_worker = LocalClient(shop.store)
    assert other_worker.call("GET", "/trending?placement=more").fault == (422, "placement")
    other_worker.ok("GET", "/trending?placement=label-0")
    assert len(shop.ok("GET", "/admin/placements")["labels"]) == MAX_LABELS

    clock.advance(days=LABEL_DAYS + 1)
    counter.expire(shop.store)
    shop.ok("GET", "/trending?placement=more")

    for number in range(MAX_PLACEMENTS):
        shop.ok("PUT", f"/admin/placements/spot-{number}", {})
    assert shop.call("PUT", "/admin/placements/more", {}).fault == (422, "name")
    shop.ok("PUT", "/admin/placements/spot-0", {"n": 1})


@on_sqlite
def test_the_batch_takes_a_placement_and_its_lists_are_attributed(shop, cascade):
    shop.ok("PUT", "/admin/placements/email", HOME)
    rows = list(csv.DictReader(io.StringIO(cascade("recommend", "--all", "--placement", "email").stdout)))
    theirs = [row for row in rows if row["user_id"] == FAN]
    assert [row["item_id"] for row in theirs] == shop.top(FAN, **HOME)
    assert theirs[0]["item_id"] in cascade("recommend", FAN, "--placement", "email", "-n", 1).stdout

    for user_id in (FAN, "jazz-fan-1"):
        shop.rate(user_id, theirs[0]["item_id"], event="click", list_id=theirs[0]["list_id"])
    results = shop.ok("GET", "/admin/placements/email/results")
    assert (results["lists"], results["events"]) == (len(rows) // 4, {"click": 1})
