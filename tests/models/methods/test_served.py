"""Every method, trained through the service and asked through the API."""

from pathlib import Path

import pytest

from models.registry import METHODS
from tests.support import planted


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_every_method_serves_a_full_list_that_agrees_with_its_predictions(api):
    planted.load(api)
    fans = [
        {"user_id": f"{genre}-fan-{n}", "attributes": {"club": genre}} for genre in planted.GENRES for n in range(9)
    ]
    api.ok("POST", "/users", fans)
    for name in METHODS:
        api.train(name)
        api.ok("PUT", f"/items/after-{name}", {"attributes": {"genres": ["jazz"], "year": 1980}})
        api.rate("jazz-fan-0", f"after-{name}", 5)
        for user, seen in (("jazz-fan-0", api.history("jazz-fan-0")), ("nobody", {})):
            items = api.answer(user, n=40, explain="true")["items"]
            assert len({item["item_id"] for item in items} - seen.keys()) == 40, name
            pairs = [{"user_id": user, "item_id": item["item_id"]} for item in items[::-3]]
            predictions = api.ok("POST", "/predictions", {"pairs": pairs})["predictions"]
            expected = [item["predicted_rating"] for item in items[::-3]]
            assert [pair["predicted_rating"] for pair in predictions] == expected, name


def test_the_manual_lists_every_method():
    page = (Path(__file__).parents[3] / "docs" / "methods.md").read_text()
    assert [name for name in METHODS if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_one_rating_after_a_long_silence_does_not_empty_the_streams_window(api):
    planted.load(api).rate("late", "jazz-1", 1)
    api.train("xstreams")
    assert api.answer("metal-fan-0")["items"][0]["source"] == "xstreams"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_switching_predicts_for_everyone_if_any_member_can(api):
    planted.load(api).train("switching")
    assert all(api.answer(f"jazz-fan-{fan}")["items"][0]["predicted_rating"] for fan in range(30))
