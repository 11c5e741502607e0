"""Attributes in lists, and a batch of edits to them."""

import csv
import io
import json

import polars as pl
import pytest

from tests.support import planted

FAN = "jazz-fan-0"


@pytest.fixture
def shop(api):
    planted.load(api).train("popular")
    return api


def test_listed_items_carry_the_named_attributes_as_they_are_now(shop):
    def carried():
        return [item["attributes"] for item in shop.answer(FAN, attributes="title,price", n=2)["items"]]

    first, second = shop.top(FAN, n=2)
    assert carried() == [{"title": first.replace("-", " ")}, {"title": second.replace("-", " ")}]
    edits = [{"item_id": first, "attributes": {"price": 9.5}}, {"item_id": second, "attributes": {"title": None}}]
    assert shop.ok("PATCH", "/items", edits) == {"received": 2, "changed": 2}
    assert carried() == [{"title": first.replace("-", " "), "price": 9.5}, {}]
    assert "attributes" not in shop.answer(FAN)["items"][0]
    assert shop.answer(FAN, attributes="title", filter="year < 0")["items"] == []

    shop.ok("DELETE", f"/items/{second}")
    hide = {"item_id": first, "hidden": True}
    assert shop.call("PATCH", "/items", [hide, {"item_id": second}]).fault == (404, "[1].item_id")
    assert shop.call("PATCH", "/users", {"user_id": "unheard-of"}).fault == (404, "user_id")
    assert shop.top(FAN)[0] == first


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_command_line_shows_titles_and_exports_attributes(shop, cascade, tmp_path):
    rules = ["--attributes", "title,genres", "--limit-per", "genres:2", "--pin", "2=metal-29", "--include-seen"]
    pins = json.dumps([{"position": 2, "item_id": "metal-29"}])
    expected = shop.answer(FAN, attributes="title,genres", limit_per="genres:2", pins=pins, include_seen=True)["items"]
    attributes = [item["attributes"] for item in expected]
    assert attributes[1] == {"title": "metal 29", "genres": ["metal"]}

    rows = csv.DictReader(io.StringIO(cascade("recommend", "--all", *rules).stdout))
    assert [json.loads(row["attributes"]) for row in rows if row["user_id"] == FAN] == attributes
    cascade("recommend", "--all", *rules, "--output", tmp_path / "lists.jsonl")
    assert pl.read_ndjson(tmp_path / "lists.jsonl").filter(user_id=FAN)["attributes"].to_list() == attributes

    assert "metal 29" in cascade("recommend", FAN, "--query", "29", "--include-seen").stdout
    assert "brand:2" in cascade("recommend", FAN, "--limit-per", "genres", code=2).stderr
